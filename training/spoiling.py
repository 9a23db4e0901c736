"""Making a fact of a world false, and labelling a claim by what the world holds."""

import re
from collections.abc import Callable, Iterator, Sequence

from training.cases import Case
from training.worlds import Atom, World, domains, fill

Maker = Callable[[World, bool], Case]
"""Makes a claim that is true, or one that is not. It raises IndexError if the world has none."""

TOPICS = [
    "Tell me about {s}.",
    "What do we know about {s}?",
    "Describe {s}.",
    "Summarise the data.",
]
_OTHER_WORDS = ["West", "New", "North", "Old", "Little", "II", "Junior", "Holdings", "B", "Plus"]


def judged(world: World, atoms: Sequence[Atom]) -> tuple[str, frozenset[int]]:
    """The label of a claim that asserts all these atoms, and the facts that it rests on."""
    found = [world.find(*atom) for atom in atoms]
    if all(found):
        return "T", world.facts([each[0] for each in found])
    for (relation, s, o), held in zip(atoms, found, strict=True):
        rivals = (world.find(relation, o, s), world.find(relation, s), world.find(relation, o=o))
        # Beside several values, one more is not denied: it is only not there.
        if (
            not held
            and (
                rival := next(
                    (r for r in rivals[: 3 if relation in world.relations else 2] if len(r) == 1),
                    None,
                )
            )
            and (rivals[0] or len(rivals[1]) < 2)
        ):
            return "F", world.facts(rival)
    return "N", frozenset()


def spoilt(world: World, atom: Atom) -> Atom:
    """An atom that is not in the world, and is much like this one."""
    chance, (relation, s, o) = world.chance, atom
    own = world.vocabularies[relation]
    options = [Atom(relation, other, o) for other in chance.sample(world.entities[own["s"]], 2)]
    if relation in world.relations:
        options += [
            Atom(relation, s, other) for other in chance.sample(world.entities[own["o"]], 2)
        ]
        options += [Atom(relation, o, s)] * (6 if own["s"] == own["o"] else 1)
        options += [Atom(relation, s, altered(world, o)), Atom(relation, altered(world, s), o)]
        linked = (a.o for a in world.atoms if a.s in (s, o) and a.relation in world.relations)
        options += [Atom(relation, s, other) for other in linked][:2]
        for at in world.relations:
            ends = [world.vocabularies[at][end] for end in "so"]
            options += [Atom(at, s, o)] * 5 * (ends == [own["s"], own["o"]])
            options += [Atom(at, o, s)] * 3 * (ends == [own["o"], own["s"]])
            options += [Atom(at, s, o)] * (
                ends[0] == own["s"] and ends[1] != own["o"] and chance.random() < 0.4
            )
    elif relation in world.measures:
        options += [
            Atom(relation, s, world.value(own)),
            Atom(relation, s, o[:-1] + str(chance.randint(1, 8))),
        ]
        options += [Atom(relation, s, a.o) for a in world.find(relation)][:2]
        options += [
            Atom(relation, s, a.o) for a in world.atoms if a.s == s and a.relation in world.measures
        ] * 2
    else:
        options += [Atom(relation, s, "false" if o == "true" else "true")] * 2
    return chance.choice(
        [a for a in options if not world.find(*a) and a.s != a.o and not _is_close(world, a)]
    )


def _is_close(world: World, atom: Atom) -> bool:
    """Whether a number is so near the true one that it may be that one rounded."""
    if atom.relation not in world.measures or "-" in atom.o[1:]:
        return False
    true = [float(a.o) for a in world.find(atom.relation, atom.s) if "-" not in a.o[1:]]
    return any(abs(value - float(atom.o)) < 0.51 and "." not in atom.o for value in true)


def altered(world: World, name: str) -> str:
    chance, parts = world.chance, name.split()
    other = chance.choice(chance.choice(list(chance.choice(domains())["types"].values()))["names"])
    options = [
        other,
        f"{chance.choice(_OTHER_WORDS[:5])} {name}",
        f"{name} {chance.choice(_OTHER_WORDS[5:])}",
    ]
    if len(parts) > 1:
        options += [
            " ".join([other.split()[0], *parts[1:]]),
            " ".join([*parts[:-1], other.split()[-1]]),
        ] * 2
    if re.search(r"\d", name):
        options += [re.sub(r"\d", lambda digit: str((int(digit[0]) + 1) % 10), name, count=1)] * 3
    return chance.choice(options)


def _short(world: World, text: str, atoms: Sequence[Atom]) -> str:
    """The text with a person called by the surname, now and then, where no one shares it."""
    everyone = " ".join(name for names in world.entities.values() for name in names).split()
    for name in {name for atom in atoms for name in atom[1:] if world.is_person(name)}:
        if everyone.count(name.split()[-1]) == 1 and world.chance.random() < 0.15:
            text = text.replace(name, name.split()[-1])
    return text


def case_of(world: World, question: str | None, text: str, atoms: Sequence[Atom]) -> Case:
    question = question or fill(
        world.chance.choice(TOPICS), s=world.chance.choice([*atoms, *world.atoms[:1]]).s
    )
    return Case(question, _short(world, text, atoms), world.evidence, *judged(world, atoms))


def maybe_spoilt(world: World, atoms: Sequence[Atom], is_true: bool) -> list[Atom]:
    at = -1 if is_true else world.chance.randrange(len(atoms))
    return [spoilt(world, atom) if n == at else atom for n, atom in enumerate(atoms)]


def edge(world: World) -> Atom:
    return world.chance.choice([atom for atom in world.atoms if atom.relation in world.relations])


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else names[0]


def question_on(world: World, relation: int, forward: bool, about: str) -> str:
    own = world.vocabularies[relation]
    templates = own["ask"] if relation in world.measures else own["ask_o" if forward else "ask_s"]
    return fill(world.chance.choice(templates), s=about, o=about)


def steps_from(world: World, name: str) -> Iterator[tuple[Atom, bool, str]]:
    for atom in (atom for atom in world.atoms if atom.relation not in world.flags):
        yield from [(atom, True, atom.o)] if atom.s == name else []
        yield from (
            [(atom, False, atom.s)] if atom.o == name and atom.relation in world.relations else []
        )
