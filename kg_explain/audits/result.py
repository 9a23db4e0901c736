"""What an audit keeps of each question, beside its explanation."""

from typing import Any, Literal, Self

from graph_store.facts import Fact
from kg_explain.document.claims import FLAGGED, ClaimVerdict, WarningKind, main_statement
from kg_explain.document.logged import Logged
from kg_explain.document.part import Indices, Part
from kg_explain.document.proof import Verdict
from kg_explain.document.scores import LevelAlignment

AUDIT_VERSION = 3

Stage = Literal[
    "right_without_evidence",
    "not_in_documents",
    "lost_in_extraction",
    "duplicate_entity",
    "not_in_graph",
    "not_retrieved",
    "cut_from_prompt",
    "retrieved_but_ignored",
    "followed_wrong_fact",
    "answered_from_memory",
    "unclear",
]


class Measures(Part):
    """The six measures, two of them in parts. Null where the question lacks what one needs."""

    retrieval_failure: float | None = None
    prompt_fragility: float | None = None
    answer_change: float | None = None
    generation_anomaly: float | None = None
    confidence: float | None = None
    standard_anomaly: float | None = None
    exact_match: float | None = None
    token_f1: float | None = None
    rouge_l: float | None = None
    topic_relevance: float | None = None


class FactSummary(Part):
    """A fact as audits list it: with the names of its sources, and not their passages."""

    id: str
    kind: str
    subject: str
    predicate: str
    object: str
    subject_id: str
    predicate_id: str = ""
    object_id: str
    text: str = ""
    sources: list[str]

    @classmethod
    def of(cls, fact: Fact, **more: Any) -> Self:
        shared = {name: getattr(fact, name) for name in FactSummary.model_fields}
        sources = list(dict.fromkeys(source.document for source in fact.sources))
        return cls.model_validate({**shared, "sources": sources, **more})


class FactUse(FactSummary):
    """One fact in one prompt."""

    quote: str | None = None
    """Its sentence that bears on the main claim."""
    rank: int | None
    in_proof: bool
    relied_on: bool = False
    """In the proof, or stating a claim that is not from memory, alone or beside its copies."""
    used: bool
    """Relied on, or among the facts with the most influence."""
    untested: bool = False
    """Whether the tests ended before they showed if the answer needs it."""
    critical: bool
    """Removing it alone was seen to change the answer."""
    bridge: bool


class ClaimUse(Part):
    """One claim of an answer."""

    statement: str
    main: bool
    verdict: ClaimVerdict
    parts: list[Indices]
    """It is stated as long as one fact of each part is left. Empty when no fact states it."""
    reason: str = ""
    """Kept only for a flagged claim."""

    @property
    def is_flagged(self) -> bool:
        return self.verdict in FLAGGED


class Dispute(Part):
    """A fact that says otherwise than one part of the main claim's support."""

    part: Indices
    rival: int
    relation: str | None
    """Set when they are two values of this relation, which disagree only if it takes just one."""


class Result(Part):
    """One question's outcome. With an `error`, nothing else is known."""

    format_version: int = AUDIT_VERSION
    """That of the release which judged the answer."""
    id: str
    key: str
    question: str
    gold_answers: list[str] = []
    logged: Logged = Logged()
    error: str | None = None
    answer: str | None = None
    verdict: Verdict | None = None
    correct: bool | None = None
    stage: Stage | None = None
    """Where a wrong answer went wrong."""
    stage_note: str = ""
    """What shows a stage that lies before retrieval."""
    duplicates: list[str] = []
    """The two names of the entity at which the path to the gold answer breaks."""
    warnings: list[WarningKind] | None = None
    """The kinds of the answer's warnings. Null where an earlier release looked for none."""
    tool_calls: dict[str, tuple[int, int]] = {}
    """For each tool, how many of its calls returned nothing, and how many there were."""
    without_context: bool = False
    """Whether the log held no context, so that the answer was read against the graph."""
    flag: Literal["memory", "shortcut"] | None = None
    """Why a correct answer should not be trusted."""
    measures: Measures = Measures()
    alignment: dict[str, LevelAlignment] = {}
    proof_rank: int | None = None
    """The retriever's lowest rank among the facts of the proof."""
    gold_rank: int | None = None
    """How far down the ranking one must go to hold the gold facts, or to reach a gold answer."""
    gold_hops: int | None = None
    """For a gold answer that was not retrieved, its distance in the graph from the question."""
    cuts: list[str] = []
    """The limits that kept the built-in retriever from looking further."""
    weak_retrieval: bool = False
    by_earlier_retriever: bool = False
    """Whether the built-in retriever has changed since, so that it may find other facts."""
    left_out: int = 0
    prompt_cut: bool = False
    """Whether the server was seen to read only part of the prompt."""
    out_of_budget: bool = False
    calls: int = 0
    facts: list[FactUse] = []
    claims: list[ClaimUse] = []
    rests_on: list[Indices] = []
    """The main claim needs one fact of each list. Empty when it is not known to need any."""
    disputes: list[Dispute] = []

    @property
    def main_claim(self) -> str | None:
        """The words that answer the question: a long answer's main claim, or a short one whole."""
        return main_statement(self.claims) or self.answer

    @property
    def is_unchecked(self) -> bool:
        """Whether the answer may rest on facts that it is not known to."""
        verdicts = {self.verdict, *(claim.verdict for claim in self.claims)}
        return not verdicts.isdisjoint(("undetermined", "unstable"))
