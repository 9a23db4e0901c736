"""True and false claims on a world's facts: sentences, bare answers, chains, tables and lists."""

import json
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from kg_explain.answers.splitting import as_evidence, in_context
from kg_explain.traces.items import facts_of
from training.cases import Case
from training.worlds import Atom, World, domains, fill

Maker = Callable[[World, bool], Case]
"""Makes a claim that is true, or one that is not. It raises IndexError if the world has none."""

_OPENERS = ["Additionally, ", "According to the graph, ", "Based on the data, ", "Note that "]
_TOPICS = [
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


def _case(world: World, question: str | None, text: str, atoms: Sequence[Atom]) -> Case:
    question = question or fill(
        world.chance.choice(_TOPICS), s=world.chance.choice([*atoms, *world.atoms[:1]]).s
    )
    return Case(question, _short(world, text, atoms), world.evidence, *judged(world, atoms))


def _maybe_spoilt(world: World, atoms: Sequence[Atom], is_true: bool) -> list[Atom]:
    at = -1 if is_true else world.chance.randrange(len(atoms))
    return [spoilt(world, atom) if n == at else atom for n, atom in enumerate(atoms)]


def edge(world: World) -> Atom:
    return world.chance.choice([atom for atom in world.atoms if atom.relation in world.relations])


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else names[0]


def sentence(world: World, is_true: bool) -> Case:
    atoms = _maybe_spoilt(world, [world.chance.choice(world.atoms)], is_true)
    opener = world.chance.choice(_OPENERS) if world.chance.random() < 0.1 else ""
    return _case(world, None, opener + world.sentence(atoms[0]), atoms)


def twisted(world: World, is_true: bool) -> Case:
    """A true sentence denied, given a detail that is not there, or turned into a near one."""
    atom, chance = edge(world), world.chance
    own, text = world.vocabularies[atom.relation], world.sentence(atom)
    case = _case(world, None, text, [atom])
    if is_true:
        return case
    way = chance.choice(["denies", "near", "detail"])
    if way == "detail":
        absent = [
            Atom(at, atom.s, world.value(world.vocabularies[at]))
            for at in world.measures
            if world.vocabularies[at]["s"] == own["s"] and not world.find(at, atom.s)
        ]
        more = [f", and {world.sentence(other)}" for other in absent]
        more += [f" since {chance.randint(1950, 2020)}.", f", a partner of {altered(world, 'X')}."]
        return replace(
            case, statement=text[:-1] + chance.choice(more), label="N", facts=frozenset()
        )
    text = fill(chance.choice(own[way]), s=atom.s, o=atom.o)
    return replace(
        case,
        statement=text,
        label="F" if way == "denies" else "N",
        facts=case.facts if way == "denies" else frozenset(),
    )


def several(world: World, is_true: bool) -> Case:
    """Two to four facts of one subject, or of linked ones, in one sentence."""
    first, chance = edge(world), world.chance
    near = [a for a in world.atoms if a != first and a.s in (first.s, first.o)]
    atoms = _maybe_spoilt(
        world, [first, *chance.sample(near, min(len(near), chance.randint(1, 3)))], is_true
    )
    text = world.sentence(atoms[0])[:-1]
    for atom in atoms[1:]:
        said = world.sentence(atom)[:-1]
        if said.startswith(f"{atom.s} ") and text.endswith(atom.s):
            text += f", {'who' if world.is_person(atom.s) else 'which'}{said[len(atom.s) :]}"
        elif said.startswith(f"{atom.s} ") and text.startswith(f"{atom.s} ") and atom is atoms[1]:
            text += f" and{said[len(atom.s) :]}"
        else:
            text += chance.choice([", and ", "; ", ", while "]) + said
    return _case(world, None, f"{text}.", atoms)


def many_objects(world: World, is_true: bool) -> Case:
    relation, s, _ = edge(world)
    atoms = world.find(relation, s)
    atoms = [Atom(relation, s, a.o if a.s == s else a.s) for a in [atoms[1], atoms[0], *atoms[2:]]]
    if not is_true:
        atoms[world.chance.randrange(len(atoms))] = Atom(relation, s, spoilt(world, atoms[0]).o)
    own = world.vocabularies[relation]
    template = world.chance.choice(
        [t for t in own["says"] if t.startswith("{s} ") and t.endswith("{o}.")]
    )
    return _case(
        world, None, fill(template, s=s, o=listed([*dict.fromkeys(a.o for a in atoms)])), atoms
    )


def _asked(world: World, relation: int, forward: bool, about: str) -> str:
    own = world.vocabularies[relation]
    templates = own["ask"] if relation in world.measures else own["ask_o" if forward else "ask_s"]
    return fill(world.chance.choice(templates), s=about, o=about)


def _steps(world: World, name: str) -> Iterator[tuple[Atom, bool, str]]:
    for atom in (atom for atom in world.atoms if atom.relation not in world.flags):
        yield from [(atom, True, atom.o)] if atom.s == name else []
        yield from (
            [(atom, False, atom.s)] if atom.o == name and atom.relation in world.relations else []
        )


def chain(world: World, is_true: bool) -> Case:
    """A question of one to four hops, with a bare answer or a chatty reply."""
    chance, hops = world.chance, world.chance.choices([1, 2, 3, 4], [8, 8, 3, 1])[0]
    names, path = [chance.choice(edge(world)[1:])], list[tuple[Atom, bool, str]]()
    for left in reversed(range(hops)):
        path.append(
            chance.choice(
                [
                    s
                    for s in _steps(world, names[-1])
                    if s[2] not in names and (not left or s[0].relation in world.relations)
                ]
            )
        )
        names.append(path[-1][2])
    route = [(atom.relation, forward) for atom, forward, _ in path]
    evidence, answer, way = (
        world.evidence,
        names[-1],
        "true" if is_true else chance.choice(["end", "end", "route", "route", "gap"]),
    )
    if way == "route":
        at = chance.randrange(hops)
        is_symmetric = world.vocabularies[route[at][0]].get("symmetric")
        others = [
            (a.relation, f) for a, f, _ in _steps(world, names[at]) if a.relation in world.relations
        ]
        turned = (
            [(route[at][0], not route[at][1])]
            * 3
            * (route[at][0] in world.relations and not is_symmetric)
        )
        wrong = spoilt(world, path[at][0])
        route[at] = chance.choice([*others, *turned, *[(wrong.relation, route[at][1])] * 4])
    elif way == "end":
        wrong = spoilt(world, path[-1][0])
        answer = chance.choice(
            [
                wrong.o if route[-1][1] else wrong.s,
                *names[1:-1],
                *(s[2] for s in _steps(world, names[-2])),
            ]
        )
    reached = {names[0]}
    for relation, forward in route:
        found = [
            a
            for n in reached
            for a in (world.find(relation, n) if forward else world.find(relation, o=n))
        ]
        is_symmetric = world.vocabularies[relation].get("symmetric")
        reached = {
            end for a in found for end in (a[1:] if is_symmetric else [a.o if forward else a.s])
        }
    if (answer in reached) != (way in ("true", "gap")) or (way == "gap" and world.form != "edges"):
        raise IndexError
    about = names[0]
    for relation, forward in route[:-1]:
        about = fill(
            chance.choice(world.vocabularies[relation]["o_is" if forward else "s_is"]),
            s=about,
            o=about,
        )
    question, facts = _asked(world, *route[-1], about), world.facts([step[0] for step in path])
    label = "T" if is_true else "N"
    if way == "gap":
        gone = chance.choice(sorted(facts))
        evidence = tuple(evidence[at] for at in sorted(facts - {gone}))
    elif not is_true and hops == 1:
        label, facts = judged(
            world, [Atom(route[0][0], *(names[0], answer)[:: 1 if route[0][1] else -1])]
        )
    question = question.lower().rstrip("?") if chance.random() < 0.15 else question
    case = Case(
        question,
        in_context(question, world.worded(answer)),
        evidence,
        label,
        facts if label != "N" else frozenset(),
    )
    if chance.random() < 0.55:
        return case
    replies = [world.worded(answer)] * 3
    if route[-1][0] == path[-1][0].relation and route[-1][1] == path[-1][1]:
        last = Atom(route[-1][0], *(names[-2], answer)[:: 1 if route[-1][1] else -1])
        aside = world.sentence(
            spoilt(world, chance.choice([a for a in world.atoms if a.relation != last.relation]))
        )
        replies += [world.sentence(last), f"{world.sentence(last)} {aside}"] * (last.s != last.o)
    return replace(case, statement=chance.choice(replies), is_reply=True)


def yes_or_no(world: World, is_true: bool) -> Case:
    is_yes = world.chance.random() < 0.5
    atom = edge(world) if is_yes == is_true else spoilt(world, edge(world))
    label, facts = judged(world, [atom])
    question = fill(world.vocabularies[atom.relation]["ask_yes"], s=atom.s, o=atom.o)
    if not is_yes:
        label = {"T": "F", "F": "T", "N": "N"}[label]
    said = world.chance.choice(
        ["Yes", "Yes.", f"Yes, {world.sentence(atom)}", "True"]
        if is_yes
        else ["No", "No.", "False."]
    )
    is_reply = world.chance.random() < 0.3
    return Case(
        question,
        said if is_reply else in_context(question, said),
        world.evidence,
        label,
        facts,
        is_reply=is_reply,
    )


def _cell(world: World, atom: Atom, name: str) -> tuple[str, str]:
    own = world.vocabularies[atom.relation]
    if atom.relation in world.measures:
        return world.chance.choice(own["column"]), fill(
            own.get("cell") or "{v}", v=world.worded(atom.o)
        )
    return world.chance.choice(
        own["o_column" if atom.s == name else "s_column"]
    ), atom.o if atom.s == name else atom.s


def table_row(world: World, is_true: bool) -> Case:
    """A row of a table, a labelled list item, or a name with its details in brackets."""
    chance, name = world.chance, world.chance.choice(edge(world)[1:])
    steps = list({(a.relation, f): (a, name) for a, f, _ in _steps(world, name)}.values())
    cells = chance.sample(steps, min(len(steps), chance.randint(1, 4)))
    second = [
        (a, end)
        for atom, _ in cells[:1]
        for end in atom[1:]
        if end != name
        for a, f, _ in _steps(world, end)
        if f and a.relation not in {s[0].relation for s in steps}
    ]
    cells += chance.sample(second, min(len(second), chance.random() < 0.3))
    if not is_true:
        at = chance.randrange(len(cells))
        wrong = next(
            (w for w in (spoilt(world, cells[at][0]) for _ in range(9)) if cells[at][1] in w[1:]),
            None,
        )
        cells[at] = ([wrong] if wrong else [])[0], cells[at][1]
    shown = [_cell(world, atom, owner) for atom, owner in cells]
    kind = next(k for k, names in world.entities.items() if name in names)
    first = chance.choice(["Name", world.domain["types"][kind]["noun"][0].capitalize()])
    forms = ["; ".join(f"{c}: {v}" for c, v in [(first, name), *shown])] * 3
    forms.append(f"{name} ({', '.join(f'{c.lower()} {v}' for c, v in shown)})")
    forms.append(
        in_context(
            chance.choice([f"{name}:", f"Tell me about {name}."]),
            "; ".join(f"{c}: {v}" for c, v in shown),
        )
    )
    return _case(
        world,
        f"Tell me about {name}." if chance.random() < 0.4 else None,
        chance.choice(forms),
        [a for a, _ in cells],
    )


def list_item(world: World, is_true: bool) -> Case:
    (atom,) = _maybe_spoilt(world, [edge(world)], is_true)
    own, forward, chance = (
        world.vocabularies[atom.relation],
        world.chance.random() < 0.5,
        world.chance,
    )
    name, slot = (atom.o, "{o}") if forward else (atom.s, "{s}")
    noun = world.domain["types"][own["o" if forward else "s"]]["noun"][1]
    leads = [
        own["all_o" if forward else "all_s"].replace(f" {slot}.", ":"),
        *(t.replace("{n} ", "")[:-1] + ":" for t in own["count_o" if forward else "count_s"]),
    ]
    leads += [
        t.replace(f"{slot}.", f"the following {noun}:")
        for t in own["says"]
        if t.endswith(f"{slot}.")
    ]
    question = _asked(world, atom.relation, forward, atom.s if forward else atom.o)
    details = [a for a in world.atoms if a.s == name and a.relation in world.measures][
        : chance.random() < 0.3
    ]
    details = _maybe_spoilt(world, details, chance.random() < 0.7) if details else []
    item = name + "".join(f" ({_cell(world, a, name)[1]})" for a in details if a.s == name)
    lead = fill(chance.choice([t for t in leads if slot not in t]), s=atom.s, o=atom.o)
    return _case(
        world, question, in_context(lead, item), [atom, *(a for a in details if a.s == name)]
    )


def query_result(world: World, is_true: bool) -> Case:
    """Rows that leave out whom they speak of, since their query or the question says it."""
    chance, atom = (
        world.chance,
        world.chance.choice([a for a in world.atoms if a.relation not in world.flags]),
    )
    own, forward = (
        world.vocabularies[atom.relation],
        atom.relation in world.measures or chance.random() < 0.5,
    )
    anchor, value = atom[1:][:: 1 if forward else -1]
    question, key = (
        _asked(world, atom.relation, forward, anchor),
        chance.choice(own["keys"]).replace(" ", "_"),
    )
    if atom.relation in world.measures:
        column, query = f"n.{key}", f"MATCH (n {{name: '{anchor}'}}) RETURN n.{key}"
    else:
        column = chance.choice(["n.name", "name", own["o" if forward else "s"], "n.id"])
        ends = [f"(:{own['s' if forward else 'o'].title()} {{name: '{anchor}'}})", "(n)"][
            :: 1 if forward else -1
        ]
        query = f"MATCH {ends[0]}-[:{key.upper()}]->{ends[1]} RETURN {column}"
    found = [
        a.o if forward else a.s
        for a in world.atoms
        if a.relation == atom.relation and a[1 if forward else 2] == anchor
    ]
    ids = {name: f"urn:uuid:{uuid.UUID(int=chance.getrandbits(128))}" for name in [*found, "?"]}
    has_ids, query = (
        atom.relation in world.relations and chance.random() < 0.3,
        query * (chance.random() < 0.5),
    )
    rows = ({column: name} | ({"iri": ids[name]} if has_ids else {}) for name in found)
    evidence = facts_of(
        {"text": json.dumps(row, ensure_ascii=False), "query": query} for row in rows
    )
    if has_ids:
        given = ids[value] if is_true else chance.choice([i for n, i in ids.items() if n != value])
        forms = [
            in_context(
                f"{value}:", f"{chance.choice(['IRI', 'ID', 'URI', 'Identifier'])}: {given}"
            ),
            in_context(question, f"{value} ({given})"),
        ]
        return Case(
            question,
            chance.choice(forms),
            evidence,
            "T" if is_true else "F",
            frozenset([found.index(value)]),
        )
    said = atom if is_true else spoilt(world, atom)
    is_rival = (
        said.relation == atom.relation and len(found) == 1 and said[1 if forward else 2] == anchor
    )
    label = "T" if is_true else "F" if is_rival else "N"
    return Case(
        question,
        world.sentence(said),
        evidence,
        label,
        frozenset([found.index(value)] * (label != "N")),
    )


def made_again(world: World, is_true: bool) -> Case:
    """A claim against another answer, which words the same facts in its own way."""
    atom, chance = world.chance.choice(world.atoms), world.chance
    near = [a for a in world.atoms if a != atom and {*a[1:]} & {*atom[1:]}]
    told = [atom, *chance.sample(near, min(len(near), chance.randint(0, 3)))]
    chance.shuffle(told)
    question = fill(chance.choice(_TOPICS[:3]), s=atom.s)
    sentences = [world.sentence(a) for a in told]
    if sentences[0].startswith(f"{atom.s} ") and chance.random() < 0.3:
        sentences[0] = ("She" if world.is_person(atom.s) else "It") + sentences[0][len(atom.s) :]
    said = atom if is_true else spoilt(world, atom)
    is_rival = said[:2] == atom[:2] and len(world.find(*atom[:2])) == 1
    label = "T" if is_true else "F" if is_rival else "N"
    return Case(question, world.sentence(said), as_evidence(question, " ".join(sentences)), label)


MAKERS: dict[Maker, int] = {
    sentence: 18,
    twisted: 7,
    several: 10,
    many_objects: 8,
    chain: 30,
    yes_or_no: 3,
    table_row: 12,
    list_item: 6,
    query_result: 6,
    made_again: 6,
}
"""With how often each is tried."""
