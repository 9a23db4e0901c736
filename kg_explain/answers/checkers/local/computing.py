"""Counts, sums, extremes and comparisons that a claim may be about, computed from the evidence.

Many are computed, and the few nearest to the claim's words are offered to the model as premises.
The model only says which of them the claim means.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

from kg_explain.answers.checkers.local.groups import (
    Group,
    Member,
    Property,
    comparable,
    groups_of,
    member_of,
)
from kg_explain.answers.checkers.local.mentions import BoundClaim
from kg_explain.answers.evidence import Item
from kg_explain.answers.quantities import Quantity, converted, is_date, number_text, quantities
from kg_explain.answers.text import roots, words

_NEAREST, _EQUAL, _OF_A_KIND = 5, 2, 2
_NAMES_LISTED = 4
_MOST_NAMED = 4
_ROUGHLY = 0.05
_MOST_OPERANDS = 8


@dataclass(frozen=True)
class Computation:
    """One result. `line` is for the model, and `text` for the user."""

    kind: str
    line: str
    text: str
    items: tuple[Item, ...]
    results: tuple[float, ...] = ()
    nearness: float = 0.0
    """How well its scope fits the claim's words."""
    is_partly_named: bool = False
    """Whether the claim names only some members of this count, and does not give the count."""

    @property
    def facts(self) -> list[int]:
        return sorted({item.fact for item in self.items})


def computations(claim: BoundClaim, shown: Sequence[Item]) -> list[Computation]:
    """Those worth offering. `shown` are the items that were selected for the claim."""
    found = [c for group in groups_of(claim) for c in _of_group(claim, group)]
    found += [*_of_named(claim), *_absences(claim), *_arithmetic(claim, shown)]
    distinct = {(c.kind, c.results, *c.facts): c for c in sorted(found, key=_order, reverse=True)}
    ranked = sorted(distinct.values(), key=_order)
    nearest: list[Computation] = []
    for candidate in ranked:
        if sum(c.kind == candidate.kind for c in nearest) < _OF_A_KIND and len(nearest) < _NEAREST:
            nearest.append(candidate)
    # A result that merely equals the claim's number must not push out the one that it is about.
    equal = [c for c in ranked if c not in nearest and _gives_a_number(claim, c)]
    return sorted([*nearest, *equal[:_EQUAL]], key=_order)


def _order(computation: Computation) -> tuple[float, int, str]:
    return -computation.nearness, len(computation.line), computation.line


def _gives_a_number(claim: BoundClaim, computation: Computation) -> bool:
    return any(n.equals(result) for n in claim.numbers for result in computation.results)


def _share_named(claim: BoundClaim, text: str) -> float:
    """How much of a relation's or a column's name the claim has."""
    own = roots(text)
    asked = len(own & roots(claim.question) - claim.roots)
    return (2 * len(own & claim.relation_roots) + asked / 2) / math.sqrt(max(len(own), 1))


