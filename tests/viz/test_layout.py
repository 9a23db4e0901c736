from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from viz.graph import Link, Node, drawing
from viz.layout import lay_out

NODES = 12
ends = st.integers(0, NODES - 1)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(ends, ends), max_size=30), st.sampled_from([27, 40, 90]))
def test_nothing_overlaps_and_all_is_inside(links, height):
    sizes = [(40 + 10 * node, height if node % 3 else 27) for node in range(NODES)]
    layout = lay_out(sizes, links, [60] * len(links), roots=[3])
    assert set(layout.nodes) == set(range(NODES))
    assert set(layout.lanes) == {index for index, (a, b) in enumerate(links) if a != b}
    boxes = [(place, sizes[node][1]) for node, place in layout.nodes.items()]
    boxes += [(place, 16) for place in layout.lanes.values()]
    for place, tall in boxes:
        assert place.width / 2 <= place.x <= layout.width - place.width / 2
        assert tall / 2 <= place.y <= layout.height - tall / 2
    for (a, a_tall), (b, b_tall) in combinations(boxes, 2):
        apart = abs(a.x - b.x) >= (a.width + b.width) / 2
        assert apart or abs(a.y - b.y) >= (a_tall + b_tall) / 2


def test_the_first_links_run_straight_from_the_root():
    layout = lay_out([(50, 27)] * 4, [(1, 0), (1, 2), (0, 3), (0, 1)], [40] * 4, roots=[0])
    chain = [layout.nodes[0], layout.lanes[0], layout.nodes[1], layout.lanes[1], layout.nodes[2]]
    assert len({place.y for place in chain}) == 1
    assert [place.x for place in chain] == sorted(place.x for place in chain)


def test_the_branch_that_holds_the_first_link_comes_first():
    layout = lay_out([(50, 27)] * 4, [(2, 3), (0, 1), (0, 2)], [40] * 3, roots=[0])
    assert layout.nodes[3].y == layout.nodes[0].y < layout.nodes[1].y


def test_a_large_star_uses_both_sides():
    layout = lay_out([(50, 27)] * 101, [(0, leaf) for leaf in range(1, 101)], [40] * 100)
    assert sum(place.x < layout.nodes[0].x for place in layout.nodes.values()) == 50


def test_a_long_chain_needs_no_recursion():
    layout = lay_out([(50, 27)] * 2001, [(i, i + 1) for i in range(2000)], [40] * 2000, [0])
    assert layout.height == 27


def test_nodes_are_told_apart_by_id_and_an_empty_label_stays_empty():
    nodes = [Node("a", "Paris"), Node("b", "Paris"), Node("c", "")]
    graph = drawing(nodes, [Link("a", "b", "named after", 0), Link("b", "a", "", 1)], [])
    assert [node["label"].strip() for node in graph["nodes"]] == ["Paris", "Paris", ""]
    assert [(edge["from"], edge["to"]) for edge in graph["edges"]] == [(0, 1), (1, 0)]
