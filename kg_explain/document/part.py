"""The base of every part of the document."""

from pydantic import BaseModel, ConfigDict

Indices = list[int]


class Part(BaseModel):
    """Frozen, plain JSON, and never NaN: what is unknown is null."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )
