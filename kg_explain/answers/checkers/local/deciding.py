"""From the model's judgements of one claim to its verdict, its facts and its working."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from kg_explain.answers.checkers.local.computing import Computation, computations
from kg_explain.answers.checkers.local.controls import failed_control, only_edge
from kg_explain.answers.checkers.local.copies import Steps, with_copies
from kg_explain.answers.checkers.local.mentions import BoundClaim
from kg_explain.answers.checkers.local.model import Judgement
from kg_explain.answers.checkers.local.premises import Line, Premise, items_in, premise_of
from kg_explain.answers.checkers.local.selection import Selection, select
from kg_explain.answers.checkers.local.wording import (
    USUAL_COVERAGE,
    coverage,
    is_nowhere,
    is_value_of_row,
    missing_values,
)
from kg_explain.answers.evidence import Item
from kg_explain.answers.findings import Finding
from kg_explain.answers.text import keys, roots, words
from kg_explain.document.claims import Basis, Working


@dataclass(frozen=True)
class Cuts:
    """How sure a model must be for each verdict. Between them lies `undetermined`."""

    supported: float
    flagged: float
    supported_by_prose: float
    flagged_by_prose: float
    supported_reply: float = 0.87
    supported_by_edge: float = 0.85
    supported_computed: float = 0.7


# Set on the tuning halves of benchmarks/claims.
ADAPTED = Cuts(0.75, 0.6, 0.6, 0.8)
UNADAPTED = Cuts(0.8, 0.99, 0.6, 0.97)
NEVER_FLAGS = Cuts(0.99, 2, 0.95, 2)

_MAY_NEED_COMPUTING = 0.1
_SLIGHT, _LIKELY, _SURE = 0.25, 0.5, 0.9
_NEAR = 0.25
_WORDING = 4.0
"""In log-odds, for all of a claim's words."""
_DERIVATIONS = ("arithmetic", "conversion")
_BY_QUERY = "It may follow from the agent's queries, which the local checker cannot read."
_NO_COMPUTATION = "It needs a count or a comparison that the local checker could not make."


class Seen(NamedTuple):
    """One premise, and what the model made of it."""

    premise: Premise
    judged: Judgement
    used: list[Line]
    can_support: bool
    coverage: float
    """How much of the claim's wording the used lines hold."""
    missing: list[str]
    """The claim's names and numbers that the premise lacks."""

    @property
    def support(self) -> float:
        """The model's probability, moved by the wording. Alone it passes much that is only near."""
        # A slight doubt whether a list is meant to be complete says nothing against its items.
        share = self.judged.states / (1 - min(self.judged.needs_computing, _SLIGHT))
        return _shifted_probability(share, _WORDING * (self.coverage - USUAL_COVERAGE))

    @property
    def denial(self) -> float:
        share = self.judged.contradicts + self.judged.silent
        return _shifted_probability(share, _WORDING * max(_LIKELY - self.coverage, 0))

    def passes(self, claim: BoundClaim, cuts: Cuts) -> bool:
        least = cuts.supported_by_prose if _is_prose(self.used) else cuts.supported
        least = cuts.supported_computed if any(line.computation for line in self.used) else least
        least = max(least, cuts.supported_reply) if claim.is_bare_or_reply else least
        # The model is nearly certain of a true edge, and half inclined to a like relation.
        is_one_edge = len(self.used) == 1 and only_edge(items_in(self.used))
        floor = cuts.supported_by_edge if is_one_edge else _LIKELY
        is_likely = self.judged.states >= floor and self.support >= least
        return self.can_support and is_likely and bool(items_in(self.used))


def _shifted_probability(share: float, log_odds: float) -> float:
    raised = min(share, 1) * math.exp(log_odds)
    return raised / (raised + 1 - min(share, 1))


def decide(claim: BoundClaim, cuts: Cuts) -> Steps:
    """What the evidence says of a claim."""
    selection = select(claim)
    if repeated := _repeated(claim, selection):
        return (yield from with_copies(claim, repeated, "stated", ()))
    # A small model is misled by a rival beside the true fact, so it first sees only the core.
    seen: list[Seen] = []
    for premise in _premises(claim, selection, seen):
        (judged,) = yield [premise.pair]
        if judged is None:
            return Finding("undetermined")
        used = _used_lines(claim, premise, judged, selection)
        if seen and seen[0].judged.needs_computing >= _LIKELY:
            used = _with_computation(premise, judged, used)
        can_support = _can_support(claim, premise, used, selection, judged)
        missing = missing_values(claim, premise.lines)
        seen.append(Seen(premise, judged, used, can_support, coverage(claim, used), missing))
        if seen[-1].passes(claim, cuts) and not missing:
            if doubt := (yield from failed_control(claim, used)):
                return Finding("undetermined", reason=doubt)
            working = tuple(_working(claim, used))
            return (yield from with_copies(claim, items_in(used), _basis(used), working))
    return _not_supported(claim, seen, cuts, is_joined=bool(selection.core))


