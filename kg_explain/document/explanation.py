"""An explanation, with all that can be done with it and no model."""

import json
import os
from typing import TYPE_CHECKING

from graph_store.files import write_whole
from kg_explain.document.export import export_subgraph
from kg_explain.document.fields import ExplanationFields
from kg_explain.document.proof import Span
from kg_explain.document.spans import saved_support
from kg_explain.document.tables import to_frame, to_shap

if TYPE_CHECKING:
    import pandas
    import shap


class Explanation(ExplanationFields):
    """Why a system gave an answer. Lists of integers are indices into `evidence`."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the document as JSON, for `kg_explain.load`."""
        write_whole(path, json.dumps(self.to_dict(), ensure_ascii=False, indent=1) + "\n")

    def to_html(self) -> str:
        """The page: one file that needs no network."""
        from viz.page import explanation_page

        return explanation_page(self.to_dict())

    def to_frame(self, level: str = "edge") -> "pandas.DataFrame":
        """A table with one row for each claim, edge, node, path, relation or source."""
        return to_frame(self, level)

    def to_shap(self, level: str = "edge") -> "shap.Explanation":
        """One level's influence, for shap's own plots."""
        return to_shap(self, level)

    def support(self, text: str) -> Span:
        """The facts behind some words of the answer, from the saved ledger. Calls no model."""
        return saved_support(self, text)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the subgraph as PROV-O (.ttl), .graphml, .csv or .cypher."""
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
