"""The files that an audit ends with: its summary, its table and its report."""

import json
from datetime import date
from typing import Any

from graph_store.files import write_whole
from graph_store.writers.spreadsheet import write_csv
from kg_explain.audits.folder import AuditFolder, outcome_of
from kg_explain.audits.row import Row
from kg_explain.audits.summary import Audit
from kg_explain.audits.trends import FLAGGED_COLUMNS
from kg_explain.audits.usage import KINDS, Usage
from viz.audit import audit_page
from viz.audit_question import packed_question, shared_files

_DRAWN = 30
_MAILED_BYTES = 12_000_000
_MOST_LISTED = 20_000


def write_reports(folder: AuditFolder, audit: Audit) -> None:
    """Write them all again from the stored results."""
    for name, text in shared_files().items():
        write_whole(folder.path / "pages" / "assets" / name, text)
    write_csv(folder.path / "questions.csv", Row._fields, audit.rows)
    write_whole(folder.path / "report.html", audit_page(report_data(audit), has_folder=True))
    write_csv(folder.path / "flagged_claims.csv", FLAGGED_COLUMNS, audit.trends.flagged_rows())
    summary = json.dumps(audit.summary, ensure_ascii=False, indent=1, allow_nan=False)
    write_whole(folder.path / "summary.json", summary + "\n")


def one_file_report(folder: AuditFolder, audit: Audit) -> str:
    """The report with its questions' pages inside, the worst first, as many as fit in a mail."""

    def is_sound(row: Row) -> bool:
        return not (row.correct is False or row.flagged_claim or row.warnings or row.flag)

    pages, room = {}, _MAILED_BYTES
    for row in sorted((row for row in audit.rows if row.error is None), key=is_sound):
        if (result := folder.result(row.key)) is not None:
            packed = packed_question(folder.explanation(row.key).to_dict(), outcome_of(result))
            if (room := room - len(packed)) < 0:
                break
            pages[row.key] = packed
    return audit_page(report_data(audit), pages=pages)


def report_data(audit: Audit) -> dict[str, Any]:
    """The plain data that `viz.audit` draws."""
    usage = audit.usage
    shares = {"answers": _DRAWN // 2, "wrong": _DRAWN // 5, "bridge": _DRAWN // 6}
    picks = [u for by, most in shares.items() for u in usage.top("fact", by, most)]
    picks += usage.top("fact", "never_used", _DRAWN - sum(shares.values()))
    drawn = {id(pick): pick for pick in picks}.values()
    is_whole = sum(map(len, usage.by_kind.values())) <= _MOST_LISTED
    return {
        "inputs": audit.manifest.inputs,
        "by": audit.manifest.by,
        "date": date.today().isoformat(),
        "is_whole": is_whole,
        "summary": audit.summary,
        "columns": Row._fields,
        "rows": audit.rows,
        "things": [
            _thing(kind, key, found)
            for kind in KINDS
            for key, found in usage.by_kind[kind].items()
            if is_whole or found.answers or found.retrieved > 1 or kind == "source"
        ],
        "drawn": [
            {**pick.counts(), **pick.fact.model_dump(include=_ENDS)} for pick in drawn if pick.fact
        ],
    }


_ENDS = {"subject", "predicate", "object", "subject_id", "object_id", "kind"}


def _thing(kind: str, key: str, usage: Usage) -> list[Any]:
    counts = (usage.retrieved, usage.used, len(usage.critical), len(usage.wrong), len(usage.bridge))
    return [
        kind,
        usage.label,
        *counts,
        usage.answers,
        usage.sole,
        usage.unknown,
        usage.wording,
        key,
    ]
