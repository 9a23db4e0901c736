"""What a user may ask of one analysis, checked in one place."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from graph_store.errors import InputError
from graph_store.names import fold
from kg_explain.document.deep import UnitKind

OPTIONS: dict[str, tuple[str, ...]] = {
    "proofs": ("unit",),
    "counterfactuals": ("unit", "target", "order_by"),
    "conflicts": ("unit", "facts"),
    "interactions": ("unit", "facts"),
    "distribution": ("unit",),
    "rules": ("unit", "target", "contains", "pattern", "predicate"),
    "orders": ("unit", "target", "facts", "best", "measured"),
    "edits": ("unit", "facts", "swap_for", "add", "merge"),
    "system": ("unit", "facts", "add"),
    "centrality": ("unit",),
    "repair": ("unit", "target"),
}
"""Each analysis, named as its section, and what it takes besides `budget` and `claim`."""

Text = Annotated[str, Field(pattern=r"\S")]


class Request(BaseModel):
    """The options of an analysis. The defaults are what depth deep runs."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    budget: Annotated[int, Field(ge=0)] | None = None
    claim: int | Text | None = None
    """The claim whose presence is the outcome: its index, or words of it."""
    unit: UnitKind | None = None
    target: Text | None = None
    order_by: Literal["retriever", "attention"] | None = None
    contains: Text | None = None
    pattern: re.Pattern[str] | None = None
    predicate: Callable[[str], Any] | None = None
    facts: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] | None = None
    best: Annotated[int, Field(ge=1, le=100)] = 3
    measured: bool = False
    swap_for: Text | None = None
    add: list[tuple[Text, Text, Text]] = Field(default_factory=list)
    merge: bool = False

    @classmethod
    def of(cls, kind: str, fact_count: int, **options: Any) -> Self:
        """Check options as a user gave them. One that is None takes its default."""
        if kind not in OPTIONS:
            raise InputError(f"There is no analysis {kind!r}. Choose from {', '.join(OPTIONS)}.")
        given = {name: value for name, value in options.items() if value is not None}
        taken = ("budget", *OPTIONS[kind], "claim")
        for name in sorted(given.keys() - taken):
            raise InputError(f"The analysis {kind} takes no {name}. It takes {', '.join(taken)}.")
        try:
            request = cls(**given)
        except ValidationError as error:
            fault = error.errors()[0]
            name, rule = str(fault["loc"][0]), fault["msg"].replace("Input should", "it should")
            if fault["type"] == "string_pattern_mismatch":
                rule = "it should not be blank"
            elif name == "add":
                rule = "it should list triples of subject, relation and object"
            raise InputError(f"{name} cannot be {given[name]!r}: {rule}.") from None
        request._check(kind, fact_count)
        return request

    def _check(self, kind: str, fact_count: int) -> None:
        if kind == "repair" and self.target is None:
            raise InputError("Repair needs the right answer. Give it as the target.")
        tests = (self.target, self.contains, self.pattern, self.predicate)
        if sum(test is not None for test in tests) > 1:
            raise InputError("Give only one of target, contains, pattern and predicate.")
        if self.contains is not None and not fold(self.contains):
            raise InputError(
                f"contains looks for words, and {self.contains!r} has none. Use pattern."
            )
        if self.facts and max(self.facts) >= fact_count:
            raise InputError(
                f"There is no fact {max(self.facts)}. Count the {fact_count} facts from 0."
            )
