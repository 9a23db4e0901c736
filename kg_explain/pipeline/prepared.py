"""One question, prepared: its evidence as the generator will see it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from graph_store.facts import Fact
from kg_explain.answers.reader import Reader
from kg_explain.document.logged import Logged, PromptText
from kg_explain.document.record import GeneratorSetup
from kg_explain.document.scores import Attribution
from kg_explain.generators.oracle import GeneratorOracle
from kg_explain.retrieval.result import Retrieval
from kg_explain.traces.logged_prompt import LoggedPrompt
from kg_explain.traces.steps import LoggedStep


@dataclass(frozen=True)
class PreparedQuery:
    """Everything that the analyses need, with nothing generated yet."""

    question: str
    retrieval: Retrieval
    """Only the facts that are in the prompt, in its order."""
    oracle: GeneratorOracle
    generator: GeneratorSetup | None
    """None at depth read."""
    reader: Reader
    same: Callable[[str, str], bool]
    ranks: Mapping[str, int] = field(default_factory=dict)
    """The retriever's rank by fact id; empty when it gave no order."""
    left_out: tuple[Fact, ...] = ()
    logged_prompt: LoggedPrompt | None = None
    references: Mapping[str, str] = field(default_factory=dict)
    logged_answer: str | None = None
    attribute: Callable[[], Attribution] | None = None
    retrieved_here: bool = False
    """Whether the built-in retriever found the evidence."""
    seconds: float = 0.0
    """The time that retrieval took."""
    steps: tuple[LoggedStep, ...] = ()
    """What the log shows to have led to the prompt."""
    logged: Logged = field(default_factory=Logged)
    quoted_outside: Mapping[str, PromptText] = field(default_factory=dict)
    """Filled while reading: sentences beside the evidence that state a claim."""

    def logged_run(self) -> Logged | None:
        """For the document: what the log says of the run, and what was quoted from its prompt."""
        found = self.logged.model_copy(update={"outside_evidence": [*self.quoted_outside.values()]})
        return None if found == Logged() else found

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.retrieval.facts

    @property
    def topic(self) -> list[str]:
        """The ids of the question's own entities."""
        return [entity.id for entity in self.retrieval.entities]
