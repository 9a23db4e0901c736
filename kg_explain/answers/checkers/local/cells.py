"""A table's row is checked cell by cell. A small model overlooks a single wrong cell."""

from collections.abc import Sequence

from kg_explain.answers.evidence import IndexedEvidence
from kg_explain.answers.findings import CONTEXT_MARK, Finding, Statement
from kg_explain.answers.quantities import magnitude
from kg_explain.answers.text import keys, roots
from kg_explain.document.claims import Excerpt

_WORST_FIRST = ("contradicted", "unsupported", "undetermined", "supported")
_LEAST_SURE_FIRST = ("inferred", "computed", "stated")


def by_cell(statement: Statement, evidence: IndexedEvidence) -> list[Statement]:
    """For a row, one sentence for each cell; for anything else, the statement itself."""
    cells = [cell.partition(": ")[::2] for cell in statement.text.split("; ")]
    names = [value for _, value in cells if magnitude(value) is None]
    # Without a name in its first two cells, only the whole row says which row is meant.
    is_named = any(value in names for _, value in cells[:2])
    is_row = (
        len(cells) > 1 and all(value for _, value in cells) and CONTEXT_MARK not in statement.text
    )
    if statement.is_reply or not is_row or not is_named:
        return [statement]
    sentences = []
    for at, (column, value) in enumerate(cells):
        if value is not names[0]:
            # In "part; supplier; location", the location is the supplier's.
            before = (name for _, name in cells[:at] if name in names)
            owner = next((n for n in before if _has(evidence, n, column, value)), names[0])
            sentences.append(Statement(f"The {column.lower()} of {owner} is {value.rstrip('.')}."))
    return sentences or [statement]


def _has(evidence: IndexedEvidence, name: str, column: str, value: str) -> bool:
    """Whether an edge or a row of this name has the value, or a word of the column's name."""
    items = (
        item for node in evidence.named.get(keys(name), ()) for item in evidence.touching[node]
    )
    return any(roots(value) <= item.roots or roots(column) & roots(item.relation) for item in items)


def joined(findings: Sequence[Finding]) -> Finding:
    """The finding for a row: that of its worst cell, or the facts of all its cells."""
    worst = min(findings, key=lambda finding: _WORST_FIRST.index(finding.verdict))
    if len(findings) == 1 or not worst.is_supported:
        return worst
    parts = {tuple(e.fact for e in part): part for found in findings for part in found.parts}
    stating = [e.model_copy(update={"part": at}) for at, p in enumerate(parts.values()) for e in p]
    denying: dict[int, Excerpt] = {
        e.fact: e for f in findings for e in f.with_stance("contradicts")
    }
    bases = (finding.basis or "stated" for finding in findings)
    working = tuple(step for finding in findings for step in finding.working)
    basis = min(bases, key=_LEAST_SURE_FIRST.index)
    return Finding("supported", basis, (*stating, *denying.values()), working)
