"""True and false counts, sums, extremes, comparisons, complete lists and absences."""

from dataclasses import replace

from kg_explain.answers.quantities import number_text
from kg_explain.answers.splitting import in_context
from training.cases import Case
from training.spoiling import Maker, edge, listed
from training.worlds import Atom, World, fill

_NUMBERS = [
    *("no", "one", "two", "three", "four", "five", "six"),
    *("seven", "eight", "nine", "ten", "eleven", "twelve"),
]


def _case(
    world: World, question: str, text: str, is_true: bool, kind: str, atoms: list[Atom]
) -> Case:
    if world.form in ("prose", "described"):
        raise IndexError
    return Case(question, text, world.evidence, "T" if is_true else "F", world.facts(atoms), kind)


def _group(world: World) -> tuple[dict, str, dict[str, str], list[Atom], list[str]]:
    """One entity's edges of one relation: their vocabulary, side, slot, atoms and other ends."""
    relation, s, o = edge(world)
    own, side = (
        world.vocabularies[relation],
        world.chance.choice("ss" if world.form == "rows" else "os"),
    )
    if own.get("symmetric"):
        raise IndexError
    atoms = world.find(relation, s) if side == "o" else world.find(relation, o=o)
    return (
        own,
        side,
        {"s": s} if side == "o" else {"o": o},
        atoms,
        [getattr(a, side) for a in atoms],
    )


def _question(world: World, own: dict, side: str, slots: dict[str, str]) -> str:
    topic = f"Tell me about {next(iter(slots.values()))}."
    return fill(world.chance.choice([*own[f"ask_{side}"], topic]), **slots)


def _number(world: World, count: int, is_true: bool) -> str:
    count += (
        0
        if is_true
        else world.chance.choice([d for d in (-2, -1, -1, 1, 1, 2, 5) if count + d > 1])
    )
    return _NUMBERS[count] if count < len(_NUMBERS) and world.chance.random() < 0.5 else str(count)


def count(world: World, is_true: bool) -> Case:
    own, side, slots, atoms, names = _group(world)
    chance, number = world.chance, _number(world, len(atoms), is_true)
    text = fill(chance.choice(own[f"count_{side}"]), n=number, **slots)
    question = _question(world, own, side, slots)
    if chance.random() < 0.2:
        question = "How many? " + fill(chance.choice(own[f"count_{side}"]), n="how many", **slots)
        question = question[10:-1] + "?"
        text = in_context(question, number)
    elif chance.random() < 0.25:
        text = text[:-1] + chance.choice(
            [":", " in total.", " in the graph.", f": {listed(names)}."]
        )
    if is_true and len(atoms) < 2 and chance.random() < 0.7:
        raise IndexError
    return _case(world, question, text, is_true, "count", atoms)


def part_count(world: World, is_true: bool) -> Case:
    """How many of a group have some property: some of them, all, or both."""
    own, side, slots, atoms, names = _group(world)
    chance = world.chance
    shared = chance.choice(
        [
            a
            for a in world.atoms
            if a.s in names[:1] and names[1] and a.relation in world.relations and a not in atoms
        ]
    )
    having = [
        a for a in world.atoms if (a.relation, a.o) == (shared.relation, shared.o) and a.s in names
    ]
    other = world.vocabularies[shared.relation]
    said = chance.choice([t for t in other["says"] if t.startswith("{s} ")])
    noun = world.domain["types"][own[side]]["noun"][1]
    whole = chance.choice([f"the {noun}", "them", f"the {len(names)}", f"these {noun}"])
    if chance.random() < 0.5 and (len(having) == len(names)) == is_true:
        subject = chance.choice(
            [
                f"Each of {whole}",
                f"Every one of {whole}",
                f"All of {whole}",
                *["Both"] * (len(names) == 2),
            ]
        )
    else:
        subject = f"{_number(world, len(having), is_true).capitalize()} of {whole}"
    members = [atom for atom in atoms if getattr(atom, side) in {a.s for a in having}]
    question = fill(chance.choice(own[f"ask_{side}"]), **slots)
    return _case(
        world, question, fill(said, s=subject, o=shared.o), is_true, "count", [*members, *having]
    )


def complete(world: World, is_true: bool) -> Case:
    """A list that is called complete, or a name that is called the only one."""
    own, side, slots, atoms, names = _group(world)
    names = world.chance.sample(names, len(names) - (not is_true))
    text = fill(own[f"all_{side}"], **slots, **{side: listed(names)})
    if len(names) == 1 or world.chance.random() < 0.3:
        only = world.chance.choice(["only {}", "{} alone", "just {} and no other"]).format(
            listed(names)
        )
        text = fill(world.chance.choice(own["says"]), **slots, **{side: only})
    return _case(world, _question(world, own, side, slots), text, is_true, "count", atoms)


def absent(world: World, is_true: bool) -> Case:
    chance, relation = world.chance, edge(world).relation
    own, side = world.vocabularies[relation], chance.choice("os")
    slot = "s" if side == "o" else "o"
    name = chance.choice(
        [n for n in world.entities[own[slot]] if is_true != bool(world.find(relation, **{slot: n}))]
    )
    text, question = (
        fill(own[f"none_{side}"], **{slot: name}),
        _question(world, own, side, {slot: name}),
    )
    if not is_true:
        case = _case(world, question, text, False, "absence", world.find(relation, **{slot: name}))
        return replace(case, computed=None)
    around = [atom for atom in world.atoms if name in atom[1:]]
    return _case(world, question, text, bool(around[0]), "absence", around)


