"""The explanation itself."""

from kg_explain.document.claims import Citation, Proof, Span, Verdict
from kg_explain.document.evidence import Evidence, Node
from kg_explain.document.part import Indices, Part
from kg_explain.document.record import Cost, Ledger, Setup
from kg_explain.document.scores import Alignment, Attribution, Levels

FORMAT_VERSION = 1


class Explanation(Part):
    """Why a system gave an answer. Lists of integers are indices into `evidence`."""

    format_version: int = FORMAT_VERSION
    question: str
    answer: str
    verdict: Verdict
    sufficient: Indices | None
    """Facts that give the answer on their own."""
    linking: Indices | None
    """Further facts that lead from the question to those, and whose removal changes the answer."""
    necessary: Indices | None
    """Facts whose joint removal changes the answer."""
    proof: Proof
    evidence: list[Evidence]
    """In prompt order."""
    left_out: list[Evidence] = []
    """Retrieved, but not in the prompt."""
    question_entities: list[Node] = []
    answer_entities: list[Node] = []
    spans: list[Span] = []
    citations: list[Citation] = []
    levels: Levels
    attribution: Attribution | None = None
    alignment: Alignment
    notes: list[str] = []
    """What the reader should know, in plain words."""
    unknown: dict[str, str] = {}
    """Why a field is null, by its dotted name, such as "levels.path"."""
    setup: Setup
    ledger: Ledger
    cost: Cost