def _premises(claim: BoundClaim, selection: Selection, seen: Sequence[Seen]) -> Iterator[Premise]:
    """The core; then with its rivals; then with computations, if the model has asked for any."""
    if selection.core or not selection.others:
        yield premise_of(claim, selection.core)
    if selection.others and not (seen and seen[-1].judged.needs_computing >= _LIKELY):
        yield premise_of(claim, *selection)
    is_asked = max(each.judged.needs_computing for each in seen) >= _MAY_NEED_COMPUTING
    if seen[-1].judged.used is not None and (is_asked or seen[-1].missing):
        found = computations(claim, [*selection.core, *selection.others])
        equal = [c for c in found if any(n.equals(r) for n in claim.numbers for r in c.results)]
        if offered := found if is_asked else equal:
            yield premise_of(claim, *selection, offered)


def _is_prose(lines: Sequence[Line]) -> bool:
    return all(line.item and line.item.sentence for line in lines if line.item or line.computation)


def _can_support(
    claim: BoundClaim,
    premise: Premise,
    used: Sequence[Line],
    selection: Selection,
    judged: Judgement,
) -> bool:
    """Edges and rows that do not join the claim's names are shown only to contradict it."""
    if computed := [line.computation for line in used if line.computation]:
        return not any(c.is_partly_named or _may_be_present(claim, c, used) for c in computed)
    loose = [i for n in premise.lines if (i := n.item) and i not in selection.core]
    if not loose:
        return True
    has_no_edges = _is_prose(used) or all(item.sentence for item in selection.core)
    return has_no_edges and judged.used is not None and judged.states >= _SURE


def _may_be_present(claim: BoundClaim, computed: Computation, used: Sequence[Line]) -> bool:
    """Whether a list of all that a thing has may hold the very edge that is said to be absent."""
    if computed.kind != "absence" or computed.results:
        return False
    marked = {line.item for line in used}
    return any(e in marked or roots(e.relation) & claim.relation_roots for e in computed.items)


def _not_supported(
    claim: BoundClaim, seen: Sequence[Seen], cuts: Cuts, *, is_joined: bool
) -> Finding:
    first, last = seen[0], seen[-1]
    nearest = _nearest(claim, last.premise.lines)
    is_computed = any(line.computation for line in last.premise.lines)
    absent = last.missing
    # A name or a number that is nowhere, and that nothing computes, is no miss of the model's.
    is_foreign = not is_computed and cuts.flagged <= 1 and any(is_nowhere(claim, a) for a in absent)
    if not is_joined and _is_stray_name(claim, first.judged):
        return replace(nearest, verdict="unsupported" if cuts.flagged <= 1 else "undetermined")
    if last.judged.states >= _LIKELY and absent and not is_foreign:
        return replace(
            nearest, reason=f"Some facts are similar, but they do not mention {absent[0]}."
        )
    if is_value_of_row(claim, first.premise.lines):
        return nearest
    if _gives_every_number(claim, last.used):
        is_sure = False  # Whether numbers are equal is not for the model to say.
    elif any(n.computation and n.computation.kind in _DERIVATIONS for n in last.premise.lines):
        is_sure = False  # These are offered only where they give a number of the claim.
    elif _counts_one_edge_for_no_number(claim, last.used):
        is_sure = False  # That only repeats the edge. A comparison needs both of its sides.
    elif is_computed and first.judged.needs_computing >= _LIKELY:
        is_sure = last.denial >= cuts.flagged
    else:
        least = cuts.flagged_by_prose if _is_prose(last.used) else cuts.flagged
        deciding = [each for each in seen if each.can_support or each is first]
        is_sure = min(each.denial for each in deciding) >= least and last.judged.states < _SURE
    if _may_follow_from_query(claim):
        return replace(nearest, reason=_BY_QUERY)
    if is_sure and last.judged.contradicts > 2 * last.judged.silent and items_in(last.used):
        against = tuple(claim.evidence.excerpt(item, "contradicts") for item in items_in(last.used))
        working = tuple(_working(claim, last.used, is_false=True))
        return Finding("contradicted", _basis(last.used), against, working)
    if is_sure or is_foreign:
        return replace(nearest, verdict="unsupported")
    is_hard = first.judged.needs_computing >= _LIKELY
    return replace(nearest, reason=_NO_COMPUTATION if is_hard else "")


