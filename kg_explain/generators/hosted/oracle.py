"""A hosted model behind a prompt: whether its server scores answers, and how it served them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, as_completed
from contextvars import copy_context
from typing import cast

from pydantic import TypeAdapter

from graph_store.errors import ServiceError
from graph_store.facts import Fact
from kg_explain.document.record import Served
from kg_explain.generators.cache import call_key
from kg_explain.generators.hosted.model import HostedModel, Scoring
from kg_explain.generators.hosted.retries import while_waiting
from kg_explain.generators.hosted.scoring import Route
from kg_explain.generators.hosted.watching import request_pool
from kg_explain.generators.remote_oracle import RemoteOracle
from perturb.games.oracle import BudgetExhaustedError, Reply

_SCORING: TypeAdapter[Scoring] = TypeAdapter(Scoring)
_BY_ANSWERS = "Influence was measured by comparing answers."
_PROBE_NOTES = {
    "failed": f"The request that asks whether the server scores answers failed. {_BY_ANSWERS}",
    "other_prompt": (
        "The server scores a given answer after another prompt than the one it answers, so its "
        f"scores were not used. {_BY_ANSWERS} For Qwen3 on vLLM, the two agree with --extra-body "
        """'{"chat_template_kwargs": {"enable_thinking": false}}'."""
    ),
}


class HostedOracle(RemoteOracle):
    """Cannot score until `prepare_scores`, so a run that wants no scores sends no probe."""

    _scoring = False
    _probe_outcome: str | None = None

    @property
    def can_score(self) -> bool:
        return self._scoring

    def prepare_scores(self, facts: Sequence[Fact], answer: Reply) -> None:
        model = cast(HostedModel, self.model)
        if not answer.text or model.uses_responses:
            return
        # Counted even when remembered, so that a second run plans the same calls as the first.
        self.requests += 1
        key = call_key(self.identity, "scoring")
        stored = self.cache.get([key], _SCORING.validate_python) if self.cache else {}
        if key in stored:
            model.scoring, model.probed = stored[key], True
        elif not model.probed:
            self._probe(model, facts, answer.text)
        if model.probed and self.cache:
            self.cache.put(key, model.name, model.scoring)
        if model.probed:
            self._probe_outcome = model.scoring or "unavailable"
        self._scoring = model.can_score

    def served(self) -> Served:
        """What the replies showed of the server, for the document."""
        replies = [reply for _, reply in self.received]
        return Served.model_validate(
            {
                "fingerprints": sorted({r.fingerprint for r in replies if r.fingerprint}),
                "providers": sorted({r.provider for r in replies if r.provider}),
                "temperature_refused": any(r.temperature_refused for r in replies),
                "scoring": self._probe_outcome,
            }
        )

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        served = self.served()
        if served.temperature_refused:
            yield "The model refused temperature 0, so it used its default temperature."
        if cast(HostedModel, self.model).lacks_responses:
            yield "The log used the Responses API. This server lacks it, so chat was used."
        if len(served.providers) > 1:
            yield (
                f"The replies came from {len(served.providers)} providers "
                f"({', '.join(served.providers)}), which may answer differently. Pin one with "
                """--extra-body '{"provider": {"only": ["NAME"]}}'."""
            )
        if self._varied_on_llama_cpp():
            yield (
                "One prompt got different answers. llama.cpp's prompt cache can cause that: "
                """--extra-body '{"cache_prompt": false}' turns it off, and is slower."""
            )
        if served.scoring in _PROBE_NOTES:
            yield _PROBE_NOTES[served.scoring]

    def _varied_on_llama_cpp(self) -> bool:
        latest = dict(self.received)
        return any(
            reply.from_llama_cpp
            and reply.text != latest[facts].text
            and (reply.cached_input_tokens or latest[facts].cached_input_tokens)
            for facts, reply in self.received
        )

    def _each(self, request: Callable[[list[int]], None], batches: list[list[int]]) -> None:
        """The first failure ends the run, and with it every request that waits for a retry."""
        ended = threading.Event()

        def go_on() -> None:
            if ended.is_set():
                raise CancelledError
            self.on_request()

        def send(batch: list[int]) -> None:
            while_waiting.set(go_on)
            request(batch)

        if len(batches) == 1:
            return copy_context().run(send, batches[0])
        with request_pool(self.concurrency) as pool:
            try:
                for request_done in as_completed([pool.submit(send, b) for b in batches]):
                    request_done.result()
            finally:
                ended.set()
                pool.shutdown(cancel_futures=True)
        return None

    def _probe(self, model: HostedModel, facts: Sequence[Fact], answer: str) -> None:
        """One request. A failure that may pass settles nothing, and a later run asks again."""
        chat = self.reply_to(facts)
        if chat is None or chat.prompt_tokens is None:
            return
        route: Route = "prompt_logprobs" if chat.lists_log_probs else "echo"
        try:
            self._check_token_cap([facts])
            reading = model.read_by(route, self.messages(facts), answer, retry=False)
        except BudgetExhaustedError:
            return
        except ServiceError:
            self._probe_outcome = "failed"
            return
        self.tokens += reading.tokens
        if reading.prompt_tokens == chat.prompt_tokens:
            model.scoring, model.probed = route, True
        elif reading.score is None or reading.score.pieces is not None:
            # Scores of a prompt other than the one that gave the answer would explain nothing.
            differs = route == "prompt_logprobs" and reading.score is not None
            model.scoring, model.probed = "other_prompt" if differs else None, True
