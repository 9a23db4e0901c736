"""Keys and values of the prefixes seen lately, in a trie over a bounded pool."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import Cache, DynamicCache, DynamicLayer

POOL_BYTES = 384 * 2**20
POOL_TOKENS = 16384


class Node:
    """One token after one prefix. `slot` is its row in the pool, or -1 before it is computed."""

    __slots__ = ("children", "depth", "parent", "slot", "token", "used")

    def __init__(self, token: int, parent: "Node | None") -> None:
        self.token = token
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else -1
        self.children: dict[int, Node] = {}
        self.slot = -1
        self.used = 0

    def child(self, token: int) -> "Node":
        """The node for this prefix and one more token."""
        found = self.children.get(token)
        if found is None:
            found = self.children[token] = Node(token, self)
        return found


class Prefixes:
    """Holds at most `POOL_BYTES`, or what one pass needs if that is more."""

    def __init__(self, device: torch.device) -> None:
        self.root = Node(-1, None)
        self.capacity = 0
        self.visible = self.writing = torch.empty(0, dtype=torch.long, device=device)
        """The slots that the coming pass attends to, and the last of them, which it fills."""
        self.cache = Cache(layer_class_to_replicate=lambda: PooledLayer(self))
        self._held: list[Node] = []
        self._free: list[int] = []
        self._clock = 0

    def __len__(self) -> int:
        return len(self._held)

    @property
    def room(self) -> int:
        """The tokens that the pool may hold, or 0 until a pass has shown their size."""
        token_bytes = sum(layer.token_bytes for layer in self.cache.layers)
        return token_bytes and min(POOL_TOKENS, POOL_BYTES // token_bytes)

    def clear(self) -> None:
        """Forget every prefix."""
        for node in (self.root, *self._held):
            node.children.clear()
        self._held, self._free = [], list(reversed(range(self.capacity)))

    def slots_of(self, prefix: Sequence[int]) -> list[int]:
        """The slots of as much of this prefix as is held."""
        node, slots = self.root, []
        for token in prefix:
            if token not in node.children:
                break
            node = node.children[token]
            slots.append(node.slot)
        return slots

    def copy_of(self, prefix: Sequence[int]) -> Cache:
        """An ordinary cache of a prefix that is held, for a pass that must leave no trace here."""
        slots = torch.tensor(self.slots_of(prefix), device=self.visible.device)
        copy = DynamicCache()
        for number, layer in enumerate(self.cache.layers):
            copy.update(*layer.states_in(slots), number)
        return copy

    def prepare(self, nodes: Sequence[Node]) -> torch.Tensor:
        """Point `cache` at a pass over these nodes, and return which keys each may attend to."""
        self._clock += 1
        for node in nodes:
            node.used = self._clock
        ancestors = []
        for node in nodes:
            above = node.parent
            while above and above.parent and above.used != self._clock:
                above.used = self._clock
                ancestors.append(above)
                above = above.parent
        fresh = [node for node in nodes if node.slot < 0]
        self._make_room(len(fresh))
        for node in fresh:
            node.slot = self._free.pop()
        self._held += fresh
        columns = [*ancestors, *nodes]
        self.visible = self.visible.new_tensor([node.slot for node in columns])
        self.writing = self.visible[len(ancestors) :]
        return _ancestry(nodes, columns).to(self.visible.device)

    def _make_room(self, slots: int) -> None:
        self._grow(self.room)
        if len(self._free) >= slots:
            return
        # A node is used whenever a descendant is, so this order takes leaves first.
        self._held.sort(key=lambda node: (-node.used, node.depth))
        while len(self._free) < slots and self._held and self._held[-1].used != self._clock:
            node = self._held.pop()
            self._free.append(node.slot)
            if node.parent:
                del node.parent.children[node.token]
        if len(self._free) < slots:
            self._grow((len(self._held) + slots) * 5 // 4)

    def _grow(self, capacity: int) -> None:
        if capacity > self.capacity:
            self._free[:0] = reversed(range(self.capacity, capacity))
            self.capacity = capacity


def _ancestry(nodes: Sequence[Node], columns: Sequence[Node]) -> torch.Tensor:
    """True where the column is the node itself or one of its ancestors."""
    lines: dict[Node | None, int] = {}
    for column, node in sorted(enumerate(columns), key=lambda pair: pair[1].depth):
        lines[node] = lines.get(node.parent, 0) | 1 << column
    width = (len(columns) + 7) // 8
    packed = np.frombuffer(b"".join(lines[n].to_bytes(width, "little") for n in nodes), np.uint8)
    bits = np.unpackbits(packed.reshape(-1, width), axis=1, count=len(columns), bitorder="little")
    return torch.from_numpy(bits).bool()


class PooledLayer(DynamicLayer):  # type: ignore[misc]
    """One layer's share of the pool, which the network takes for its ordinary cache."""

    def __init__(self, prefixes: Prefixes) -> None:
        super().__init__()
        self._prefixes = prefixes
        self._pools: list[torch.Tensor] = []
        self.token_bytes = 0

    def get_seq_length(self) -> int:
        return len(self._prefixes.visible) - len(self._prefixes.writing)

    def update(
        self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, ...]:
        self.store(keys[0].transpose(0, 1), values[0].transpose(0, 1))
        return self.states_in(self._prefixes.visible)

    def store(self, *rows: torch.Tensor) -> None:
        """Fill this pass's slots with keys and values, each with one row for a token."""
        if not self._pools or len(self._pools[0]) < self._prefixes.capacity:
            grown = [new.new_empty(self._prefixes.capacity, *new.shape[1:]) for new in rows]
            for pool, old in zip(grown, self._pools, strict=False):
                pool[: len(old)] = old
            self._pools = grown
            self.token_bytes = sum(pool[0].nbytes for pool in grown)
        for pool, new in zip(self._pools, rows, strict=True):
            pool.index_copy_(0, self._prefixes.writing, new)

    def states_in(self, slots: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The keys and values in these slots, shaped for attention."""
        keys, values = (pool.index_select(0, slots).transpose(0, 1)[None] for pool in self._pools)
        return keys, values
