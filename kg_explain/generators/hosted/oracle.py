"""A hosted model behind a prompt: it also finds out whether the server scores answers."""

from collections.abc import Sequence
from typing import cast

from pydantic import TypeAdapter

from graph_store.errors import ServiceError
from graph_store.facts import Fact
from kg_explain.generators.cache import call_key
from kg_explain.generators.hosted.model import HostedModel
from kg_explain.generators.hosted.scoring import Route
from kg_explain.generators.remote_oracle import RemoteOracle
from perturb.games.oracle import BudgetExhaustedError, Reply

_ROUTE: TypeAdapter[Route | None] = TypeAdapter(Route | None)


class HostedOracle(RemoteOracle):
    """Cannot score until `prepare_scores`, so a run that wants no scores sends no probe."""

    _scoring = False

    @property
    def can_score(self) -> bool:
        return self._scoring

    def prepare_scores(self, facts: Sequence[Fact], answer: Reply) -> None:
        model = cast(HostedModel, self.model)
        if not answer.text:
            return
        # Counted even when remembered, so that a second run plans the same calls as the first.
        self.requests += 1
        key = call_key(self.identity, "scoring")
        stored = self.cache.get([key], _ROUTE.validate_python) if self.cache else {}
        if key in stored:
            model.route, model.probed = stored[key], True
        elif not model.probed:
            self._probe(model, facts, answer.text)
        if model.probed and self.cache:
            self.cache.put(key, model.name, model.route)
        self._scoring = model.can_score

    def _probe(self, model: HostedModel, facts: Sequence[Fact], answer: str) -> None:
        """One request. A failure that may pass settles nothing, and a later run asks again."""
        chat = self.reply_to(facts)
        if chat is None or chat.prompt_tokens is None:
            return
        route: Route = "prompt_logprobs" if chat.lists_log_probs else "echo"
        try:
            self._check_token_cap([facts])
            reading = model.read_by(route, self.messages(facts), answer, retry=False)
        except (ServiceError, BudgetExhaustedError):
            return
        self.tokens += reading.tokens
        if reading.prompt_tokens == chat.prompt_tokens:
            model.route, model.probed = route, True
        elif reading.score is None or reading.score.pieces is not None:
            # Scores of a prompt other than the one that gave the answer would explain nothing.
            model.probed = True
