"""The base of every part of the document."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["exact", "estimated", "cut_short"]
"""How far a figure can be trusted. `cut_short` means that the budget ended first."""

Indices = list[int]


class Part(BaseModel):
    """Frozen, plain JSON, and never NaN: what is unknown is null."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )
