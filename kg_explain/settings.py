"""Every option that shapes an explanation, checked in one place."""

import difflib
import os
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from graph_store.errors import InputError
from kg_explain.defaults import DEFAULT_TOP_K
from kg_explain.document.record import Depth
from kg_explain.generators.template import Template

Positive = Annotated[int, Field(ge=1)]
Money = Annotated[float, Field(ge=0)]
Method = Literal["adaptive", "kernel-shap", "pmcshap", "contextcite", "leave-one-out"]
Sameness = Literal["auto", "text", "entities", "embedding", "judge"]


class Settings(BaseModel):
    """The options of `explain`. None means the default, which may depend on the other options."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    depth: Depth = "standard"
    budget: Positive | None = None
    token_cap: Positive | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    method: Method = "adaptive"
    same: Sameness = "auto"
    span: str | None = None
    checker: str | None = None
    checker_url: str | None = None
    price: tuple[Money, Money] | None = None

    top_k: Positive = DEFAULT_TOP_K
    encoder: str | None = None
    query_prefix: str = ""
    passage_prefix: str = ""
    passages: bool = False

    model: str | None = None
    template: str | None = None
    max_new_tokens: Positive | None = None
    dtype: Literal["float32", "bfloat16"] = "float32"
    device: str | None = None
    base_url: str | None = None
    concurrency: Annotated[int, Field(ge=1, le=256)] = 4
    timeout: Annotated[float, Field(gt=0)] = 60

    cache: bool = True
    cache_id: str | None = None

    @field_validator("model", "encoder", "checker", mode="before")
    @classmethod
    def _folder_as_text(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("price", mode="before")
    @classmethod
    def _price_as_pair(cls, value: object) -> object:
        pair = value.split(",") if isinstance(value, str) else value
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise ValueError("give the money for a million input and output tokens, as in 2.5,10")
        return pair

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Check options as a user gave them. One that is None takes its default."""
        for name in options.keys() - cls.model_fields.keys():
            close = difflib.get_close_matches(name, cls.model_fields, n=1)
            fix = f"Did you mean {close[0]}?" if close else f"Use {', '.join(cls.model_fields)}."
            raise InputError(f"There is no option {name}. {fix}")
        try:
            settings = cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            rule = fault["msg"].replace("Input should", "it should").removeprefix("Value error, ")
            raise InputError(f"{fault['loc'][0]} cannot be {fault['input']!r}: {rule}.") from None
        if settings.template is not None:
            Template(settings.template)
        return settings

    def changed(self, **options: Any) -> Self:
        """These settings with some options replaced."""
        return self.of(**{**self.model_dump(exclude_unset=True), **options})
