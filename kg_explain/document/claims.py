"""The claims of an answer: what the evidence says of each, and what the model did without it."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol

from graph_store.facts import Source
from kg_explain.document.part import Indices, Part
from perturb.vocabulary import Condition

ClaimVerdict = Literal[
    "grounded", "supported", "memory", "unsupported", "contradicted", "undetermined"
]
STATED = ("grounded", "supported", "memory")
"""The verdicts of a claim that the evidence supports."""
FLAGGED = ("unsupported", "contradicted")
Basis = Literal["stated", "computed", "inferred"]
Stance = Literal["states", "contradicts", "nearest"]
AsideKind = Literal["reasoning", "heading", "reference", "code", "refusal", "remark"]
WarningKind = Literal[
    "source_missing",
    "against_source",
    "not_in_source",
    "expired",
    "merged_entity",
    "conflict",
    "duplicate_entity",
    "empty_result",
    "row_limit",
    "query_mismatch",
]
InSource = Literal["stated", "source_missing", "against_source", "not_in_source", "undetermined"]
FaultStage = Literal["document", "extraction", "summary", "retrieval"]


class Excerpt(Part):
    """Words of one fact that bear on a claim."""

    fact: int
    text: str
    """The words as one reads them, without the prompt's escapes and line breaks."""
    quote: str | None = None
    """The same words exactly as the fact has them. Null where `unknown` says why."""
    stance: Stance
    """`nearest` is the closest that the evidence comes to a claim that it does not state."""
    part: int = 0
    """A claim needs one excerpt of each part. Excerpts of one part are copies of each other."""
    source: Source | None = None
    """Where the fact came from. Its `passage` is the one sentence that is closest to the fact."""
    in_source: InSource | None = None
    """What the fact's own passages say of it. Null where it was not read against any."""


class ClaimWarning(Part):
    """A reason to doubt the facts or the query behind a claim. It does not change the verdict."""

    kind: WarningKind
    text: str
    """What was seen, in plain words."""
    facts: Indices = []
    quotes: list[Source] = []
    """Each `passage` holds the document's own words."""
    query: str | None = None
    stage: FaultStage | None = None
    """Where the error came in, if that was seen."""


class Working(Part):
    """A count, sum, comparison or conversion that kg-explain computed from the evidence."""

    text: str
    """What was computed and its result, such as "12 ACTED_IN edges from Tom Hanks"."""
    facts: Indices
    query: str | None = None
    """The SQL that a chat checker wrote for it, and that kg-explain ran."""


class Aside(Part):
    """Characters `start` to `end` of the answer, which were taken for no claim."""

    start: int
    end: int
    kind: AsideKind
    """A `remark` is a greeting, an offer, a lead-in or an agent's account of its search."""


class ClaimCitation(Part):
    """A reference that the answer attaches to a claim."""

    marker: str
    facts: Indices
    """The facts that it points to; empty when the prompt has no such reference."""
    supports: bool | None
    """Whether one of them was found to state the claim; null when the claim is undetermined."""


class Swap(Part):
    """A value that was changed in one of a claim's facts."""

    fact: int
    old: str
    new: str
    followed: bool
    """Whether the model then made the claim with the new value in place of the old."""


class ClaimRun(Part):
    """One generation, as evidence on one claim."""

    entry: int
    """Its index in `ledger.entries`."""
    condition: Condition
    """What had been done to the claim's facts."""
    whole_prompt: bool
    """False when the prompt held only the facts behind the claims."""
    made: bool
    said: str | None = None
    """The words in which the model made the claim, or the swapped claim."""


class Count(Part):
    """In how many runs a claim was made."""

    made: int
    runs: int


class ClaimTest(Part):
    """Whether the model needs a claim's facts."""

    with_facts: Count
    without_facts: Count
    whole_prompt: bool
    """Whether the verdict was also seen with the rest of the evidence in the prompt."""
    swaps: list[Swap] = []
    runs: list[ClaimRun] = []


class Claim(Part):
    """One checkable statement of the answer."""

    text: str
    start: int
    end: int
    """`text` is `answer[start:end]`."""
    statement: str
    """The claim as it was judged: plain text, with its pronouns and its lead-in filled in."""
    main: bool
    """Whether this is the claim that answers the question."""
    verdict: ClaimVerdict
    reason: str
    by_user: bool = False
    """Whether a label of the user's took the place of the checker's verdict."""
    basis: Basis | None = None
    """How the facts bear on it. Null where no fact does, or `unknown` says why."""
    working: list[Working] = []
    facts: Indices
    """The facts that state the claim, or if it is contradicted, those that contradict it."""
    quotes: list[str]
    """For each of `facts`, its exact words."""
    excerpts: list[Excerpt] = []
    """Every sentence that bears on the claim, sources that disagree included."""
    path: Indices = []
    """Where the claim rests on a chain of edges, those edges in walking order."""
    linking: Indices = []
    """Other facts without which the claim was never made, such as a hop on the way or a rule."""
    citations: list[ClaimCitation] = []
    warnings: list[ClaimWarning] | None = None
    """Null where `unknown` says why they were not looked for."""
    test: ClaimTest | None = None
    """Null when the claim was not tested."""
    triggered_by: Indices = []
    """Facts that do not state this claim, but without which the model did not make it."""
    influence: list[float] | None = None
    """For each fact of the evidence, its Shapley value for the log-probability of these words.

    Only a long answer has it, from a generator that can score, where influence was measured.
    """


class _Stated(Protocol):
    @property
    def statement(self) -> str: ...

    @property
    def main(self) -> bool: ...


def grounded_facts(claims: Iterable[Claim]) -> set[int]:
    """The facts that the model was seen to need for some claim."""
    grounded = (claim for claim in claims if claim.verdict == "grounded")
    return {fact for claim in grounded for fact in (*claim.facts, *claim.linking)}


def main_statement(claims: Sequence[_Stated]) -> str | None:
    """The claim that answers the question. None where the answer itself is that one claim."""
    return next((claim.statement for claim in claims if claim.main and claims[1:]), None)
