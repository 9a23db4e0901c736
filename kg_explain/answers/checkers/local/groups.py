"""The sets of edges or rows that a claim may count, sum or rank."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from operator import ge, gt, le, lt
from typing import NamedTuple

from graph_store.facts import NO_RELATION
from kg_explain.answers.checkers.local.mentions import BoundClaim, Mention
from kg_explain.answers.evidence import Cell, Item
from kg_explain.answers.quantities import is_date, number_text
from kg_explain.answers.text import roots

_MOST_ANCHORS, _MOST_NUMBERS, _FEW_MEASURES = 5, 3, 4
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "over": gt,
    "at least": ge,
    "under": lt,
    "at most": le,
}


class Property(NamedTuple):
    """A value of a member, and the item that gives it. An edge that points at it is `inverse`."""

    cell: Cell
    item: Item
    inverse: bool = False

    @property
    def name(self) -> str:
        return f"incoming {self.cell.column}" if self.inverse else self.cell.column


class Member(NamedTuple):
    """An entity or a row of a group, with the items that make it one."""

    name: str
    items: tuple[Item, ...]
    properties: Sequence[Property]


@dataclass(frozen=True)
class Group:
    """`line` names it for the model, and `noun` for the user, as in "ACTED_IN edges from Ann"."""

    line: str
    noun: str
    members: Sequence[Member]
    mentions: frozenset[Mention] = frozenset()
    """Those of the claim that were used to pick it."""
    whole: "Group | None" = None
    """The group of which it is a part."""
    is_by_number: bool = False

    @cached_property
    def properties(self) -> dict[str, list[tuple[Member, Property]]]:
        found = defaultdict(list)
        for member in self.members:
            for held in member.properties:
                found[held.name].append((member, held))
        return found

    @cached_property
    def measures(self) -> dict[str, list[tuple[Member, Property]]]:
        """The properties whose values are all numbers, or all dates."""
        return {
            name: held
            for name, held in self.properties.items()
            if all(p.cell.magnitude is not None for _, p in held)
        }

    def part(self, how: str, keep: Callable[[Property], bool], mention: Mention | None) -> "Group":
        """The members that have such a property."""
        members = [
            member._replace(items=(*member.items, *(p.item for p in found[:1])))
            for member in self.members
            if (found := [p for p in member.properties if keep(p)])
        ]
        joint = "and" if self.whole else "with"
        mentions = self.mentions | ({mention} if mention else set())
        names = (f"{name} {joint} {how}" for name in (self.line, self.noun))
        return Group(next(names), next(names), members, mentions, self, mention is None)


def groups_of(claim: BoundClaim) -> Iterator[Group]:
    """The groups at the things that the claim names, and their parts."""
    for whole in (*_edge_groups(claim), *_relation_groups(claim), *_tables(claim)):
        parts = list(_named_parts(claim, whole))
        for group in (whole, *parts):
            yield group
            yield from _numeric_parts(claim, group)
        for part in parts:
            yield from (inner for inner in _named_parts(claim, part) if inner.members)


def member_of(claim: BoundClaim, node: str, items: tuple[Item, ...] = ()) -> Member:
    """An entity, with all that its edges and rows say of it."""
    properties = []
    for item in claim.evidence.touching[node]:
        if item.kind == "row":
            properties += [Property(cell, item) for cell in item.cells if cell.node != node]
        elif item not in items and item.cells[0].node == node:
            properties.append(Property(item.cells[1], item))
        elif item not in items:
            properties.append(Property(item.cells[0]._replace(column=item.relation), item, True))
    return Member(claim.evidence.labels[node], items, properties)


def _edge_groups(claim: BoundClaim) -> Iterator[Group]:
    for mention in claim.names[:_MOST_ANCHORS]:
        for node in sorted(mention.nodes):
            anchor = member_of(claim, node)
            by_relation = Group("", "", [anchor]).properties
            for held in by_relation.values():
                edges = {p.cell.node: p for _, p in held if p.item.kind == "edge"}
                first = next(iter(edges.values()), None)
                if first is None or first.item.relation == NO_RELATION:
                    continue
                members = [
                    member_of(claim, end, (p.item,))
                    if p.cell.magnitude is None
                    else Member(p.cell.value, (p.item,), [p])
                    for end, p in edges.items()
                ]
                relation, label = (
                    first.item.relation,
                    claim.evidence.facts[first.item.fact].predicate,
                )
                line = (
                    f"? – {relation}: {anchor.name}"
                    if first.inverse
                    else f"{anchor.name} – {relation}: ?"
                )
                noun = f"{label} edges {'to' if first.inverse else 'from'} {anchor.name}"
                yield Group(line, noun, members, frozenset([mention]))


def _relation_groups(claim: BoundClaim) -> Iterator[Group]:
    """All that have a relation, where the claim speaks of it or names something that has it."""
    edges: dict[str, list[Item]] = defaultdict(list)
    for item in claim.evidence.items:
        if item.kind == "edge" and item.relation != NO_RELATION:
            edges[item.relation].append(item)
    for relation, found in sorted(edges.items()):
        is_measure = all(edge.cells[1].magnitude is not None for edge in found)
        is_named = any(edge.cells[0].node in claim.nodes for edge in found)
        if len(found) > 1 and (roots(relation) & claim.roots or (is_measure and is_named)):
            subjects = {edge.cells[0].node: edge for edge in found}
            members = [member_of(claim, n)._replace(items=(e,)) for n, e in subjects.items()]
            label = claim.evidence.facts[found[0].fact].predicate
            yield Group(f"all that have {relation}", f"entities with {label}", members)


def _tables(claim: BoundClaim) -> Iterator[Group]:
    for rows in claim.evidence.tables:
        columns: dict[str, set[str]] = defaultdict(set)
        for cell in (cell for row in rows for cell in row.cells):
            columns[cell.column].add(cell.value)
        # A row goes by its column of names that best tells it from the others.
        order = [c.column for c in rows[0].cells if c.magnitude is None] or list(columns)
        naming = max(order, key=lambda column: len(columns[column]))
        members = [
            Member(
                next((cell.value for cell in row.cells if cell.column == naming), ""),
                (row,),
                [Property(cell, row) for cell in row.cells],
            )
            for row in rows
        ]
        yield Group(f"rows of {naming}" if naming else "rows", "rows", members)


def _named_parts(claim: BoundClaim, group: Group) -> Iterator[Group]:
    if len(group.members) < 2:
        return
    for mention in claim.mentions[: 2 * _MOST_ANCHORS]:
        for name, held in group.properties.items():
            found = next((p for _, p in held if p.cell.node in mention.nodes), None)
            if found is None or (mention.is_value and _is_coincidence(claim, group, name)):
                continue
            how = f"{name} {found.cell.value}"
            # Two conditions are taken in one order only.
            if group.whole is None or how > group.line.rpartition(" with ")[2]:
                part = group.part(how, partial(_is_like, found), mention)
                # What every member has, such as a table's title, picks nothing out.
                if mention.place == "own" or len(part.members) < len(group.members):
                    yield part


def _is_coincidence(claim: BoundClaim, group: Group, column: str) -> bool:
    """Among many columns of numbers, some column has any small number by chance."""
    is_second_number = any(mention.is_value for mention in group.mentions)
    is_unnamed = roots(column).isdisjoint(claim.roots)
    return len(group.measures) > _FEW_MEASURES and (is_second_number or is_unnamed)


def _is_like(wanted: Property, held: Property) -> bool:
    return (held.name, held.cell.node) == (wanted.name, wanted.cell.node)


def _passes(name: str, test: Callable[[float, float], bool], limit: float, held: Property) -> bool:
    return held.name == name and test(comparable(held.cell), limit)


def _numeric_parts(claim: BoundClaim, group: Group) -> Iterator[Group]:
    """The members whose value is over or under a number of the claim."""
    if len(group.members) < 2 or (group.whole and len(group.mentions) > 1):
        return
    for name, held in group.measures.items():
        values = sorted(comparable(p.cell) for _, p in held)
        if not roots(name) & claim.roots and len(group.measures) > 2:
            continue
        for number in claim.numbers[:_MOST_NUMBERS]:
            low, high = values[0], values[-1]
            if (
                len(held) < 2
                or number.in_words
                or not low - abs(low) / 2 <= number.value <= high * 2
            ):
                continue
            is_on_it = number.value in values
            for words, test in _COMPARISONS.items():
                if is_on_it or words in ("over", "under"):
                    how = f"{name} {words} {number_text(number.value)}"
                    yield group.part(how, partial(_passes, name, test, number.value), None)


def comparable(cell: Cell) -> float:
    """A value as a claim's bare number would give it: a date by its year."""
    value = cell.magnitude or 0.0
    return float(date.fromordinal(int(value)).year) if value > 0 and is_date(cell.value) else value
