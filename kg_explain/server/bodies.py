"""What a request may say, and what it is told. No field names a file, an address or a model."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

from kg_explain.analyses.table import ANALYSES
from kg_explain.document.record import Depth
from kg_explain.server.jobs import State
from kg_explain.server.messages import without_folders
from perturb.vocabulary import Level

MOST_CALLS = 5_000
MOST_FACTS = 100
LONGEST_TEXT = 20_000

Line = Annotated[str, Field(max_length=2_000, pattern=r"\S")]
Text = Annotated[str, Field(max_length=LONGEST_TEXT, pattern=r"\S")]
Budget = Annotated[int, Field(ge=1, le=MOST_CALLS)]
TopK = Annotated[int, Field(ge=1, le=MOST_FACTS)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Changes(Body):
    """Whatever is left out stays as the workbench was started."""

    top_k: TopK | None = None
    passages: bool | None = None
    template: Text | None = None
    """A prompt with {facts} and {question} in it."""
    depth: Depth | None = None
    budget: Budget | None = None

    def options(self) -> dict[str, Any]:
        """The settings that were given."""
        return self.model_dump(include=set(Changes.model_fields), exclude_none=True)


class Ask(Changes):
    """A question to explain, or a logged run of your own system."""

    question: Line | None = None
    """With a trace, needed only to pick one of several runs."""
    trace: dict[str, JsonValue] | list[JsonValue] | None = None
    """A log in any format. It needs no graph. Unless a model was named, it is only read."""

    @model_validator(mode="after")
    def _given(self) -> Self:
        if self.question is None and self.trace is None:
            raise ValueError("give a question or a trace")
        return self


class ClaimLabel(Body):
    """Your own verdict on one claim."""

    claim: Annotated[int, Field(ge=0)]
    """Its index in the explanation's `claims`."""
    label: bool
    """Whether the evidence supports it."""


class NewFact(Body):
    """A triple, a passage (`text` alone), or a triple with its own wording."""

    subject: Text | None = None
    predicate: Text | None = None
    object: Text | None = None
    text: Text | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        parts = (self.subject, self.predicate, self.object)
        if not all(parts) and (any(parts) or not self.text):
            raise ValueError("give a subject, a predicate and an object, or a text")
        return self


class Trial(Body):
    """The prompt to try."""

    facts: Annotated[list[Annotated[int, Field(ge=0)] | NewFact], Field(max_length=1_000)]
    """In prompt order: indices into the explanation's `evidence`, and new facts."""
    template: Text | None = None


class Analysis(Body):
    """One analysis, as `kg-explain analyse` runs it."""

    kind: Literal[tuple(ANALYSES)]  # type: ignore[valid-type]
    unit: Level | None = None
    target: Line | None = None
    """The answer to aim for. Repair needs one."""
    budget: Budget | None = None


class Search(Body):
    """A question to retrieve for."""

    question: Line
    top_k: TopK | None = None


class Rerun(Changes):
    """An audit's questions, with its settings or with changes to them."""

    sample: Annotated[int, Field(ge=1)] | None = None
    """How many questions, chosen by the seed. Without it, all."""
    ids: list[str] | None = None
    """The questions to choose from. Without it, all."""


class Progress(BaseModel):
    """How far a job has come."""

    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)

    id: str
    title: str
    state: State
    stage: str
    seconds: int
    """How long it has been waiting, or running."""
    waits_for: str | None
    """The title of the job that is ahead of it."""
    done: int
    """Calls for an explanation, and questions for an audit."""
    total: int | None
    revision: int
    """Rises whenever there is more to show."""
    error: Annotated[str, AfterValidator(without_folders)] | None
    notice: str | None
    """What is holding it up, such as a server that timed out and is being asked again."""


class Started(BaseModel):
    """The id that a result will have, and the job that is making it."""

    id: str
    job: Progress


class TrialResult(BaseModel):
    """The answer to an edited prompt."""

    answer: str
    changed: bool
    prompt: str | None
    seconds: float


class Problem(BaseModel):
    """The cause and the fix, in one line."""

    detail: str
