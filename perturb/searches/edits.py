"""Edits that rewrite facts rather than remove them. Each gives a context that the game can run."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from graph_store.facts import Entity, Fact, make_fact
from graph_store.phrasing import phrase
from perturb.games.game import Context, Game
from perturb.vocabulary import EditKind

MASKED_NODE = "[hidden entity]"
MASKED_RELATION = "[hidden relation]"


@dataclass(frozen=True)
class Edit:
    """New facts in the place of old ones, by index; None drops one. `added` go at the end."""

    kind: EditKind
    description: str
    replaced: Mapping[int, Fact | None]
    added: tuple[Fact, ...] = ()
    stand_in: str | None = None
    """The name that a swap or a renaming put in."""

    def context(self, game: Game) -> Context:
        """The edited evidence, as indices into the game's facts."""
        kept: list[int] = []
        for index in game.full:
            if index not in self.replaced:
                kept.append(index)
            elif (fact := self.replaced[index]) is not None:
                kept.append(game.add(fact))
        return (*kept, *map(game.add, self.added))


def mask_node(facts: Sequence[Fact], node: Entity) -> Edit:
    """Hide a name wherever it stands, and keep its edges."""
    renamed = renamed_in(facts, node, Entity(node.id, MASKED_NODE))
    return Edit("mask_node", f"Hide the name {node.label}", renamed)


def rename(facts: Sequence[Fact], node: Entity, alias: str) -> Edit:
    """Call an entity by another of its names."""
    renamed = renamed_in(facts, node, Entity(node.id, alias))
    return Edit("rename", f"Call {node.label} by the name {alias}", renamed, stand_in=alias)


def swap(facts: Sequence[Fact], node: Entity, other: Entity, only: int | None = None) -> Edit:
    """Put another entity in this one's place: in `only`, or else wherever it could be seen."""
    swapped = {i: f for i, f in renamed_in(facts, node, other).items() if only in (None, i)}
    return Edit("swap", f"Swap {node.label} for {other.label}", swapped, stand_in=other.label)


def mask_relation(facts: Sequence[Fact], chosen: Collection[int], label: str) -> Edit:
    """Say only that the ends of these facts are related."""
    masked = {
        i: _reworded(
            fact, replace(fact, predicate=MASKED_RELATION), {fact.predicate: MASKED_RELATION}
        )
        for i in chosen
        if (fact := facts[i]).is_edge
    }
    return Edit("mask_relation", f"Hide the relation in {label}", masked)


def reverse(facts: Sequence[Fact], chosen: Collection[int], label: str) -> Edit:
    """Turn these edges round."""
    turned = {}
    for index in chosen:
        fact = facts[index]
        if fact.kind == "relation" and fact.subject_id != fact.object_id:
            edited = replace(fact, subject=fact.object, subject_id=fact.object_id)
            edited = replace(edited, object=fact.subject, object_id=fact.subject_id)
            names = {fact.subject: fact.object, fact.object: fact.subject}
            turned[index] = _reworded(fact, edited, names)
    return Edit("reverse", f"Reverse {label}", turned)


def add(fact: Fact) -> Edit:
    """Put one more fact at the end of the evidence."""
    return Edit("add", f"Add “{fact.text}”", {}, (fact,))


def renamed_in(facts: Sequence[Fact], old: Entity, new: Entity) -> dict[int, Fact]:
    """The facts that change when `new` takes the place of `old`, by index."""
    rewritten = ((index, _renamed(fact, old, new)) for index, fact in enumerate(facts))
    return {index: fact for index, fact in rewritten if fact is not None}


def _renamed(fact: Fact, old: Entity, new: Entity) -> Fact | None:
    edited, names = fact, {old.label: new.label}
    if fact.kind != "passage" and fact.subject_id == old.id:
        edited = replace(edited, subject=new.label, subject_id=new.id)
    if fact.kind in ("passage", "description"):
        # Free text has no ids, so there the name itself is looked for.
        mentions = tuple(new if entity.id == old.id else entity for entity in fact.mentions)
        edited = replace(
            edited, object=_respelt(fact.object, names) or fact.object, mentions=mentions
        )
        text = _respelt(fact.text, names)
        return None if text is None else _restated(edited, text)
    if fact.object_id == old.id:
        edited = replace(edited, object=new.label, object_id=new.id)
    return None if edited == fact else _reworded(fact, edited, names)


def _reworded(fact: Fact, edited: Fact, names: Mapping[str, str]) -> Fact:
    """Keep a fact's own words where they hold the names; otherwise write the triple out anew."""
    own_words = fact.text != phrase(fact.subject, fact.predicate, fact.object)
    # The fact's other parts stay whole, even where they contain one of the names.
    whole = (fact.subject, fact.predicate, fact.object)
    return _restated(edited, _respelt(fact.text, names, whole) if own_words else None)


def _respelt(text: str, names: Mapping[str, str], spared: Collection[str] = ()) -> str | None:
    """The text with each name replaced, all at once; None unless it holds them all."""
    sought = sorted({*names, *spared}, key=lambda name: (-len(name), name not in names, name))
    words = {name: parts for name in sought if (parts := name.replace("_", " ").split())}
    groups = "|".join("(" + r"[\s_]+".join(map(re.escape, parts)) + ")" for parts in words.values())
    met: set[str] = set()

    def new_name(match: re.Match[str]) -> str:
        name = list(words)[(match.lastindex or 1) - 1]
        met.add(name)
        return names[name].replace("_", " ") if name in names else match[0]

    respelt = re.sub(rf"(?<!\w)(?:{groups})(?!\w)", new_name, text, flags=re.I) if words else text
    return respelt if met >= names.keys() else None


def _restated(fact: Fact, text: str | None = None) -> Fact:
    """An edited fact has an id of its own, and no source or score, since no source says it."""
    made = make_fact(
        fact.subject,
        fact.predicate,
        fact.object,
        subject_id=fact.subject_id,
        predicate_id=fact.predicate_id,
        object_id=fact.object_id,
        text=phrase(fact.subject, fact.predicate, fact.object) if text is None else text,
        kind=fact.kind,
    )
    return replace(made, mentions=fact.mentions)
