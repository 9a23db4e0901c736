"""Cuts a pass into blocks that attend apart, so that few masked pairs are computed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

_PIECE_ROWS = 32
_CALL_PAIRS, _GATHER_ROWS = 1600, 4
"""What a block costs besides its own pairs: a fixed part, and so many more rows for each key."""


class Block(NamedTuple):
    """Some rows of a pass, the slots of the keys that any of them sees, and the mask to add."""

    rows: slice
    slots: torch.Tensor
    mask: torch.Tensor


def blocks_of(allowed: torch.Tensor, slots: torch.Tensor) -> list[Block]:
    """`allowed` has a row for each token, and a column for each slot. The tokens' own come last."""
    seen, blocks = allowed.numpy(), []
    for rows, columns in _merged(seen):
        mask = np.where(seen[rows][:, columns], np.float32(0), np.float32(-np.inf))
        own = slots[torch.from_numpy(columns)]
        blocks.append(Block(rows, own, torch.from_numpy(mask).contiguous()))
    return blocks


def _merged(seen: NDArray[np.bool_]) -> Iterator[tuple[slice, NDArray[np.bool_]]]:
    """Join each piece to the block before it, unless the two cost less apart."""
    start, *_ = ends = list(_piece_ends(seen))
    first, columns = 0, seen[start - 1]
    for end in ends[1:]:
        own = seen[end - 1]
        apart = _cost(start - first, columns) + _cost(end - start, own)
        if _cost(end - first, columns | own) > apart:
            yield slice(first, start), columns
            first, columns = start, own
        start, columns = end, columns | own
    yield slice(first, start), columns


def _piece_ends(seen: NDArray[np.bool_]) -> Iterator[int]:
    """A piece is part of one branch, so its last row sees all that the others do."""
    count, start = len(seen), 0
    continues = seen[:, -count:].diagonal(-1).tolist()
    for end in range(1, count + 1):
        if end == count or not continues[end - 1] or end - start == _PIECE_ROWS:
            yield (start := end)


def _cost(rows: int, columns: NDArray[np.bool_]) -> int:
    return _CALL_PAIRS + (rows + _GATHER_ROWS) * int(np.count_nonzero(columns))
