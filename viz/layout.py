"""A fixed layout for small graphs: a tree that grows sideways, with a row for every link.

Each link's label lies on a stretch of its own, its lane. So no two labels overlap, however many
links there are, and parallel links stay apart.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

Size = tuple[float, float]

_FAN, _TAIL = 36, 22  # Room for the curves before and after a lane.
_LANE_HEIGHT, _ROW_GAP, _LOOP_HEIGHT = 22, 7, 18
_TREE_GAP, _SHELF_WIDTH = 36, 1080
_TALL = 560  # A taller tree moves some of the root's leaves to its left.


@dataclass
class Place:
    """The centre and width of a node or a lane."""

    x: float
    y: float
    width: float


@dataclass
class Layout:
    """Places by index. A loop has no lane; `near` is the end that a lane starts from."""

    nodes: dict[int, Place] = field(default_factory=dict)
    lanes: dict[int, Place] = field(default_factory=dict)
    near: dict[int, int] = field(default_factory=dict)
    width: float = 0
    height: float = 0


def lay_out(
    sizes: Sequence[Size],
    links: Sequence[tuple[int, int]],
    label_widths: Sequence[float],
    roots: Sequence[int] = (),
) -> Layout:
    """Place nodes of these sizes. Trees grow from `roots`, then hubs; early links go on top."""
    touching: list[list[int]] = [[] for _ in sizes]
    for link, ends in enumerate(links):
        for end in set(ends):
            touching[end].append(link)
    hubs = sorted(range(len(sizes)), key=lambda node: -len(touching[node]))
    layout, left, top = Layout(), 0.0, 0.0
    for root in (*roots, *hubs):
        if root in layout.nodes:
            continue
        tree = _Tree(root, sizes, links, label_widths, touching).layout
        if left and left + tree.width > _SHELF_WIDTH:
            left, top = 0, layout.height + _TREE_GAP
        for place in (*tree.nodes.values(), *tree.lanes.values()):
            place.x += left
            place.y += top
        layout.nodes |= tree.nodes
        layout.lanes |= tree.lanes
        layout.near |= tree.near
        layout.width = max(layout.width, left + tree.width)
        layout.height = max(layout.height, top + tree.height)
        left += tree.width + _TREE_GAP
    return layout


class _Tree:
    """One connected part, by breadth-first search from its root."""

    def __init__(
        self,
        root: int,
        sizes: Sequence[Size],
        links: Sequence[tuple[int, int]],
        label_widths: Sequence[float],
        touching: Sequence[Sequence[int]],
    ) -> None:
        self.root, self.sizes, self.label_widths = root, sizes, label_widths
        self.layout = Layout()
        self.column = {root: 0}
        self.loops: dict[int, int] = {}
        self.branches: dict[int, dict[int, list[int]]] = {}  # Node, then far end, then links.
        self.children: set[tuple[int, int]] = set()
        self._search(links, touching)
        self._sort_branches()
        self._place_rows(self._move_leaves_left(touching))
        self._place_columns()

    def _search(self, links: Sequence[tuple[int, int]], touching: Sequence[Sequence[int]]) -> None:
        queue = deque([self.root])
        while queue:
            node = queue.popleft()
            self.branches[node], self.loops[node] = {}, 0
            for link in touching[node]:
                far = sum(links[link]) - node
                if far == node:
                    self.loops[node] += 1
                elif link not in self.layout.near:
                    self.layout.near[link] = node
                    self.branches[node].setdefault(far, []).append(link)
                    if far not in self.column:
                        self.column[far] = self.column[node] + 1
                        self.children.add((node, far))
                        queue.append(far)

    def _sort_branches(self) -> None:
        """Put first the branch that holds the earliest link, however deep."""
        earliest: dict[int, int] = {}
        for node in reversed(self.column):
            firsts = {far: links[0] for far, links in self.branches[node].items()}
            for far in firsts:
                if (node, far) in self.children and far in earliest:
                    firsts[far] = min(firsts[far], earliest[far])
            order = sorted(firsts, key=firsts.__getitem__)
            self.branches[node] = {far: self.branches[node][far] for far in order}
            if order:
                earliest[node] = firsts[order[0]]

    def _move_leaves_left(self, touching: Sequence[Sequence[int]]) -> list[int]:
        tips = [node for node in self.column if not self.branches[node]]
        excess = sum(self.sizes[node][1] + _ROW_GAP for node in tips)
        moved: list[int] = []
        if excess <= _TALL or max(self.column.values()) > 2:
            return moved
        for far in reversed(self.branches[self.root]):
            if len(touching[far]) == 1 and excess > self.sizes[far][1] + _ROW_GAP:
                excess -= 2 * (self.sizes[far][1] + _ROW_GAP)
                self.column[far] = -1
                moved.insert(0, far)
        return moved

    def _headroom(self, node: int) -> float:
        loops = self.loops[node]
        return self.sizes[node][1] / 2 + (_LOOP_HEIGHT * loops + 8 if loops else 0)

    def _rows(self, starts: Sequence[int]) -> list[tuple[list[int], list[int]]]:
        """Nodes and links row by row. A node shares its row with its first branch."""
        rows: list[tuple[list[int], list[int]]] = [([self.root], [])]
        parallel: list[int] = []
        stack = [(self.root, far, far != starts[0]) for far in reversed(starts)]
        while stack:
            node, far, new_row = stack.pop()
            if new_row:
                rows += [*(([], [link]) for link in reversed(parallel)), ([], [])]
                parallel = []
            nodes, lanes = rows[-1]
            first, *others = self.branches[node][far]
            lanes.append(first)
            parallel += others
            if (node, far) in self.children:
                nodes.append(far)
                onward = [(far, end, bool(i)) for i, end in enumerate(self.branches[far])]
                stack += reversed(onward)
        return rows + [([], [link]) for link in reversed(parallel)]

    def _place_rows(self, moved: Sequence[int]) -> None:
        right = [far for far in self.branches[self.root] if self.column[far] > 0]
        sides = [self._rows(right), self._rows(moved)]
        first = max(self._headroom(node) for rows in sides for node in rows[0][0])
        for rows in sides:
            bottom = 0.0
            for nodes, lanes in rows:
                above = max(map(self._headroom, nodes), default=_LANE_HEIGHT / 2)
                y = bottom + _ROW_GAP + above if bottom else first
                self.layout.nodes |= {node: Place(0, y, 0) for node in nodes}
                self.layout.lanes |= {link: Place(0, y, 0) for link in lanes}
                bottom = y + max((self.sizes[n][1] for n in nodes), default=_LANE_HEIGHT) / 2
            self.layout.height = max(self.layout.height, bottom)

    def _place_columns(self) -> None:
        # Even slots hold nodes, and the odd slots between them hold lanes.
        slots: dict[int, list[tuple[Place, float]]] = {}
        for node, column in self.column.items():
            slots.setdefault(2 * column, []).append((self.layout.nodes[node], self.sizes[node][0]))
            for far, links in self.branches[node].items():
                slot = -1 if self.column[far] < 0 else 2 * column + 1
                slots.setdefault(slot, []).extend(
                    (self.layout.lanes[link], self.label_widths[link]) for link in links
                )
        x = 0.0
        for slot in sorted(slots):
            width = max(width for _, width in slots[slot])
            before, after = (0, 0) if slot % 2 == 0 else (_FAN, _TAIL)
            if slot < 0:
                before, after = after, before
            for place, _ in slots[slot]:
                place.x, place.width = x + before + width / 2, width
            x += before + width + after
        self.layout.width = x
