"""Whether prose states an edge. A triple is no sentence, so it is put in several wordings."""

import math
from collections.abc import Generator
from dataclasses import replace

from graph_store.phrasing import phrase, plain_words
from kg_explain.answers.checkers.local.copies import Steps
from kg_explain.answers.checkers.local.deciding import Cuts, decide
from kg_explain.answers.checkers.local.mentions import BoundClaim
from kg_explain.answers.checkers.local.model import Judgement, Pair
from kg_explain.answers.evidence import IndexedEvidence
from kg_explain.answers.findings import Finding, Statement

_WORDINGS = ("{0} {1} {2}.", "The {1} of {0} is {2}.", "{0}'s {1} is {2}.")
"""The first suits a verb, and the others a noun. Nothing says which a relation is."""
_PLAINLY, _CLEARLY, _AGAINST = 5.0, 1.2, -1.0
"""In log-odds for the other direction: the first wording alone, their mean, and the least."""
OTHER_WAY = "Its passage has it the other way round."


def decide_edge(evidence: IndexedEvidence, edge: tuple[str, str, str], cuts: Cuts) -> Steps:
    """An edge is flagged only if it fails in two wordings, or reads clearly better turned round."""

    def read(text: str) -> Steps:
        return decide(BoundClaim(evidence, "", Statement(text)), cuts)

    subject, relation, value = edge
    found = yield from read(phrase(*edge))
    if not found.is_supported:
        second = yield from read(f"{subject} – {plain_words(relation)}: {value}")
        found = found if second.holds is False else second
    stating = found if found.is_supported else (yield from read(phrase(value, relation, subject)))
    if stating.is_supported and cuts.flagged <= 1:
        excerpts = [part[0] for part in stating.parts]
        if (yield from _is_reversed(tuple(e.text for e in excerpts), edge)):
            against = tuple(e.model_copy(update={"stance": "contradicts"}) for e in excerpts)
            return Finding("contradicted", "stated", against, reason=OTHER_WAY)
        return found if found.is_supported else replace(found, verdict="undetermined")
    return found


def _is_reversed(
    lines: tuple[str, ...], edge: tuple[str, str, str]
) -> Generator[list[Pair], list[Judgement | None], bool]:
    """The model passes most edges in both directions, but it is surer of the right one."""
    parts, gains = (edge[0], plain_words(edge[1]), edge[2]), []
    for wording in _WORDINGS:
        own, other = yield [Pair(lines, wording.format(*p)) for p in (parts, parts[::-1])]
        gains.append(_log_odds(other) - _log_odds(own))
        if gains[0] > _PLAINLY or gains[-1] < _AGAINST:
            return gains[0] > _PLAINLY
    return sum(gains) / len(gains) > _CLEARLY


def _log_odds(judged: Judgement | None) -> float:
    share = min(max(judged.states, 1e-6), 1 - 1e-6) if judged else 0.5
    return math.log(share / (1 - share))