def _of_group(claim: BoundClaim, group: Group) -> Iterator[Computation]:
    members = group.members
    scope = sum({"own": 1.5, "context": 1.5, "question": 0.8}[m.place] for m in group.mentions)
    labels = " ".join(claim.evidence.labels[min(m.nodes)] for m in group.mentions)
    relations = " ".join(word.key for word in words(group.line) if word.key not in labels.lower())
    scope += _share_named(claim, relations) + 0.8 * group.is_by_number - 0.5 * bool(group.whole)
    named = {claim.evidence.labels[node] for node in claim.nodes}
    is_member = any(member.name in named for member in members)
    listed = _listed(sorted((m.name for m in members), key=lambda name: name not in named))
    share = f" of {len(group.whole.members)}" if group.whole else ""
    share = (
        f"all {len(members)}"
        if group.whole and len(group.whole.members) == len(members)
        else f"{len(members)}{share}"
    )
    items = _items(members) or _items(group.whole.members if group.whole else ())
    totals = (len(members), *([len(group.whole.members)] if group.whole else ()))
    text = f"{share} {group.noun}".replace(" edges", " edge" if share == "1" else " edges", 1)
    yield Computation(
        "count",
        f"count of {group.line} = {share}{f' ({listed})' if listed else ''}",
        "1 row" if text == "1 rows" else text,
        items,
        totals,
        scope + is_member + (0.7 if len(members) > 1 else 0),
        is_member
        and any(member.name not in named for member in members)
        and not any(number.equals(len(members)) for number in claim.numbers),
    )
    if len(members) < 2 or group.is_by_number:
        return
    for name, held in group.properties.items():
        nearness = scope + _share_named(claim, name) - 0.5 * (len(held) < len(members))
        items = (*_items(member for member, _ in held), *(p.item for _, p in held))
        if name in group.measures and len(held) > 1:
            yield from _of_measure(claim, group, name, items, nearness + is_member / 2)
        elif _share_named(claim, name) or len(group.properties) < 6:
            values = sorted({p.cell.value for _, p in held}, key=lambda v: (v not in named, v))
            counts = {v: sum(p.cell.value == v for _, p in held) for v in values}
            is_title = len(values) == 1 and not roots(f"{name} {values[0]}") & roots(claim.own)
            is_one_each = len(values) == len(members) == len(held)
            if len(held) > 1 and not is_title and not is_one_each:
                top = sorted(counts, key=lambda value: -counts[value])
                tally = _listed([f"{value} {counts[value]}" for value in top])
                said = f"{len(values)} different {name} ({tally})"
                yield Computation(
                    "distinct",
                    f"{group.line} have {said}",
                    f"The {group.noun} have {said}",
                    items,
                    (len(values),),
                    nearness - 1,
                )


def _of_measure(
    claim: BoundClaim, group: Group, name: str, items: tuple[Item, ...], nearness: float
) -> Iterator[Computation]:
    held = sorted(group.measures[name], key=lambda pair: pair[1].cell.magnitude or 0)
    values = [p.cell.magnitude or 0.0 for _, p in held]
    ends = []
    for value in (values[-1], values[0]):
        tied = [(m, p) for (m, p), own in zip(held, values, strict=True) if own == value]
        ends.append(f"{tied[0][1].cell.value} ({_listed([m.name for m, _ in tied])})")
    is_time = _is_time(held[0][1]) and _is_time(held[-1][1])
    high, low = ("latest", "earliest") if is_time else ("highest", "lowest")
    said = f"{high} {ends[0]}, {low} {ends[1]}"
    span = comparable(held[-1][1].cell) - comparable(held[0][1].cell)
    said += f", {number_text(span)} apart" if any(n.equals(span) for n in claim.numbers) else ""
    named = {claim.evidence.labels[node] for node in claim.nodes}
    is_end = any(m.name in named or p.cell.node in claim.nodes for m, p in (held[0], held[-1]))
    results = (comparable(held[-1][1].cell), comparable(held[0][1].cell), span)
    of_line, of_noun = (
        f"{name} of {group.line}: ",
        f"{name} of the {len(group.members)} {group.noun}: ",
    )
    yield Computation(
        "extreme", of_line + said, of_noun + said, items, results, nearness + is_end / 2
    )
    if claim.numbers and not is_time:
        total = math.fsum(values)
        said = f"total {number_text(total)}, average {number_text(total / len(values))}"
        yield Computation(
            "sum",
            of_line + said,
            of_noun + said,
            items,
            (total, total / len(values)),
            nearness + 0.2,
        )


