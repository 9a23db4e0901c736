"""Two replies to one question, which give the same answer in other words, or do not."""

from kg_explain.answers.splitting import as_evidence
from training.cases import Case
from training.spoiling import Maker, altered, edge, listed
from training.worlds import Atom, World, fill

_WRAPPINGS = [
    "{}",
    "{}.",
    "The answer is {}.",
    "It is {}.",
    "Sure! Let me check. It is {}.",
    "According to the facts, {}.",
    "Answer: {}",
]


def _reply(world: World, atom: Atom, lead_up: Atom | None) -> str:
    """A reply whose answer is the atom's object: bare or in a sentence, and often with more."""
    chance, said = world.chance, world.sentence(atom)
    if chance.random() < 0.4:
        return chance.choice(_WRAPPINGS[: chance.choice([2, 7])]).format(world.worded(atom.o))
    if said.startswith(f"{atom.s} ") and chance.random() < 0.35:
        said = ("He" if world.is_person(atom.s) else "It") + said.removeprefix(atom.s)
    others = [a for a in world.atoms if a.s in atom[1:] and a.relation != atom.relation]
    asides = [world.sentence(a) for a in chance.sample(others, min(len(others), 2))]
    before = [world.sentence(lead_up)] if lead_up and chance.random() < 0.5 else []
    before += asides[1:] if chance.random() < 0.12 else []
    return " ".join([*before, said, *asides[: chance.random() < 0.35]])


def _other_reply(world: World, atom: Atom, lead_up: Atom | None) -> str:
    """One that gives another answer, denies this one, or only names it on the way."""
    chance, own = world.chance, world.vocabularies[atom.relation]
    if atom.relation in world.measures:
        values = {world.value(own), atom.o[:-1] + str(chance.randint(1, 8))} - {atom.o}
        return _reply(world, atom._replace(o=chance.choice(sorted(values))), lead_up)
    rival = atom._replace(o=chance.choice([o for o in world.entities[own["o"]] if o != atom.o]))
    about = [a for a in world.atoms if atom.o in a[1:] and a.relation != atom.relation]
    options = [
        *(_reply(world, rival, lead_up) for _ in range(3)),
        _reply(world, atom._replace(o=altered(world, atom.o)), lead_up),
        fill(chance.choice(own["denies"]), s=atom.s, o=atom.o),
        f"{rival.o}, not {atom.o}.",
        *(f"{world.sentence(rival)} {world.sentence(a)}" for a in about[:1]),
        *([] if own.get("symmetric") else [world.sentence(Atom(atom.relation, atom.o, atom.s))]),
        *([world.sentence(lead_up), lead_up.o] if lead_up else []),
    ]
    return chance.choice(options)


def _asked(world: World, atom: Atom, lead_up: Atom | None) -> str:
    own, about = world.vocabularies[atom.relation], atom.s
    if lead_up:
        about = fill(world.chance.choice(world.vocabularies[lead_up.relation]["o_is"]), s=lead_up.s)
    return fill(world.chance.choice(own.get("ask_o") or own["ask"]), s=about)


def two_replies(world: World, is_true: bool) -> Case:
    chance = world.chance
    atom = chance.choice([a for a in world.atoms if a.relation not in world.flags])
    ways = [a for a in world.atoms if a.o == atom.s and a.s != atom.o]
    lead_up = chance.choice(ways) if ways and chance.random() < 0.6 else None
    second = (_reply if is_true else _other_reply)(world, atom, lead_up)
    given, said = chance.sample([_reply(world, atom, lead_up), second], 2)
    question = _asked(world, atom, lead_up)
    return Case(question, said, as_evidence(question, given), "NT"[is_true], is_reply=True)


def two_lists(world: World, is_true: bool) -> Case:
    """A list in another order; or a list against a shorter one, which does not give all of it."""
    chance, atom = world.chance, edge(world)
    every = world.entities[world.vocabularies[atom.relation]["o"]]
    names = chance.sample(every, min(len(every), chance.randint(2, 4)))
    given = listed(chance.sample(names, len(names) - (not is_true)))
    if chance.random() < 0.2:
        given = "\n".join(f"- {name}" for name in names[not is_true :])
    else:
        given = _reply(world, atom._replace(o=given), None)
    question, said = _asked(world, atom, None), _reply(world, atom._replace(o=listed(names)), None)
    return Case(question, said, as_evidence(question, given), "NT"[is_true], is_reply=True)


def other_unit(world: World, is_true: bool) -> Case:
    """One number, with a unit, a sign or a bound that makes it another answer, or does not."""
    chance = world.chance
    atom = chance.choice([a for a in world.atoms if a.relation in world.measures])
    kinds = [("{} mg", "{} g"), ("€{}", "${}"), ("{} km", "{} m"), ("{} days", "{} weeks")]
    kinds += [("{}", "-{}"), ("In {}", "Before {}"), ("{}", "More than {}"), ("£{}", "€{}")]
    first, second = chance.sample(chance.choice(kinds), 2)
    number = chance.randint(2, 2000)
    given, said = (
        chance.choice(_WRAPPINGS).format(form.format(number))
        for form in (first, first if is_true else second)
    )
    question = _asked(world, atom, None)
    return Case(question, said, as_evidence(question, given), "NT"[is_true], is_reply=True)


MAKERS: dict[Maker, int] = {two_replies: 26, two_lists: 5, other_unit: 2}
