"""True and false claims on a world's facts: sentences, bare answers and chains."""

from dataclasses import replace

from kg_explain.answers.splitting import as_evidence, in_context
from training.cases import Case
from training.spoiling import (
    TOPICS,
    Maker,
    altered,
    case_of,
    edge,
    judged,
    listed,
    maybe_spoilt,
    question_on,
    spoilt,
    steps_from,
)
from training.worlds import Atom, World, fill

_OPENERS = ["Additionally, ", "According to the graph, ", "Based on the data, ", "Note that "]


def sentence(world: World, is_true: bool) -> Case:
    atoms = maybe_spoilt(world, [world.chance.choice(world.atoms)], is_true)
    opener = world.chance.choice(_OPENERS) if world.chance.random() < 0.1 else ""
    return case_of(world, None, opener + world.sentence(atoms[0]), atoms)


def twisted(world: World, is_true: bool) -> Case:
    """A true sentence denied, given a detail that is not there, or turned into a near one."""
    atom, chance = edge(world), world.chance
    own, text = world.vocabularies[atom.relation], world.sentence(atom)
    case = case_of(world, None, text, [atom])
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
    atoms = maybe_spoilt(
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
    return case_of(world, None, f"{text}.", atoms)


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
    return case_of(
        world, None, fill(template, s=s, o=listed([*dict.fromkeys(a.o for a in atoms)])), atoms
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
                    for s in steps_from(world, names[-1])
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
            (a.relation, f)
            for a, f, _ in steps_from(world, names[at])
            if a.relation in world.relations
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
                *(s[2] for s in steps_from(world, names[-2])),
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
    question, facts = question_on(world, *route[-1], about), world.facts([step[0] for step in path])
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


def made_again(world: World, is_true: bool) -> Case:
    """A claim against another answer, which words the same facts in its own way."""
    atom, chance = world.chance.choice(world.atoms), world.chance
    near = [a for a in world.atoms if a != atom and {*a[1:]} & {*atom[1:]}]
    told = [atom, *chance.sample(near, min(len(near), chance.randint(0, 3)))]
    chance.shuffle(told)
    question = fill(chance.choice(TOPICS[:3]), s=atom.s)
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
    made_again: 6,
}
"""With how often each is tried."""