def _of_named(claim: BoundClaim) -> Iterator[Computation]:
    """Comparisons and sums among the very things that the claim names."""
    nodes = [
        min(m.nodes)
        for m in claim.mentions
        if m.place != "question"
        and (not m.is_value or is_date(claim.evidence.labels[min(m.nodes)]))
    ]
    nodes += [min(m.nodes) for m in claim.names if m.place == "question"][: max(0, 2 - len(nodes))]
    members = [member_of(claim, node) for node in nodes[:_MOST_NAMED]]
    measured = [_single_measures(member) for member in members]
    for (a, ours), (b, theirs) in combinations(zip(members, measured, strict=True), 2):
        for name in sorted(ours.keys() & theirs.keys()):
            if ours[name].item is not theirs[name].item:
                yield _compared(
                    claim,
                    f"{name} of {a.name}",
                    ours[name],
                    b.name,
                    theirs[name],
                    3.2 + _share_named(claim, name),
                )
    for name in sorted({name for own in measured for name in own} if claim.numbers else ()):
        having = [(m, own[name]) for m, own in zip(members, measured, strict=True) if name in own]
        if len({p.item for _, p in having}) == len(having) > 1 and not _is_time(having[0][1]):
            total = math.fsum(p.cell.magnitude or 0 for _, p in having)
            said = (
                f"{name} of {' and '.join(m.name for m, _ in having)}: total {number_text(total)}"
            )
            yield Computation(
                "sum",
                said,
                said,
                tuple(p.item for _, p in having),
                (total,),
                2.5 + _share_named(claim, name),
            )
    for member, own in zip(members, measured, strict=True):
        for first, second in combinations(own, 2):
            spoken = _share_named(claim, first), _share_named(claim, second)
            if _is_time(own[first]) == _is_time(own[second]) and (all(spoken) or len(own) <= 3):
                yield _compared(
                    claim,
                    f"{first} of {member.name}",
                    own[first],
                    f"its {second}",
                    own[second],
                    1 + sum(spoken),
                )
        for name, held in own.items():
            for number in claim.numbers[:2]:
                value = comparable(held.cell)
                if (
                    value != number.value
                    and not number.in_words
                    and (
                        _share_named(claim, name)
                        or 0.2 < (value / number.value if number.value else 0) < 5
                    )
                ):
                    how = "over" if value > number.value else "under"
                    said = f"{name} of {member.name} ({held.cell.value})"
                    said += f" is {how} {number_text(number.value)}"
                    yield Computation(
                        "threshold", said, said, (held.item,), (), 1.5 + _share_named(claim, name)
                    )


def _single_measures(member: Member) -> dict[str, Property]:
    measures = Group("", "", [member]).measures
    return {
        name: held[0][1]
        for name, held in measures.items()
        if len({p.cell.node for _, p in held}) == 1
    }


def _compared(
    claim: BoundClaim, subject: str, ours: Property, other: str, theirs: Property, nearness: float
) -> Computation:
    first, second = ours.cell.magnitude or 0.0, theirs.cell.magnitude or 0.0
    is_time = _is_time(ours) and _is_time(theirs)
    more, less = ("later than", "earlier than") if is_time else ("higher than", "lower than")
    how = "equal to" if first == second else more if first > second else less
    said = f"{subject} ({ours.cell.value}) is {how} {other} ({theirs.cell.value})"
    gap = abs(first - second)
    results = [gap]
    if gap and is_date(ours.cell.value):
        results.append(gap // 365.25)
        said += (
            f", by {number_text(gap)} days"
            if gap < 366
            else f", by {number_text(results[1])} years"
        )
    elif gap:
        said += f", by {number_text(gap)}"
        if not is_time and min(first, second) > 0:
            ratio = max(first, second) / min(first, second)
            results += [ratio, 100 * gap / second, 100 * first / second]
            said += f", a ratio of {ratio:.1f}"
            if "%" in claim.own or "percent" in claim.own:
                said += f", a change of {results[2]:.1f}%, a share of {results[3]:.1f}%"
    return Computation("comparison", said, said, (ours.item, theirs.item), tuple(results), nearness)


def _absences(claim: BoundClaim) -> Iterator[Computation]:
    """What is not in the evidence: a relation of a thing, or a link between two."""
    named = [m for m in claim.names if m.place != "question"][:2] or claim.names[:1]
    members = [member_of(claim, min(mention.nodes)) for mention in named]
    for member in members:
        if relations := sorted({p.name for p in member.properties if p.item.kind == "edge"}):
            said = f"{member.name} has no edges but {', '.join(relations)}"
            yield Computation(
                "absence", said, said, tuple(p.item for p in member.properties), (), 2.6
            )
    held = members[0].properties if len(members) == 2 else ()
    if held and not any(p.cell.node in named[1].nodes for p in held):
        kind = "edge" if members[0].properties[0].item.kind == "edge" else "row"
        said = f"no {kind} joins {members[0].name} and {members[1].name}"
        items = tuple(p.item for member in members for p in member.properties)
        yield Computation("absence", said, said, items, (0,), 2.7)


def _arithmetic(claim: BoundClaim, shown: Sequence[Item]) -> Iterator[Computation]:
    """Ways to get a number of the claim, which the evidence lacks, from one or two that it has."""
    given = [(n, item) for item in shown[:6] for n in quantities(item.text)][: 4 * _MOST_OPERANDS]
    asked = {n.value for n in quantities(claim.question)}
    for wanted in claim.numbers[:_MOST_NAMED]:
        if wanted.value in asked or any(wanted.equals(number.value) for number, _ in given):
            continue
        for number, item in given:
            yield from _conversions(wanted, number, item)
        operands: list[tuple[float, tuple[Item, ...]]]
        operands = [(n.value, (item,)) for n, item in given if item.sentence]
        del operands[_MOST_OPERANDS:]
        operands += [
            (n.value, ()) for n in (*claim.numbers, *quantities(claim.question)) if n is not wanted
        ]
        for (a, ours), (b, theirs) in permutations(operands[: 2 * _MOST_OPERANDS], 2):
            results = {"−": a - b, "÷": a / b if b else math.nan, "% of": a * b / 100}
            for sign, result in (results | ({"+": a + b, "×": a * b} if a <= b else {})).items():
                if (ours or theirs) and wanted.equals(result) and wanted.value > 2:
                    said = f"{number_text(a)} {sign} {number_text(b)} = {number_text(result)}"
                    yield Computation("arithmetic", said, said, (*ours, *theirs), (result,), 3)


def _conversions(wanted: Quantity, number: Quantity, item: Item) -> Iterator[Computation]:
    cell = next((c for c in item.cells if c.magnitude == number.value), None)
    units = [number.unit, *(cell.column.split()[-1:] if cell else ())]
    ways = (
        [(number_text(number.value), "about ", wanted.value)]
        if wanted.value % 10 == 0
        and abs(wanted.value - number.value) <= _ROUGHLY * wanted.value
        and not 1000 < number.value < 2100
        else []
    )
    ways += (
        [(number_text(number.value), "", 100 * number.value)]
        if wanted.unit in ("%", "percent")
        else []
    )
    for unit in units if wanted.unit and number.value else ():
        if unit and unit != wanted.unit and (value := converted(number.value, unit, wanted.unit)):
            ways.append((f"{number_text(number.value)} {unit}", "", value))
    for old, hedge, value in ways:
        if wanted.equals(value):
            said = f"{old} is {hedge}{number_text(value)} {'' if hedge else wanted.unit}".strip()
            yield Computation("conversion", said, said, (item,), (value,), 4)


def _is_time(held: Property) -> bool:
    value = held.cell.value
    return is_date(value) or (value.isdigit() and 1500 <= int(value) <= 2100)


def _items(members: Iterable[Member]) -> tuple[Item, ...]:
    return tuple(item for member in members for item in member.items)


def _listed(names: Sequence[str]) -> str:
    shown = [name[:40] for name in names[:_NAMES_LISTED]]
    return ", ".join([*shown, "…"] if len(names) > _NAMES_LISTED else shown)
