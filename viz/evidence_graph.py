"""The evidence of an explanation as a graph, with a mode for each thing measured on it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from viz import claims, needs, needs_graph, wording
from viz.graph import Link, Mark, Mode, Node, Tone, drawing
from viz.wording import Document

Key = TypeVar("Key")

ROLE_MARKS = {
    "aligned": Mark("blue", 0.7),
    "under-ranked": Mark("orange", 0.7),
    "wasted": Mark("purple", 0.4),
    "unused": Mark(),
}
_NEGLIGIBLE = 0.03  # As a share of the largest score.
_FEW, _MANY = 12, 40  # Up to so many facts are drawn at once, for a long and for a short answer.
_BEARINGS = {
    "contradicts": (Mark("red", 0.5), "contradicts a claim"),
    "grounded": (Mark("green", 0.5), "states a grounded claim"),
    "supported": (Mark("blue", 0.4), "states a supported claim"),
    "memory": (Mark("purple", 0.4), "states a claim from memory"),
    "triggers": (Mark("orange", 0.4), "causes a claim that it does not state"),
    "part": (Mark("orange", 0.0), "states only part of a claim"),
    "links": (Mark("green", 0.0), "leads to a claim's facts"),
}


def evidence_graphs(document: Document) -> dict[str, Any]:
    """The `graph` to open on and, if that is only what the claims rest on, the `whole` one."""
    every = range(len(document["evidence"]))
    proved = [*wording.proof_facts(document), *(document["necessary"] or [])]
    proved += document["proof"]["overlooked"]
    key = list(dict.fromkeys([*proved, *_bearing(document)]))
    if len(key) > _MANY:
        key = list(dict.fromkeys([*proved, *_without_copies(document)]))
    if needs.is_measured(document):
        key = needs_graph.key_facts(document) or key
    whole = _drawing(document, list(dict.fromkeys([*key, *every])))
    crowded = len(every) > (_FEW if claims.by_claim(document) else _MANY)
    if crowded and 0 < len(key) < len(every) and document["claims"]:
        return {"graph": _drawing(document, key), "whole": whole}
    return {"graph": whole}


def _without_copies(document: Document) -> Iterator[int]:
    for claim in document["claims"]:
        yield from (*claim["path"], *claim["linking"], *claim["triggered_by"])
        yield from (copies[0]["fact"] for copies in claims.parts(claim))
        yield from (excerpt["fact"] for excerpt in claims.excerpts(claim, "contradicts"))


def _drawing(document: Document, facts: Sequence[int]) -> dict[str, Any]:
    """These facts, with the first of them along the top."""
    evidence, proof = document["evidence"], wording.proof_facts(document)
    asked = {entity["id"] for entity in document["question_entities"]}
    answered = {entity["id"] for entity in document["answer_entities"]}
    if claims.by_claim(document):
        answered = set()  # An essay names most of them.
    nodes: dict[str, Node] = {}
    links = []
    for index in facts:
        quote = claims.quote_of(document, index)
        for source, label, target in _arrows(evidence[index], index, quote):
            links.append(Link(source.id, target.id, label, index, glows=index in proof))
            for node in (source, target):
                if node.id in asked or node.id in answered:
                    node = Node(node.id, node.label, "question" if node.id in asked else "answer")
                nodes.setdefault(node.id, node)
    modes = [_proof(document), _relevance(document), _influence(document), _alignment(document)]
    if needs.is_measured(document):
        modes = [*needs_graph.level_modes(document), _claims(document)]
    elif claims.by_claim(document) or document["setup"]["generator"] is None:
        modes = [_claims(document), *(mode for mode in modes if mode.facts)]
    return drawing(list(nodes.values()), links, modes)


def _arrows(fact: Document, index: int, quote: str | None) -> Iterator[tuple[Node, str, Node]]:
    subject = Node(fact["subject_id"], fact["subject"] or "Passages")
    if fact["kind"] in ("relation", "literal"):
        yield subject, fact["predicate"], Node(fact["object_id"], fact["object"])
        return
    text = Node(f"{fact['id']}#{index}", quote or wording.prose(fact["object"]), "text")
    for entity in fact["mentions"]:
        yield text, "mentions", Node(entity["id"], entity["label"])
    if not fact["mentions"]:
        yield subject, fact["predicate"], text


def _bearing(document: Document) -> dict[int, str]:
    """Each fact that bears on a claim, with the first of `_BEARINGS` that is true of it."""
    found: dict[int, list[str]] = {}
    for claim in document["claims"]:
        verdict = claim["verdict"] if claims.is_stated(claim) else "part"
        groups = {
            "contradicts": [e["fact"] for e in claims.excerpts(claim, "contradicts")],
            verdict: [e["fact"] for e in claims.excerpts(claim, "states")],
            "links": claims.subgraph(claim),
            "triggers": claim["triggered_by"],
        }
        if claims.is_stated(claim):
            groups[verdict] += claim["facts"]
        for name, facts in groups.items():
            for fact in facts:
                found.setdefault(fact, []).append(name)
    return {fact: min(names, key=list(_BEARINGS).index) for fact, names in found.items()}


def _claims(document: Document) -> Mode:
    bearing = _bearing(document)
    legend = [pair for name, pair in _BEARINGS.items() if name in bearing.values()]
    caption = "The facts that bear on the answer's claims."
    if not bearing:
        caption = "The facts in the prompt. None of them was found to state a claim."
    facts = {fact: _BEARINGS[name][0] for fact, name in bearing.items()}
    return Mode("Claims", caption, legend, facts)


def _proof(document: Document) -> Mode:
    groups: list[tuple[str, Tone, str]] = [
        ("sufficient", "blue", "enough on its own"),
        ("linking", "green", "links the question to it"),
        ("necessary", "orange", "must also be removed to change the answer"),
        ("overlooked", "purple", "holds a likely answer"),
    ]
    facts: dict[int, Mark] = {}
    legend = []
    for name, tone, meaning in groups:
        listed = document["proof"][name] if name == "overlooked" else document[name]
        if fresh := [index for index in listed or [] if index not in facts]:
            facts |= dict.fromkeys(fresh, Mark(tone, 0.6))
            legend.append((Mark(tone, 0.6), meaning))
    caption = "The facts in the prompt, and those that the answer rests on."
    if not (wording.proof_facts(document) or document["necessary"]):
        caption = "The facts in the prompt. The answer was not shown to depend on any of them."
    return Mode("Proof", caption, [*legend, (Mark(), "other facts")], facts)


def _relevance(document: Document) -> Mode:
    name, evidence = "Retriever relevance", list(enumerate(document["evidence"]))
    scores = {i: fact["relevance"] for i, fact in evidence if fact["relevance"] is not None}
    scores = scores or {i: -fact["rank"] for i, fact in evidence if fact["rank"] is not None}
    if not scores:
        return Mode(name, "The retriever gave neither scores nor an order.")
    low, high = min(scores.values()), max(scores.values())
    facts = {i: Mark("green", (score - low) / (high - low or 1)) for i, score in scores.items()}
    legend = [(Mark("green", 1), "ranked highest"), (Mark("green", 0), "ranked lowest")]
    return Mode(name, "The thicker the line, the higher the retriever put the fact.", legend, facts)


def _influence(document: Document) -> Mode:
    edges = _units(document, "edge")
    measure = wording.measure(edges)
    name = "Reliance" if measure == "reliance" else "Generator influence"
    if document["levels"]["edge"] is None:
        return Mode(name, f"Not measured. {wording.why_unknown(document, 'levels.edge')}")
    facts = _signed({i: unit[measure] or 0 for i, unit in enumerate(edges)})
    nodes = _signed({unit["id"]: unit[measure] or 0 for unit in _units(document, "node")})
    legend = [(Mark("blue", 0.7), "supports the answer")]
    if measure == "influence" or any(mark.tone == "red" for mark in facts.values()):
        legend.append((Mark("red", 0.5), "works against it"))
    effect = "of the answer relies on it" if measure == "reliance" else "it moves the answer"
    caption = f"The thicker the line or the deeper the tint, the more {effect}."
    return Mode(name, caption, [*legend, (Mark(), f"next to no {measure}")], facts, nodes)


def _alignment(document: Document) -> Mode:
    nodes = zip(_units(document, "node"), wording.roles(document, "node"), strict=True)
    facts = {i: ROLE_MARKS[role] for i, role in enumerate(wording.roles(document, "edge")) if role}
    if not facts:
        return Mode("Alignment", f"Not measured. {wording.why_no_warg(document, 'edge')}")
    return Mode(
        "Alignment",
        "Where the retriever and the generator agree, and where they do not.",
        [(mark, f"{role}: {wording.ROLES[role]}") for role, mark in ROLE_MARKS.items()],
        facts,
        {unit["id"]: ROLE_MARKS[role] for unit, role in nodes if role},
    )


def _units(document: Document, level: str) -> list[Document]:
    scores = document["levels"][level]
    return list(scores["units"]) if scores else []


def _signed(values: Mapping[Key, float]) -> dict[Key, Mark]:
    largest = max(map(abs, values.values()), default=0)
    return {
        key: Mark("blue" if value > 0 else "red", abs(value) / largest)
        for key, value in values.items()
        if abs(value) > _NEGLIGIBLE * largest
    }
