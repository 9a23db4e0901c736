"""The evidence of an explanation as a graph, with a mode for each thing measured on it."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from viz import wording
from viz.graph import Link, Mark, Mode, Node, Tone, drawing
from viz.wording import Document

Key = TypeVar("Key")

ROLE_MARKS = {
    "aligned": Mark("blue", 0.7),
    "under-ranked": Mark("orange", 0.7),
    "wasted": Mark("purple", 0.4),
    "unused": Mark(),
}
_NEGLIGIBLE = 0.03  # As a share of the largest influence.


def evidence_graph(document: Document) -> dict[str, Any]:
    """The drawing of the evidence, with the proof along the top."""
    evidence, proof = document["evidence"], wording.proof_facts(document)
    asked = {entity["id"] for entity in document["question_entities"]}
    answered = {entity["id"] for entity in document["answer_entities"]}
    nodes: dict[str, Node] = {}
    links = []
    for index in dict.fromkeys([*proof, *(document["necessary"] or []), *range(len(evidence))]):
        for source, label, target in _arrows(evidence[index], index):
            links.append(Link(source.id, target.id, label, index, glows=index in proof))
            for node in (source, target):
                if node.id in asked or node.id in answered:
                    node = Node(node.id, node.label, "question" if node.id in asked else "answer")
                nodes.setdefault(node.id, node)
    modes = (_proof(document), _relevance(document), _influence(document), _alignment(document))
    return drawing(list(nodes.values()), links, modes)


def _arrows(fact: Document, index: int) -> Iterator[tuple[Node, str, Node]]:
    subject = Node(fact["subject_id"], fact["subject"] or "Passages")
    if fact["kind"] in ("relation", "literal"):
        yield subject, fact["predicate"], Node(fact["object_id"], fact["object"])
        return
    text = Node(f"{fact['id']}#{index}", fact["object"], "text")
    for entity in fact["mentions"]:
        yield text, "mentions", Node(entity["id"], entity["label"])
    if not fact["mentions"]:
        yield subject, fact["predicate"], text


def _proof(document: Document) -> Mode:
    groups: list[tuple[str, Tone, str]] = [
        ("sufficient", "blue", "enough on its own"),
        ("linking", "green", "links the question to it"),
        ("necessary", "orange", "must also go to change the answer"),
    ]
    facts: dict[int, Mark] = {}
    legend = []
    for name, tone, meaning in groups:
        if fresh := [index for index in document[name] or [] if index not in facts]:
            facts |= dict.fromkeys(fresh, Mark(tone, 0.6))
            legend.append((Mark(tone, 0.6), meaning))
    caption = "The facts in the prompt, and those that the answer rests on."
    if not facts:
        caption = "The facts in the prompt. None of them was shown to carry the answer."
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
    name, levels = "Generator influence", document["levels"]
    if levels["edge"] is None:
        return Mode(name, f"Not measured. {wording.why_unknown(document, 'levels.edge')}")
    facts = _signed({i: unit["influence"] for i, unit in enumerate(levels["edge"]["units"])})
    nodes = _signed({unit["id"]: unit["influence"] for unit in _units(document, "node")})
    legend = [
        (Mark("blue", 0.7), "supports the answer"),
        (Mark("red", 0.5), "works against it"),
        (Mark(), "next to no influence"),
    ]
    caption = "The thicker the line or the deeper the tint, the more it moves the answer."
    return Mode(name, caption, legend, facts, nodes)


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
