"""True and false table rows, list items and query results."""

import json
import uuid

from kg_explain.answers.splitting import in_context
from kg_explain.traces.items import facts_of
from training.cases import Case
from training.spoiling import (
    Maker,
    case_of,
    edge,
    maybe_spoilt,
    question_on,
    spoilt,
    steps_from,
)
from training.worlds import Atom, World, fill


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
    steps = list({(a.relation, f): (a, name) for a, f, _ in steps_from(world, name)}.values())
    cells = chance.sample(steps, min(len(steps), chance.randint(1, 4)))
    second = [
        (a, end)
        for atom, _ in cells[:1]
        for end in atom[1:]
        if end != name
        for a, f, _ in steps_from(world, end)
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
    return case_of(
        world,
        f"Tell me about {name}." if chance.random() < 0.4 else None,
        chance.choice(forms),
        [a for a, _ in cells],
    )


def list_item(world: World, is_true: bool) -> Case:
    (atom,) = maybe_spoilt(world, [edge(world)], is_true)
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
    question = question_on(world, atom.relation, forward, atom.s if forward else atom.o)
    details = [a for a in world.atoms if a.s == name and a.relation in world.measures][
        : chance.random() < 0.3
    ]
    details = maybe_spoilt(world, details, chance.random() < 0.7) if details else []
    item = name + "".join(f" ({_cell(world, a, name)[1]})" for a in details if a.s == name)
    lead = fill(chance.choice([t for t in leads if slot not in t]), s=atom.s, o=atom.o)
    return case_of(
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
        question_on(world, atom.relation, forward, anchor),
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


MAKERS: dict[Maker, int] = {table_row: 12, list_item: 6, query_result: 6}
