"""How an explanation was made: its settings, every evaluation, and the cost."""

from typing import Any, Literal

from pydantic import JsonValue

from kg_explain.document.evidence import Evidence
from kg_explain.document.part import Indices, Part

Depth = Literal["read", "quick", "standard", "deep"]
CHECKER_VERSION = 2


class LoggedMessage(Part):
    """One turn of the prompt that the user's system sent."""

    role: str
    content: str
    details: dict[str, Any] = {}
    """Its tool calls, ids and content parts; in the first turn, the request's `tools` too."""


class GeneratorSetup(Part):
    """The generator, in enough detail to load it again. Never holds an address or a key."""

    kind: Literal["local", "hosted", "callable"]
    name: str
    dtype: str | None = None
    max_new_tokens: int | None = None
    template: str | None = None
    messages: list[LoggedMessage] | None = None
    """The logged prompt, when edits were made to it rather than to a template."""
    places: list[list[tuple[int, int, int]]] | None = None
    """For each fact, where `messages` hold it: the message's index, a start and an end."""


class CheckerSetup(Part):
    """The model that judged what a text states. Never holds an address or a key."""

    kind: Literal["local", "hosted"]
    name: str
    reliability: str | None = None
    """How far its verdicts can be trusted, in words."""


class Served(Part):
    """What the replies showed of the server that wrote them."""

    fingerprints: list[str]
    """Each `system_fingerprint` that it sent."""
    providers: list[str]
    """Each provider to which it passed a request, as OpenRouter does."""
    temperature_refused: bool
    scoring: Literal["prompt_logprobs", "echo", "other_prompt", "unavailable", "failed"] | None
    """What came of asking it to score a given answer. Null if that was not asked or settled."""


class Setup(Part):
    """The settings that shaped the result."""

    depth: Depth
    budget: int
    seed: int
    sameness: str
    generator: GeneratorSetup | None
    """Null at depth read."""
    checker: CheckerSetup | None = None
    """Null when no model had to be asked."""
    checker_version: int = 1
    """That of kg-explain's own way of checking claims. Version 1 went by word rules."""
    graph: str | None = None
    encoder: str | None = None
    query_prefix: str = ""
    passage_prefix: str = ""
    top_k: int | None = None
    hops: int | None = None
    """With `top_k`, null unless the built-in retriever found the evidence."""
    passages: bool = False
    """Whether the facts' source passages were added to the prompt."""
    extra_body: dict[str, JsonValue] | None = None
    served: Served | None = None
    """Null unless the generator is hosted."""


class LedgerEntry(Part):
    """One list of facts that was put to the generator."""

    facts: Indices
    """In prompt order. Indices past the end of `evidence` continue into `Ledger.added`."""
    answers: list[str] = []
    log_prob: float | None = None
    token_log_probs: list[float] | None = None
    greedy: bool | None = None


class Ledger(Part):
    """Every evaluation, so that claims can be replayed and spans attributed at no cost."""

    answer_tokens: list[str] | None = None
    answer_ended: bool = True
    added: list[Evidence] = []
    entries: list[LedgerEntry]


class Cost(Part):
    """What the explanation took. Calls answered from the cache count as calls, with no tokens."""

    calls: int
    tokens: int
    input_tokens: int | None = None
    output_tokens: int | None = None
    """The two parts of `tokens`; null where `unknown` says why."""
    cached_input_tokens: int | None = None
    reasoning_tokens: int | None = None
    """Parts of the input and the output; null unless a server reported some."""
    estimated: bool = False
    """Whether tokens were estimated from the text, since the generator does not count them."""
    checker_tokens: int = 0
    """Spent besides, on a checker that runs on a server."""
    price: tuple[float, float] | None = None
    """Money for a million input and output tokens, as the user gave it."""
    money: float | None = None
    """The generator's tokens at that price."""
    checker_money: float | None = None
    """The checker's tokens at that price, where the checker is the generator's own model."""
    seconds: float
