"""The options that several analyses take. An analysis with more of them subclasses these."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from graph_store.errors import InputError
from perturb.vocabulary import Level


def flag(metavar: str, meaning: str, name: str = "") -> Any:
    """Makes an option a flag of `kg-explain analyse` too. A switch has no metavar."""
    return Field(description=meaning, json_schema_extra={"metavar": metavar, "flag": name})


Count = Annotated[int, Field(ge=0)]
Text = Annotated[str, Field(pattern=r"\S")]
Target = Annotated[Text | None, flag("ANSWER", "The answer to aim for.")]
Triples = Annotated[list[tuple[Text, Text, Text]], flag("S|P|O", "A fact to add; repeatable.")]


class Options(BaseModel):
    """What every analysis takes. The defaults are what depth deep runs."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    budget: Annotated[Count | None, flag("CALLS", "The most further evaluations.")] = None
    unit: Annotated[Level | None, flag("NAME", "edge, node, path, relation or source.")] = None
    claim: Annotated[
        int | Text | None, flag("INDEX|WORDS", "The claim to analyse. Default: the main one.")
    ] = None

    @classmethod
    def of(cls, kind: str, fact_count: int, **options: Any) -> Self:
        """Check options as a user gave them. One that is None takes its default."""
        given = {name: value for name, value in options.items() if value is not None}
        for name in sorted(given.keys() - cls.model_fields.keys()):
            taken = ", ".join(cls.model_fields)
            raise InputError(f"The analysis {kind} takes no {name}. It takes {taken}.")
        try:
            return cls.model_validate(given, context=fact_count)
        except ValidationError as error:
            fault = error.errors()[0]
            name, rule = str(fault["loc"][0]), fault["msg"].replace("Input should", "it should")
            if fault["type"] == "string_pattern_mismatch":
                rule = "it should not be blank"
            elif name == "add":
                rule = "it should list triples of subject, relation and object"
            raise InputError(f"{name} cannot be {given[name]!r}: {rule}.") from None


class FactOptions(Options):
    """For an analysis that works on some facts: by default, those of the proof."""

    facts: Annotated[
        Annotated[list[Count], Field(min_length=1)] | None,
        flag("INDEX", "A fact to work on, from 0; repeatable.", "--fact"),
    ] = None

    @model_validator(mode="after")
    def _facts_exist(self, info: ValidationInfo) -> Self:
        if self.facts and info.context is not None and max(self.facts) >= info.context:
            raise InputError(
                f"There is no fact {max(self.facts)}. Count the {info.context} facts from 0."
            )
        return self
