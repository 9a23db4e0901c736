"""The fields of an explanation, as they are stored."""

from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from typing import Any, Self

from pydantic import BaseModel, model_validator

from graph_store.facts import Entity
from kg_explain.document.analyses import Sections
from kg_explain.document.analysis_parts import CONTEXT_FIELDS
from kg_explain.document.claims import Aside, Claim, ClaimWarning
from kg_explain.document.evidence import Evidence
from kg_explain.document.logged import Logged
from kg_explain.document.needs import MinimalContext, Removal, RowTest
from kg_explain.document.part import Indices, Part
from kg_explain.document.proof import Citation, ProofRecord, Span, Verdict
from kg_explain.document.record import Cost, Ledger, Setup
from kg_explain.document.scores import Alignment, Attribution, Levels
from kg_explain.document.steps import Origin, Step, check_steps

FORMAT_VERSION = 3
_CLAIM_FIELDS = ("facts", "fact", "path", "linking", "triggered_by", "overlooked")


class _Findings(Part):
    format_version: int = FORMAT_VERSION
    question: str
    answer: str
    verdict: Verdict
    claims: list[Claim] = []
    """In the answer's order. A short answer is one claim, and a refusal none."""
    asides: list[Aside] = []
    """The rest of the answer: the words that were taken for no claim, and so were not checked."""
    warnings: list[ClaimWarning] | None = None
    """Those on a refusal, which has no claim to hold them."""
    sufficient: Indices | None
    """Facts that give the answer on their own."""
    linking: Indices | None
    """Further facts that lead from the question to those, and whose removal changes the answer."""
    necessary: Indices | None
    """Facts whose joint removal changes the answer."""
    proof: ProofRecord
    minimal_context: MinimalContext | None = None
    removals: list[Removal] = []
    """For a long answer, the nodes and paths that were really removed."""
    row_tests: list[RowTest] = []
    evidence: list[Evidence]
    """In prompt order."""
    left_out: list[Evidence] = []
    """Retrieved, but not in the prompt."""
    steps: list[Step] = []
    """The tool runs and earlier model calls that led to the prompt. They were held fixed."""
    origins: list[Origin] = []
    """For each claim that rests on an earlier model call, the way back to its source."""
    question_entities: list[Entity] = []
    answer_entities: list[Entity] = []
    spans: list[Span] = []
    citations: list[Citation] = []
    levels: Levels
    attribution: Attribution | None = None
    alignment: Alignment


# Later bases give the earlier fields, so a file opens with its question and answer.
class ExplanationFields(Sections, _Findings):
    """Why a system gave an answer. Lists of integers are indices into `evidence`."""

    analysed_claims: dict[str, int] = {}
    """For each analysis that took one claim as its target, that claim's index."""
    notes: list[str] = []
    """What the reader should know, in plain words."""
    unknown: dict[str, str] = {}
    """Why a field is null, by its dotted name, such as "levels.path"."""
    logged: Logged | None = None
    """Null unless a log gave the run an id, a time, settings or the like."""
    setup: Setup
    ledger: Ledger
    cost: Cost

    def to_dict(self) -> dict[str, Any]:
        """The document as plain JSON data."""
        return self.model_dump(mode="json")

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        """A document edited by hand must not point at facts that it lacks."""
        count = len(self.evidence)
        shown: list[Sequence[int] | None] = [self.sufficient, self.linking, self.necessary]
        shown.append(self.alignment.bridges)
        shown += _fact_lists([self.spans, self.citations, self.levels, self.steps])
        shown += _fact_lists(
            [self.claims, self.warnings, self.proof, self.row_tests], _CLAIM_FIELDS
        )
        shown += _fact_lists([self.minimal_context, self.removals])
        analyses = [getattr(self, name) for name in Sections.model_fields]
        shown += _fact_lists(analyses)
        run = [*_fact_lists(self.ledger.entries), *_fact_lists(analyses, CONTEXT_FIELDS)]
        run += [test.context for test in self.proof.hop_tests]
        for limit, lists in ((count, shown), (count + len(self.ledger.added), run)):
            for index in (i for indices in lists for i in indices or () if not 0 <= i < limit):
                raise ValueError(f"it refers to fact {index}, but holds {count} facts")
        made_by = self.setup.generator
        per_fact = (
            self.levels.edge.units if self.levels.edge else None,
            self.attribution.facts if self.attribution else None,
            made_by.places if made_by else None,
        )
        if any(rows is not None and len(rows) != count for rows in per_fact):
            raise ValueError(f"its scores are not for the {count} facts that it holds")
        messages = len(made_by.messages or ()) if made_by else 0
        for places in per_fact[-1] or ():
            if not places or not all(0 <= place[0] < messages for place in places):
                raise ValueError("it places a fact outside its messages")
        return self

    @model_validator(mode="after")
    def _check_claims(self) -> Self:
        entries = [run.entry for claim in self.claims if claim.test for run in claim.test.runs]
        entries += [run.entry for runs in (self.removals, self.row_tests) for run in runs]
        if not all(0 <= entry < len(self.ledger.entries) for entry in entries):
            raise ValueError("a claim refers to a run that the ledger lacks")
        named = [*self.analysed_claims.values(), *(test.claim for test in self.row_tests)]
        named += [claim for removal in self.removals for claim in removal.lost]
        named += self.minimal_context.claims if self.minimal_context else []
        if not all(0 <= index < len(self.claims) for index in named):
            raise ValueError("an analysis refers to a claim that it lacks")
        check_steps(self.steps, self.origins, len(self.claims))
        return self


def _fact_lists(
    part: object, names: tuple[str, ...] = ("facts",)
) -> Iterator[Sequence[int] | None]:
    if isinstance(part, list):
        for item in part:
            yield from _fact_lists(item, names)
    elif isinstance(part, BaseModel) or is_dataclass(part):
        for name, value in getattr(part, "__dict__", {}).items():
            if name in names:
                yield [value] if isinstance(value, int) else value
            else:
                yield from _fact_lists(value, names)
