"""Whether prose states an edge. A triple is no sentence, so it is put in several wordings.

Few edges of a real graph are wrong, so even rare false alarms would outnumber them. An edge is
flagged only on strong signs. On weaker ones it is undetermined, with one of `DOUBTS` as its reason.
"""

import math
from collections.abc import Generator
from dataclasses import replace
from statistics import fmean

from graph_store.phrasing import phrase, plain_words
from kg_explain.answers.checkers.local.copies import Steps
from kg_explain.answers.checkers.local.deciding import Cuts, decide
from kg_explain.answers.checkers.local.mentions import BoundClaim
from kg_explain.answers.checkers.local.model import Judgement, Pair
from kg_explain.answers.evidence import IndexedEvidence
from kg_explain.answers.findings import Finding, Statement
from kg_explain.answers.quantities import magnitude, quantities, with_dates_in_words
from kg_explain.answers.text import roots

OTHER_WAY = "Its passage has it the other way round."
DOUBTS = ("Its passage may have it the other way round.", "Its passage may not bear it out.")

_WORDINGS = ("{0} {1} {2}.", "The {1} of {0} is {2}.", "{0}'s {1} is {2}.")
"""The first suits a verb, and the others a noun. Nothing says which a relation is."""
# Log-odds for the other direction, set on the tuning half of benchmarks/graph_check.
_SURE, _SUSPECTED, _AGAINST, _STATED = 4.0, 1.2, -1.0, 2.0
_DENIES = 0.9

Edge = tuple[str, str, str]
Asking = Generator[list[Pair], list[Judgement | None], Finding | None]


def decide_edge(evidence: IndexedEvidence, edge: Edge, cuts: Cuts) -> Steps:
    """What passages say of an edge."""

    def read(text: str) -> Steps:
        return decide(BoundClaim(evidence, "", Statement(text)), cuts)

    subject, relation, value = edge
    found = yield from read(phrase(*edge))
    if not found.is_supported:
        second = yield from read(f"{subject} – {plain_words(relation)}: {value}")
        found = found if second.holds is False else second
    if cuts.flagged > 1:
        return found
    stating = found if found.is_supported else (yield from read(phrase(value, relation, subject)))
    if stating.is_supported:
        turned = yield from _if_reversed(stating, edge)
        return turned or (found if found.is_supported else Finding("undetermined"))
    text = " ".join(fact.text for fact in evidence.facts)
    lacking = share_lacking(edge, text)
    # A number may follow from others, as 1966 does from "1964 to 1970".
    may_follow = (
        found.verdict == "unsupported" and magnitude(value) is not None and quantities(text)
    )
    if lacking == 1 and (may_follow or found.verdict == "undetermined"):
        return replace(found, verdict="undetermined", reason=DOUBTS[1])
    if found.verdict == "contradicted" and lacking < 0.5:
        # In a table or a long sentence, the model often takes a neighbouring value for a rival.
        (alone,) = yield [Pair((found.excerpts[0].text,), phrase(*edge))]
        if not alone or alone.contradicts < _DENIES:
            return replace(found, verdict="undetermined", reason=DOUBTS[1])
    return found


def share_lacking(edge: Edge, text: str) -> float:
    """Of the end that the text names less fully, the share of its words that the text lacks."""
    held, plain = roots(text), text.casefold()
    ends = (roots(end) for end in edge[::2] if end.casefold() not in plain)
    return max((len(end - held) / len(end) for end in ends if end), default=0.0)


def _if_reversed(stating: Finding, edge: Edge) -> Asking:
    """The model passes most edges in both directions, but it is surer of the right one."""
    excerpts = [part[0] for part in stating.parts]
    lines, parts = tuple(e.text for e in excerpts), (edge[0], plain_words(edge[1]), edge[2])
    gains, is_sure = list[float](), False
    for wording in _WORDINGS:
        texts = (with_dates_in_words(wording.format(*ends)) for ends in (parts, parts[::-1]))
        own, other = map(_log_odds, (yield [Pair(lines, text) for text in texts]))
        gains.append(other - own)
        is_sure = other > _STATED and fmean(gains[1:] or gains) > _SURE and len(gains) != 2
        if is_sure or gains[-1] < _AGAINST:
            break
    against = tuple(e.model_copy(update={"stance": "contradicts"}) for e in excerpts)
    if is_sure and not lines[1:]:
        return Finding("contradicted", "stated", against, reason=OTHER_WAY)
    is_suspected = min(gains) >= _AGAINST and fmean(gains) > _SUSPECTED
    return Finding("undetermined", excerpts=against, reason=DOUBTS[0]) if is_suspected else None


def _log_odds(judged: Judgement | None) -> float:
    share = min(max(judged.states, 1e-6), 1 - 1e-6) if judged else 0.5
    return math.log(share / (1 - share))
