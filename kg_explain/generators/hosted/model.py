"""A chat model on a server, as the rest of the program sees it."""

import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from graph_store.errors import InputError, ServiceError
from kg_explain.generators.hosted.meter import TokenMeter
from kg_explain.generators.hosted.scoring import Reading, Route, read_score, scoring_request
from kg_explain.generators.hosted.server import RejectedError, Server
from kg_explain.generators.messages import Messages, tool_options
from kg_explain.generators.remote_oracle import RemoteReply, final_words
from perturb.games.oracle import Reply, Score

DEFAULT_MAX_NEW_TOKENS = 512
_NAMES_SHOWN = 8
_FAILED = ("error", "abort")


class HostedModel:
    """A `LanguageModel` that takes one prompt a request, from `concurrency` threads at once."""

    deterministic = False
    window = None

    def __init__(
        self,
        base_url: str,
        name: str | None,
        *,
        concurrency: int = 4,
        timeout: float = 60,
        max_new_tokens: int = DEFAULT_MAX_NEW_TOKENS,
    ) -> None:
        self.concurrency = concurrency
        self.route: Route | None = None
        """How the server scores an answer, once a probe has shown that it does."""
        self.probed = False
        self._server = Server(base_url, timeout)
        self._name = name
        self._max_new_tokens = max_new_tokens
        self._meter = TokenMeter()
        self._limit_field = "max_tokens"
        self._temperature = {"temperature": 0}
        self._naming = threading.Lock()

    @property
    def name(self) -> str:
        """The name that was given, or else that of the server's only model."""
        with self._naming:
            self._name = self._name or self._only_model()
            return self._name

    @property
    def identity(self) -> dict[str, str | int | float | None]:
        limit = self._max_new_tokens
        return {"name": self.name, "server": self._server.name, "max_new_tokens": limit}

    @property
    def can_score(self) -> bool:
        return self.route is not None

    def count_tokens(self, prompt: Messages) -> int:
        """At least the prompt's length, and close to it once the server has counted its like."""
        return self._meter.most(prompt)

    def generate(self, prompts: Sequence[Messages]) -> list[Reply]:
        """Answer each prompt, at temperature 0 where the model allows it."""
        return [self._read(prompt, self._chat(prompt)) for prompt in prompts]

    def score(self, prompts: Sequence[Messages], answer: Reply) -> list[Score]:
        """The log-probability of `answer.text`."""
        scores = []
        for prompt in prompts:
            score = self.read_by(self.route, prompt, answer.text).score if self.route else None
            if score is None:
                raise ServiceError(
                    f"{self._server.name} no longer scores answers. Run `kg-explain cache clear`."
                )
            scores.append(score)
        return scores

    def read_by(
        self, route: Route, prompt: Messages, answer: str, *, retry: bool = True
    ) -> Reading:
        """Ask for an answer's score in one way, which the server may not offer."""
        path, body = scoring_request(route, prompt, answer)
        body |= {"model": self.name, "max_tokens": 1, "temperature": 0}
        try:
            reply = self._server.request(path, body, retry=retry)
        except RejectedError:
            return Reading(0)
        sent = _usage(reply, "prompt_tokens")
        if sent is None:
            return Reading(self.count_tokens(prompt) + self._max_new_tokens + 1)
        return read_score(route, reply, sent, answer)

    def _chat(self, prompt: Messages) -> dict[str, Any]:
        body = {"model": self.name, "messages": [message.to_request() for message in prompt]}
        body |= tool_options(prompt)
        while True:
            options = {self._limit_field: self._max_new_tokens, **self._temperature}
            try:
                return self._server.request("/chat/completions", body | options)
            except RejectedError as error:
                if "max_tokens" in options and _wants_new_limit(error.complaint):
                    self._limit_field = "max_completion_tokens"
                elif "temperature" in options and "temperature" in error.complaint:
                    self._temperature = {}
                else:
                    raise

    def _read(self, prompt: Messages, reply: Mapping[str, Any]) -> RemoteReply:
        try:
            choice = reply["choices"][0]
            message, finish = choice["message"], choice.get("finish_reason")
            text = final_words(_text_of(message.get("content")))
        except (LookupError, TypeError, AttributeError):
            finish = "error"
        if finish in _FAILED or reply.get("error"):
            raise ServiceError(
                f"{self._server.name} sent no answer ({self._server.quote(reply)}). "
                "Check the server and run again: finished calls are cached."
            )
        if finish == "length" and not text:
            raise ServiceError(
                f"{self.name} spent all {self._max_new_tokens} tokens before it began to answer, "
                "as a reasoning model can. Raise --max-new-tokens."
            )
        refusal = message.get("refusal") or ("filtered" if finish == "content_filter" else None)
        if message.get("tool_calls") and not text:
            refusal = "the model called a tool, and none is run"
        read, written = _usage(reply, "prompt_tokens"), _usage(reply, "completion_tokens")
        if read:
            self._meter.record(prompt, read)
        written = written or min(len(text.encode()), self._max_new_tokens)
        return RemoteReply(
            text,
            tokens=(read or self.count_tokens(prompt)) + written,
            output_tokens=written,
            estimated=read is None,
            ended=finish != "length",
            prompt_tokens=read,
            refusal=refusal and self._server.quote(refusal),
            lists_log_probs="prompt_logprobs" in reply,
        )

    def _only_model(self) -> str:
        try:
            names = [str(model["id"]) for model in self._server.request("/models")["data"]]
        except (RejectedError, LookupError, TypeError) as error:
            if isinstance(error, RejectedError) and "OPENAI_API_KEY" in str(error):
                raise
            names = []
        if len(names) == 1:
            return names[0]
        offered = self._server.quote(", ".join(names[:_NAMES_SHOWN]))
        listed = f"{len(names)} models, such as {offered}" if names else "no models"
        raise InputError(f"{self._server.name} lists {listed}. Name one with --model.")


def _wants_new_limit(complaint: str) -> bool:
    """A complaint that the limit is too large can name both fields too."""
    named = "max_tokens" in complaint or "max_completion_tokens" in complaint
    return named and bool(re.search("support|instead|unrecogni|unknown|deprecat", complaint, re.I))


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str | None):
        raise TypeError
    return content or ""


def _usage(reply: Mapping[str, Any], field: str) -> int | None:
    usage = reply.get("usage")
    count = usage.get(field) if isinstance(usage, Mapping) else None
    return count if isinstance(count, int) and count > 0 else None
