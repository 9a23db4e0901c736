"""References in an answer, checked against the evidence."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from graph_store.facts import Fact
from kg_explain.document.proof import Citation

_BRACKETS = re.compile(
    r"\[\^?([^\[\]\n]{1,200})\]|\((?:sources?|see):\s*([^()\n]{1,200})\)"
    r"|\(?\b((?:passage|document|source|fact)s? \d{1,3}"
    r"(?:(?:,|,? and|,? &) (?:passage )?\d{1,3})*)\b\)?",
    re.I,
)
_TABLE_ROWS = re.compile(r"([A-Za-z]+)\s*\(([^()]*)\)")
_NUMBERED = re.compile(r"(?:(?:fact|doc|document|passage|source|ref|id)\W*)?(\d{1,6})", re.I)
_RANGE = re.compile(r"(\d{1,3})\s*[-–]\s*(\d{1,3})")
_FILE_NAME = re.compile(r"\S.*\.[A-Za-z]\w{1,4}")
_LINE_LABEL = re.compile(r"[\s*-]*(?:\[([^\[\]\n]{1,40})\]|\(?(\d{1,6})[.):]\s)")


def without_citations(text: str) -> str:
    """The text less its reference marks, whose numbers are no part of what it says."""
    return _BRACKETS.sub(lambda found: "" if any(_markers(found, ())) else found[0], text)


def line_label(line: str) -> str | None:
    """The number or tag that a prompt puts before a fact, as in "[2] ..." or "2. ..."."""
    found = _LINE_LABEL.match(line)
    return found and (found[1] or found[2])


def cited_facts(
    text: str, facts: Sequence[Fact], references: Mapping[str, str]
) -> dict[str, list[int]]:
    """For each reference in a text, the facts that it points to."""
    if not _BRACKETS.search(text):
        return {}
    cited: dict[str, list[int]] = {}
    for index, fact in enumerate(facts):
        # Where the prompt numbers nothing, a number can only mean a position.
        own = references.get(fact.id) if references else str(index + 1)
        for name in {own, *(source.document for source in fact.sources)}:
            if name:
                cited.setdefault(_key(name), []).append(index)
    markers = (marker for found in _BRACKETS.finditer(text) for marker in _markers(found, cited))
    return {marker: cited.get(_key(marker), []) for marker in markers}


def check_citations(
    cited: Mapping[str, list[int]], influential: Collection[int] | None
) -> list[Citation]:
    """Each reference of the answer, and whether any of its facts mattered."""
    citations = []
    for marker, found in cited.items():
        mattered = (
            None if influential is None and found else bool({*found} & {*(influential or ())})
        )
        citations.append(
            Citation(marker=marker, facts=found, in_context=bool(found), influential=mattered)
        )
    return citations


def _markers(found: re.Match[str], known: Collection[str]) -> Iterator[str]:
    inside = found[1] or found[2] or ",".join(re.findall(r"\d+", found[3]))
    if inside.lower().startswith("data:"):
        for table, rows in _TABLE_ROWS.findall(inside):
            yield from (f"{table} ({row})" for row in re.findall(r"\d+", rows))
        return
    inside = re.sub(r"^sources?:\s*", "", inside, flags=re.I)
    for part in [inside] if _key(inside) in known else re.split(r"\s*[,;]\s*", inside.strip()):
        if span := _RANGE.fullmatch(part):
            yield from map(str, range(int(span[1]), int(span[2]) + 1))
        elif _key(part) in known or _NUMBERED.fullmatch(part) or _FILE_NAME.fullmatch(part):
            yield part


def _key(name: str) -> str:
    numbered = _NUMBERED.fullmatch(name.strip("[] "))
    return numbered[1] if numbered else name.strip("[] ").casefold()
