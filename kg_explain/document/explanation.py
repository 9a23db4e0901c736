"""The explanation itself."""

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, model_validator

from graph_store.files import write_whole
from kg_explain.document import deep, deep_changes
from kg_explain.document.claims import Claim
from kg_explain.document.evidence import Evidence, Node
from kg_explain.document.part import Indices, Part
from kg_explain.document.proof import Citation, Proof, Span, Verdict
from kg_explain.document.record import Cost, Ledger, Setup
from kg_explain.document.scores import Alignment, Attribution, Levels

if TYPE_CHECKING:
    import pandas
    import shap

FORMAT_VERSION = 2
_CLAIM_FIELDS = ("facts", "fact", "path", "linking", "triggered_by", "overlooked")


class Explanation(Part):
    """Why a system gave an answer. Lists of integers are indices into `evidence`."""

    format_version: int = FORMAT_VERSION
    question: str
    answer: str
    verdict: Verdict
    claims: list[Claim] = []
    """In the answer's order. A short answer is one claim, and a refusal none."""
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
    counterfactuals: deep.Counterfactuals | None = None
    proofs: deep.Proofs | None = None
    interactions: deep.Interactions | None = None
    conflicts: deep.Conflicts | None = None
    distribution: deep.Distribution | None = None
    rules: deep.Rules | None = None
    orders: deep_changes.Orders | None = None
    edits: deep_changes.Edits | None = None
    centrality: deep_changes.Centrality | None = None
    system: deep_changes.SystemEdit | None = None
    repair: deep_changes.Repair | None = None
    analysed_claims: dict[str, int] = {}
    """For each analysis that took one claim as its target, that claim's index."""
    notes: list[str] = []
    """What the reader should know, in plain words."""
    unknown: dict[str, str] = {}
    """Why a field is null, by its dotted name, such as "levels.path"."""
    setup: Setup
    ledger: Ledger
    cost: Cost

    def to_dict(self) -> dict[str, Any]:
        """The document as plain JSON data."""
        return self.model_dump(mode="json")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the document as JSON, for `kg_explain.load`."""
        write_whole(path, json.dumps(self.to_dict(), ensure_ascii=False, indent=1) + "\n")

    def to_html(self) -> str:
        """The page: one file that needs no network."""
        from viz.page import explanation_page

        return explanation_page(self.to_dict())

    def to_frame(self, level: str = "edge") -> "pandas.DataFrame":
        """A table with one row for each edge, node, path, relation or source."""
        from kg_explain.document.tables import to_frame

        return to_frame(self, level)

    def to_shap(self, level: str = "edge") -> "shap.Explanation":
        """One level's influence, for shap's own plots."""
        from kg_explain.document.tables import to_shap

        return to_shap(self, level)

    def support(self, text: str) -> Span:
        """The facts behind some words of the answer, from the saved ledger. Calls no model."""
        from kg_explain.answers.spans import saved_support

        return saved_support(self, text)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the subgraph as PROV-O (.ttl), .graphml, .csv or .cypher."""
        from kg_explain.export import export_subgraph

        export_subgraph(self, path)

    def __str__(self) -> str:
        from rich.console import Console

        from viz.terminal import explanation_view

        console = Console(width=100, color_system=None, force_jupyter=False)
        with console.capture() as captured:
            console.print(explanation_view(self.to_dict()))
        return captured.get().rstrip()

    def __repr__(self) -> str:
        return f"<Explanation {self.question!r}: {self.answer!r}, {self.verdict}>"

    def _repr_html_(self) -> str:
        from viz.page import notebook_frame

        return notebook_frame(self.to_html())

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        """A document edited by hand must not point at facts that it lacks."""
        count = len(self.evidence)
        shown = [self.sufficient, self.linking, self.necessary, self.alignment.bridges]
        shown += _fact_lists([self.spans, self.citations, self.levels])
        shown += _fact_lists([self.claims, self.proof], _CLAIM_FIELDS)
        analyses = [getattr(self, name) for name in deep.SECTIONS]
        shown += _fact_lists(analyses)
        run = [*_fact_lists(self.ledger.entries), *_fact_lists(analyses, deep.CONTEXT_FIELDS)]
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
        runs = (run for claim in self.claims if claim.test for run in claim.test.runs)
        if not all(0 <= run.entry < len(self.ledger.entries) for run in runs):
            raise ValueError("a claim refers to a run that the ledger lacks")
        if not all(0 <= index < len(self.claims) for index in self.analysed_claims.values()):
            raise ValueError("an analysis refers to a claim that it lacks")
        return self


def _fact_lists(part: object, names: tuple[str, ...] = ("facts",)) -> Iterator[Indices | None]:
    if isinstance(part, list):
        for item in part:
            yield from _fact_lists(item, names)
    elif isinstance(part, BaseModel):
        for name, value in part:
            if name in names:
                yield [value] if isinstance(value, int) else value
            else:
                yield from _fact_lists(value, names)
