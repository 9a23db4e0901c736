"""Any small labelled graph, built with pyvis and ready for `assets/graph.js` to draw."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from rich.cells import cell_len, chop_cells

from viz.layout import lay_out
from viz.wording import Document, prose, shorten

Tone = Literal["blue", "orange", "green", "purple", "red", "grey"]
"""Colours that the colour-blind can tell apart. Purple and red lines are also dashed."""

_LINE_CELLS, _TEXT_CELLS, _LINK_CELLS = 24, 31, 24
_CELL_WIDTH, _LINK_CELL_WIDTH, _LINE_HEIGHT = 6.6, 5.6, 13


@dataclass(frozen=True)
class Node:
    """An entity or a piece of text. Trees grow from `question` nodes."""

    id: str
    label: str
    kind: Literal["entity", "question", "answer", "text"] = "entity"


@dataclass(frozen=True)
class Link:
    """An arrow between two node ids. `fact` is the number that `data-facts` refers to it by."""

    source: str
    target: str
    label: str
    fact: int
    glows: bool = False
    """Whether it stands out in every mode, as the proof does."""


@dataclass(frozen=True)
class Mark:
    """How a link or node looks in one mode. `weight` runs from 0 to 1."""

    tone: Tone = "grey"
    weight: float = 0.0


@dataclass(frozen=True)
class Mode:
    """One position of the graph's switch. Whatever has no mark is thin and grey."""

    name: str
    caption: str
    legend: Sequence[tuple[Mark, str]] = ()
    facts: Mapping[int, Mark] = field(default_factory=dict)
    nodes: Mapping[str, Mark] = field(default_factory=dict)


def subgraph_of(facts: Iterable[Document]) -> tuple[list[Node], list[Link]]:
    """The nodes and links of some facts, each link numbered by its place."""
    nodes: dict[str, Node] = {}
    links = []
    for index, fact in enumerate(facts):
        is_text = fact["kind"] in ("passage", "description")
        start, end = fact["subject_id"], fact["object_id"]
        nodes.setdefault(start, Node(start, fact["subject"] or "passages"))
        nodes.setdefault(end, Node(end, prose(fact["object"]), "text" if is_text else "entity"))
        links.append(Link(start, end, fact["predicate"], index))
    return list(nodes.values()), links


def drawing(nodes: Sequence[Node], links: Sequence[Link], modes: Sequence[Mode]) -> dict[str, Any]:
    """Plain JSON for the `graph` macro and `KGExplain.drawGraph`. Early links are drawn on top."""
    from pyvis.network import Network

    position = {node.id: index for index, node in enumerate(nodes)}
    lines = [_wrapped(n.label, _TEXT_CELLS if n.kind == "text" else _LINE_CELLS) for n in nodes]
    labels = [_wrapped(link.label, _LINK_CELLS, 1)[0] for link in links]
    ends = [(position[link.source], position[link.target]) for link in links]
    # A capital is about two fifths wider than the average letter.
    cells = (cell_len(label) + 0.4 * sum(map(str.isupper, label)) for label in labels)
    label_widths = [count * _LINK_CELL_WIDTH + 34 for count in cells]
    widths = [max(map(cell_len, label)) * _CELL_WIDTH + 20 for label in lines]
    for (source, target), width in zip(ends, label_widths, strict=True):
        if source == target:  # A loop stands on its node, which must be as wide as its label.
            widths[source] = max(widths[source], width + 40)
    heights = [len(label) * _LINE_HEIGHT + 14 for label in lines]
    layout = lay_out(
        list(zip(widths, heights, strict=True)),
        ends,
        label_widths,
        roots=[index for index, node in enumerate(nodes) if node.kind == "question"],
    )
    network = Network(directed=True)  # An undirected network keeps one of parallel edges.
    for index, node in enumerate(nodes):
        place = layout.nodes[index]
        network.add_node(
            index,
            label="\n".join(lines[index]),
            shape="box",
            x=round(place.x),
            y=round(place.y),
            widthConstraint={"minimum": round(place.width) - 16},
            key=node.id,
            name=shorten(node.label, 300),
            kind=node.kind,
            marks=[_pair(mode.nodes.get(node.id)) for mode in modes],
        )
    loops: Counter[int] = Counter()
    for index, link in enumerate(links):
        lane = layout.lanes.get(index)
        loops[ends[index][0]] += lane is None
        network.add_edge(
            *ends[index],
            id=index,
            label=labels[index],
            name=shorten(link.label, 300),
            fact=link.fact,
            glows=link.glows,
            marks=[_pair(mode.facts.get(link.fact)) for mode in modes],
            lane=lane and [round(lane.x), round(lane.y), round(lane.width), layout.near[index]],
            loop=0 if lane else loops[ends[index][0]],
        )
    return {
        "nodes": network.nodes,
        "edges": network.edges,
        "width": round(layout.width),
        "height": round(layout.height),
        "modes": [
            {
                "name": mode.name,
                "caption": mode.caption,
                "legend": [[mark.tone, mark.weight, text] for mark, text in mode.legend],
            }
            for mode in modes
        ],
    }


def _pair(mark: Mark | None) -> tuple[Tone, float] | None:
    return (mark.tone, round(mark.weight, 2)) if mark else None


def _wrapped(label: str, width: int, most: int = 2) -> list[str]:
    """A label in a few short lines, broken after spaces and underscores where it has them."""
    lines = [""]
    for word in re.findall(r"[^ _]+[ _]?|[ _]", shorten(label, width * most + 1)):
        for piece in chop_cells(word, width):
            if most > 1 and cell_len((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    if len(lines) > most:
        lines[most - 1] = lines[most - 1].rstrip() + "…"
    return [line.strip() or " " for line in lines[:most]]  # pyvis shows the id for an empty label.
