"""Documents with known contents, checked against the schema."""

import random
from dataclasses import asdict

from graph_store.facts import Source, make_fact
from kg_explain.document.evidence import Evidence
from kg_explain.document.explanation import Explanation
from kg_explain.document.proof import search_for

LEVELS = ("edge", "node", "path", "relation", "source")
MARKUP = '</script><img src=x onerror="alert(1)"><a href="#">[bold]{{7*7}}[/]&amp;<!--'

FILM = [
    ("Ronnie Rocket", "director", "David Lynch"),
    ("Ronnie Rocket", "screenwriter", "David Lynch"),
    ("David Lynch", "residence", "Los Angeles"),
    ("Ronnie Rocket", "genre", "science fiction"),
    ("David Lynch", "place of birth", "Missoula"),
    ("David Lynch", "employer", "David Lynch"),
]
INFLUENCE = [1.25, 0.0, -0.5, -0.001, 4.0, 0.02]
ROLES = ["aligned", "wasted", "unused", "unused", "under-ranked", "unused"]


def evidence(facts, influence=None):
    return [
        asdict(Evidence.of(fact, rank, influence=influence and influence[rank - 1]))
        for rank, fact in enumerate(facts, 1)
    ]


def sourced(triples, document="films.md"):
    return [
        make_fact(
            *triple,
            relevance=1 - index / len(triples),
            sources=[Source(document, f"line {index + 1}", f"It is written: {' '.join(triple)}.")],
        )
        for index, triple in enumerate(triples)
    ]


def quick(facts, **changes):
    """A document with a proof made of its first fact, and no scores."""
    document = {
        "question": "Where was the director of Ronnie Rocket born?",
        "answer": "Missoula",
        "verdict": "grounded",
        "sufficient": [0],
        "linking": [],
        "necessary": [0],
        "proof": {"reason": "The facts lead from the question to the answer."},
        "evidence": evidence(facts),
        "levels": {"value": "log_probability"},
        "alignment": {"basis": "score", **{level: {} for level in LEVELS}},
        "unknown": {"levels": "depth quick computes no scores", "alignment": "no influence"},
        "setup": {
            "depth": "quick",
            "budget": 64,
            "seed": 0,
            "sameness": "text",
            "generator": {"kind": "callable", "name": "reader"},
        },
        "ledger": {"entries": []},
        "cost": {"calls": 9, "tokens": 1234, "seconds": 2.5},
    }
    return changed(document, **changes)


def changed(document, **changes):
    """A copy with these fields replaced; a dict is merged into the dict that is there."""
    for name, value in changes.items():
        merge = isinstance(value, dict) and isinstance(document.get(name), dict)
        document = document | {name: document[name] | value if merge else value}
    if document["setup"]["depth"] != "read":
        search = search_for(len(document.get("claims", ())))
        document["proof"] = {"search": search, **document["proof"]}
    return Explanation.model_validate(document).model_dump(mode="json")


def scored(facts, influence, roles, **changes):
    units = [
        {"id": fact.id, "label": fact.text, "facts": [i], "influence": influence[i]}
        | {"error": 0.05, "leave_one_out": influence[i] / 2, "role": roles[i]}
        for i, fact in enumerate(facts)
    ]
    document = quick(
        facts,
        evidence=evidence(facts, influence),
        question_entities=[{"id": facts[0].subject_id, "label": facts[0].subject}],
        levels={"edge": {"method": "shapley", "status": "estimated", "units": units}},
    )
    return changed(document | {"unknown": {}}, **changes)


def two_hops(triples=FILM, source="films.md", **changes):
    """A standard explanation: fact 0 links to fact 4, which is enough."""
    facts = sourced(triples, source)
    middle, end = facts[0].object, facts[4].object
    node = {"id": middle, "label": middle, "facts": [0, 1, 2, 4, 5], "influence": 2.0}
    path = {"id": "p", "label": f"{middle} to {end}", "facts": [0, 4], "influence": 4.5}
    parts = {"subject": 0.2, "predicate": 0.1, "object": -0.05}
    document = scored(
        facts,
        INFLUENCE,
        ROLES,
        sufficient=[4],
        linking=[0],
        necessary=[4],
        answer_entities=[{"id": end, "label": end}],
        proof={"answer_without_necessary": "Los Angeles", "answer_without_facts": "Paris"},
        levels={
            "node": {"method": "shapley", "status": "exact", "units": [node]},
            "path": {"method": "shapley", "status": "cut_short", "units": [path]},
        },
        alignment={
            "edge": {"warg": 0.31, "noise_distraction": True},
            "node": {"warg": 0.55},
            "path": {"reason": "every path was used"},
            "bridges": [4],
        },
        attribution={
            "method": "integrated_gradients",
            "steps": 32,
            "completeness_error": 0.0012,
            "question": [{"text": "Where", "value": -0.1}, {"text": middle, "value": 0.4}],
            "facts": [parts | {"words": [{"text": f.object, "value": 0.2}]} for f in facts],
        },
        unknown={"levels.relation": "the budget ended", "levels.source": "there is one source"},
    )
    return changed(document, **changes)


def with_text_everywhere(text):
    """Every string that a user or a model can set holds `text`."""
    triples = [tuple(f"{text} {part}" for part in triple) for triple in FILM]
    span = {"text": text, "status": "exact"}
    return two_hops(
        triples,
        source=text,
        question=text,
        answer=f"{text} {text}",
        proof={
            "reason": text,
            "answer_without_necessary": text,
            "logged_answer": text,
            "regenerated_answer": text,
        },
        spans=[
            span | {"start": 0, "end": len(text), "facts": [4]},
            span | {"start": len(text) + 1, "end": 2 * len(text) + 1, "facts": []},
        ],
        citations=[{"marker": text, "facts": [0], "in_context": True, "influential": False}],
        left_out=evidence(sourced(triples[:1], text)),
        notes=[text],
        unknown={"levels.source": text},
        setup={"generator": {"kind": "callable", "name": text}, "graph": text},
    )


def crowded(count=100, seed=0, hops=3):
    """Facts around one entity, with shared ends, parallel edges and loops."""
    chance, depth, triples = random.Random(seed), {"The Question's Entity": 0}, []
    while len(triples) < count:
        near = chance.choice([name for name in depth if depth[name] < hops])
        far = chance.choice([f"Entity {len(depth)}", f"an_entity_with_a_long_name_{len(depth)}"])
        if chance.random() < 0.15:
            far = chance.choice(list(depth))
        depth.setdefault(far, depth[near] + 1)
        relation = chance.choice(["genre", "starred_actors", "country of citizenship", "spouse"])
        ends = chance.sample([near, far], 2) if triples else [near, far]
        if (ends[0], relation, ends[1]) not in triples:
            triples.append((ends[0], relation, ends[1]))
    influence = [3.0] + [chance.gauss(0, 0.1) for _ in range(count - 1)]
    return scored(sourced(triples), influence, ["aligned"] + ["unused"] * (count - 1))
