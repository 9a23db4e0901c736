"""What the terminal and the page say of the citations on an answer's claims.

One citation often stands for a whole paragraph, so most of them miss any one claim in it. A
claim's citations are therefore at fault only when none of them states it.
"""

import re
from collections import Counter

from viz.claims import is_stated
from viz.wording import Document, counted, marker

_FINDINGS = {
    "nothing": ("points to nothing in the prompt", "point to nothing in the prompt"),
    "right": ("states the claim", "state the claim"),
    "wrong": ("was not found to state the claim", "were not found to state the claim"),
    "unknown": ("could not be checked", "could not be checked"),
}
_ROW = re.compile(r"(.+) \((\w+)\)")
_MOST_NAMED = 3


def findings(claim: Document) -> dict[str, str]:
    """A sentence for each kind of citation that a claim has."""
    return {kind: _sentence(kind, names) for kind, names in _markers(claim).items()}


def fault(claim: Document) -> str | None:
    """What is wrong with a claim's citations, beyond what its verdict says."""
    found = _markers(claim)
    if "nothing" in found:
        return f"Citation {_sentence('nothing', found['nothing'])}"
    if not is_stated(claim) or "right" in found or "wrong" not in found:
        return None
    if len(found["wrong"]) > _MOST_NAMED:
        return f"None of its {len(claim['citations'])} citations was found to state it."
    return f"Citation {_sentence('wrong', found['wrong'])}"


def summary(document: Document) -> str | None:
    """How many claims are cited rightly, and which markers point to nothing."""
    cited = [found for claim in document["claims"] if (found := _markers(claim))]
    best = Counter(next((k for k in ("right", "unknown") if k in found), "") for found in cited)
    empty = [name for found in cited for name in found.get("nothing", [])]
    empty += [marker(c) for c in document["citations"] if not c["in_context"]]
    sentences = []
    if cited:
        unknown = f"; {best['unknown']} could not be checked" if best["unknown"] else ""
        share = f"{best['right']} of {counted(len(cited), 'cited claim')}"
        sentences.append(f"For {share}, a cited fact states it{unknown}.")
    if empty:
        sentences.append(_sentence("nothing", list(dict.fromkeys(empty))))
    return " ".join(sentences) or None


def _markers(claim: Document) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = {kind: {} for kind in _FINDINGS}
    for citation in claim["citations"]:
        kind = {True: "right", False: "wrong", None: "unknown"}[citation["supports"]]
        found[kind if citation["facts"] else "nothing"][marker(citation)] = None
    return {kind: list(names) for kind, names in found.items() if names}


def _sentence(kind: str, names: list[str]) -> str:
    """Rows of one table are put together again, as in "Entities (2, 4)"."""
    rows: dict[str, list[str]] = {}
    for name in names:
        row = _ROW.fullmatch(name)
        rows.setdefault(row[1] if row else name, []).extend([row[2]] if row else [])
    listed = (f"{table} ({', '.join(ids)})" if ids else table for table, ids in rows.items())
    return f"{', '.join(listed)} {_FINDINGS[kind][len(names) > 1]}."