def unlinked(world: World, is_true: bool) -> Case:
    chance, (relation, s, o) = world.chance, edge(world)
    own = world.vocabularies[relation]
    if is_true:
        o = chance.choice(
            [
                a.o
                for a in world.find(relation)
                if a.o != s and not any({s, a.o} == {*b[1:]} for b in world.atoms)
            ]
        )
    said = world.sentence(Atom(relation, s, o))
    text = chance.choice(
        [
            f"There is no record that {said}",
            f"The graph does not show that {said}",
            f"No link between {s} and {o} is recorded.",
            fill(chance.choice(own["denies"]), s=s, o=o),
        ]
    )
    if not is_true:
        return replace(
            _case(world, f"Tell me about {s}.", text, False, "", [Atom(relation, s, o)]),
            computed=None,
        )
    return _case(
        world,
        f"Tell me about {s}.",
        text,
        True,
        "absence",
        [a for a in world.atoms if {s, o} & {*a[1:]}],
    )


def _measured(world: World) -> tuple[dict, str, list[Atom], list[Atom]]:
    """A measure, a question that sets its scope, its atoms in rising order, and the scope's."""
    scope: list[Atom] = []
    question, names = "Compare them.", None
    if world.chance.random() < 0.6:
        own, side, slots, scope, names = _group(world)
        question = fill(world.chance.choice(own[f"ask_{side}"]), **slots)
    measure = world.chance.choice(
        [at for at in world.measures if any(names is None or a.s in names for a in world.find(at))]
    )
    atoms = sorted((a for a in world.find(measure) if names is None or a.s in names), key=_size)
    if len({atom.o for atom in atoms}) < max(len(atoms), 2) or len(atoms) < len(scope):
        raise IndexError
    return world.vocabularies[measure], question, atoms, scope


def _size(atom: Atom) -> float:
    return float(atom.o[0] + atom.o[1:].replace("-", ""))


def extreme(world: World, is_true: bool) -> Case:
    own, question, atoms, scope = _measured(world)
    end = world.chance.choice(["highest", "lowest"])
    atoms = atoms[::-1] if end == "highest" else atoms
    said = atoms[0] if is_true else world.chance.choice(atoms[1:])
    text = fill(world.chance.choice(own[end]), s=said.s)
    if world.chance.random() < 0.3:
        text = f"{text[:-1]} ({fill(own.get('cell') or '{v}', v=world.worded(said.o))})."
    return _case(world, question, text, is_true, "extreme", [*atoms, *scope])


def total(world: World, is_true: bool) -> Case:
    own, question, atoms, scope = _measured(world)
    values = [_size(atom) for atom in atoms if own["total"] and own["kind"] == "number"]
    wrong = [sum(values) - values[0], sum(values) + values[0], round(sum(values) * 1.2) + 1]
    value = (
        sum(values)
        if is_true
        else world.chance.choice([v for v in wrong if abs(v - sum(values)) > 0.6])
    )
    text = fill(own["total"], v=world.worded(number_text(value).replace(",", "")))
    if world.chance.random() < 0.25:
        mean = sum(values) / len(values) * (1 if is_true else world.chance.choice([0.8, 1.15]))
        column = world.chance.choice(own["column"]).lower()
        text = f"The average {column} is {number_text(round(mean, 2))}."
    return _case(world, question, text, is_true, "sum", [*atoms, *scope])


def comparison(world: World, is_true: bool) -> Case:
    own, question, atoms, _ = _measured(world)
    chance, way = world.chance, world.chance.choice(["more", "less"])
    pair = sorted(chance.sample(atoms, 2), key=_size, reverse=(way == "more") == is_true)
    text = fill(chance.choice(own[way]), s=pair[0].s, o=pair[1].s)
    if own["kind"] != "date" and is_true and chance.random() < 0.4:
        is_true = chance.random() < 0.5
        low, high = sorted(map(_size, pair))
        gap = (high - low) * (1 if is_true else chance.choice([0.5, 2])) + (not is_true) * 3
        details = [f", by {number_text(gap)}."]
        if (
            low > 0
            and own["kind"] == "number"
            and (high / low > 2.1) == is_true
            and abs(high / low - 2) > 0.1
        ):
            details.append(", by more than a factor of two.")
        text = text[:-1] + chance.choice(details)
    elif chance.random() < 0.25 and text.startswith(pair[0].s):
        names = chance.sample([atom.s for atom in pair], 2)
        question = (
            fill(chance.choice(own[way]), s="Which", o="the other")[:-1]
            + f", {names[0]} or {names[1]}?"
        )
        text = in_context(question, pair[0].s)
    return _case(world, question, text, is_true, "comparison", pair)


def threshold(world: World, is_true: bool) -> Case:
    own, question, atoms, scope = _measured(world)
    chance, way = world.chance, world.chance.choice(["over", "under"])
    atom = chance.choice([atom for atom in atoms if own["kind"] != "date"])
    step = (
        chance.randint(1, 12)
        if own["kind"] == "year"
        else max(1, round(abs(_size(atom)) * chance.uniform(0.08, 0.4)))
    )
    limit = round(_size(atom)) + (-step if (way == "over") == is_true else step)
    if chance.random() < 0.6:
        return _case(
            world, question, fill(own[way], s=atom.s, v=limit), is_true, "threshold", [atom]
        )
    having = [a for a in atoms if (_size(a) > limit if way == "over" else _size(a) < limit)]
    subject = f"{_number(world, len(having), is_true and bool(having[0])).capitalize()} of them"
    members = [a for a in scope if {*a[1:]} & {h.s for h in having}]
    return _case(
        world, question, fill(own[way], s=subject, v=limit), is_true, "count", [*having, *members]
    )


MAKERS: dict[Maker, int] = {
    count: 8,
    part_count: 10,
    complete: 5,
    absent: 4,
    unlinked: 2,
    extreme: 8,
    total: 7,
    comparison: 7,
    threshold: 5,
}
