"""`audit.json`, which says what an audit's folder holds."""

from typing import Any

from pydantic import Field

from kg_explain.audits.result import AUDIT_VERSION
from kg_explain.document.part import Part


class GraphFile(Part):
    """Where the audited graph lay, and how it was read. A server's address is never kept."""

    path: str
    options: dict[str, str | bool] = Field(default_factory=dict)


class Manifest(Part):
    """What was run, and the keys of its questions in order."""

    format_version: int = AUDIT_VERSION
    settings: dict[str, Any]
    keys: list[str]
    graph_file: GraphFile | None = None
    inputs: list[str] = Field(default_factory=list)
    """The names of the files or projects that its runs came from."""
    is_appended: bool = False
    """Whether it holds more than its last input did."""
    by: str | None = None
    """The field of the metadata by which its figures are sliced."""
