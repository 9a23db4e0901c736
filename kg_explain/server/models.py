"""The workbench's one set of models, lent to each job in its turn."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from graph_store.errors import InputError, KGExplainError, ServiceError
from graph_store.store import Store
from kg_explain.audits.identity import fingerprint
from kg_explain.document.explanation import Explanation
from kg_explain.generators.oracle import GeneratorOracle
from kg_explain.generators.template import Template
from kg_explain.pipeline.explainer import Explainer
from kg_explain.server.jobs import Job, Jobs, Urgency
from kg_explain.settings import DEFAULT_MODEL, Settings
from kg_explain.traces.logged_prompt import LoggedPrompt

# A trial waits for the batch in hand.
_BATCH = 3
NO_MODEL = "No model is loaded. Start the workbench with --graph or --model."
NO_GRAPH = "No graph is open. Start the workbench with --graph."


class _TurnTaking(Explainer):
    job: Job | None = None

    def oracle(self, question: str, logged: LoggedPrompt | None = None) -> GeneratorOracle:
        oracle = super().oracle(question, logged)
        oracle.batch_size = min(oracle.batch_size, _BATCH)
        if self.job is not None:
            oracle.on_request = self.job.give_way
        return oracle


class Models:
    """Only what the command line named is ever loaded, whatever a request or a document says."""

    def __init__(
        self,
        settings: Settings,
        store: Store | None,
        generator: Any = None,
        *,
        is_demo: bool = False,
    ) -> None:
        self._is_demo = is_demo
        self._is_named = generator is not None or bool(settings.model or settings.base_url)
        self.settings = settings
        self.store = store
        self.jobs = Jobs()
        self.loading: Job | None = None
        self.name: str | None = None
        if generator is not None:
            self.name = getattr(generator, "__name__", type(generator).__name__)
        elif store is not None or settings.model or settings.base_url:
            self.name = settings.model or ("a hosted model" if settings.base_url else DEFAULT_MODEL)
        self._explainer = _TurnTaking(settings, store=store, generator=generator)

    @cached_property
    def fingerprint(self) -> str | None:
        """The graph's, as an audit records it."""
        return None if self.store is None else fingerprint(self.store)

    def load(self, on_failure: Callable[[str], None]) -> None:
        """Begin loading. Every other job waits for it."""

        def work(job: Job) -> None:
            job.stage = "Loading the models"
            try:
                self._explainer.load(for_traces=self.store is None)
            except KGExplainError as error:
                on_failure(str(error))
                raise

        if self.name is not None:
            self.loading = self.jobs.start("Loading the models", Urgency.LOADING, work)

    def check(self, *, graph: bool = False, budget: int | None = None, **options: Any) -> None:
        """Refuse, before it is queued, work that cannot be done."""
        if graph and self.store is None:
            raise InputError(NO_GRAPH)
        if self.name is None:
            raise InputError(NO_MODEL)
        if self.loading is not None and self.loading.error:
            raise ServiceError(self.loading.error)
        if budget and self.settings.budget and budget > self.settings.budget:
            raise InputError(f"The workbench allows {self.settings.budget} calls. Ask for fewer.")
        if (template := self.settings.changed(**options).template) is not None:
            Template(template)

    def explainer(self, job: Job, **options: Any) -> Explainer:
        """An explainer that gives way to more urgent jobs between its batches."""
        self.check()
        explainer = self._explainer.changed(**options)
        explainer.job = job
        return explainer

    def options_for_trace(self, options: dict[str, Any]) -> dict[str, Any]:
        """Our default model did not write a logged answer, so it is asked only on request."""
        is_asked = self._is_named or "depth" in self.settings.model_fields_set
        chosen = {"depth": self.settings.depth if is_asked else "read", **options}
        if chosen["depth"] != "read":
            self.check(**chosen)
        return chosen

    def explainer_of_trace(self, job: Job, **options: Any) -> Explainer:
        """As `explainer`, with no need of a model. The demo's graph says nothing of a log."""
        explainer = self._explainer.changed(**options)
        explainer.job, explainer.store = job, None if self._is_demo else self.store
        return explainer

    def reader(self) -> Explainer:
        """An explainer that asks no generator."""
        return self._explainer.changed(depth="read")

    def explainer_of(self, job: Job, explanation: Explanation) -> Explainer:
        """The same, with an explanation's prompt. Another model's answers would mislead."""
        setup = explanation.setup
        if setup.generator is None:
            # The log does not say which model wrote the answer, and the page says which is asked.
            return self.explainer(job, depth="quick")
        recorded = {"template": setup.generator.template, "top_k": setup.top_k, "seed": setup.seed}
        known = {name: value for name, value in recorded.items() if value is not None}
        explainer = self.explainer(job, depth="quick", **known)
        ours = explainer.oracle(explanation.question).identity["name"]
        if ours != setup.generator.name:
            raise InputError(
                f"This was explained with {setup.generator.name}, and the workbench runs {ours}. "
                "Start it with that model, or ask the question again."
            )
        return explainer