def _is_stray_name(claim: BoundClaim, judged: Judgement) -> bool:
    """Whether a bare answer is a node of a pure graph, which nothing joins to the question's."""
    places = {mention.place for mention in claim.names}
    is_new = roots(claim.own).isdisjoint(roots(claim.question))
    is_graph = all(item.kind == "edge" and not item.sentence for item in claim.evidence.items)
    is_plain = claim.is_bare_or_reply and judged.needs_computing < _MAY_NEED_COMPUTING
    return is_plain and is_graph and is_new and places >= {"own", "context"}


def _gives_every_number(claim: BoundClaim, used: Sequence[Line]) -> bool:
    """Whether the counts and sums that the model picked come to just what the claim says."""
    picked = (line.computation for line in used if line.computation)
    results = [c.results[0] for c in picked if c.kind in ("count", "sum")]
    return bool(claim.numbers) and all(any(map(n.equals, results)) for n in claim.numbers)


def _counts_one_edge_for_no_number(claim: BoundClaim, used: Sequence[Line]) -> bool:
    picked = [(c.kind, c.results) for line in used if (c := line.computation)]
    return not claim.numbers and picked == [("count", (1,))]


def _repeated(claim: BoundClaim, selection: Selection) -> list[Item]:
    """The sentence that is the claim, word for word."""
    spelt = keys(claim.own)
    is_whole = not claim.context and len(spelt) > 2
    same = (item for item in selection.core if item.sentence and keys(item.text) == spelt)
    return [item for item in same if is_whole and not (item.about and not claim.nodes)][:1]


def _used_lines(
    claim: BoundClaim, premise: Premise, judged: Judgement, selection: Selection
) -> list[Line]:
    if judged.used is None:
        return [line for line in premise.lines if line.item in selection.core]
    scored = list(zip(judged.used, premise.lines, strict=False))
    best = max((score for score, line in scored if line.item or line.computation), default=1.0)
    used = [line for score, line in scored if score >= min(_LIKELY, best)]
    # Of a long claim's sentences, the model marks too few.
    left = claim.roots - roots(" ".join(line.text for line in used))
    for _, line in scored:
        if line.item in selection.core and line.item.sentence and len(left & line.item.roots) > 1:
            used, left = [*used, line], left - line.item.roots
    return used


def _with_computation(premise: Premise, judged: Judgement, used: list[Line]) -> list[Line]:
    """For a claim that needs computing: the used lines, with at least the likeliest computation."""
    scored = zip(judged.used or (), premise.lines, strict=False)
    offered = [(score, line) for score, line in scored if line.computation]
    if not offered or any(line.computation for line in used):
        return used
    _, best = max(offered, key=lambda pair: pair[0])
    return [best, *used]


def _may_follow_from_query(claim: BoundClaim) -> bool:
    """Whether its names and numbers are all in an agent's results, whose queries we cannot read."""
    evidence = claim.evidence
    queries = {fact.query for fact in evidence.facts} - {"", claim.question}
    known = roots(" ".join([claim.question, *queries]))
    spelt = (claim.own[word.start : word.end] for word in words(claim.own)[1:])
    # "I", "IRI" and "UUID" are the agent's own words, and name nothing.
    names = (w for w in spelt if not (w.isalpha() and w.isupper() and len(w) <= len("UUID")))
    wanted = roots(" ".join(word for word in names if not word[0].islower()))
    return len(queries) > 1 and all(map(evidence.holds, wanted - known))


def _basis(used: Sequence[Line]) -> Basis:
    if any(line.computation or line.conversions for line in used):
        return "computed"
    return "stated" if all(line.item for line in used) else "inferred"


def _working(claim: BoundClaim, used: Sequence[Line], is_false: bool = False) -> Iterator[Working]:
    for line in used:
        if computed := line.computation:
            wrong = [n for n in claim.numbers if not any(map(n.equals, computed.results))]
            is_named = is_false and computed.kind in ("count", "sum") and len(wrong) == 1
            says = (
                f"; the answer says {claim.own[wrong[0].start : wrong[0].end]}" if is_named else ""
            )
            yield Working(text=computed.text + says, facts=computed.facts)
        for conversion in line.conversions:
            yield Working(text=conversion, facts=sorted({item.fact for item in items_in([line])}))


def _nearest(claim: BoundClaim, lines: Sequence[Line]) -> Finding:
    items = [line.item for line in lines if line.item]
    best = max(items, key=lambda item: claim.evidence.coverage(claim.roots, item), default=None)
    is_near = best and claim.evidence.coverage(claim.roots, best) >= _NEAR
    nearest = (claim.evidence.excerpt(best, "nearest"),) if best and is_near else ()
    return Finding("undetermined", excerpts=nearest)
