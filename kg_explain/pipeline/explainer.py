"""Settings, a graph and loaded models: all that stays the same from question to question."""

import copy
import threading
from collections.abc import Callable
from typing import Any, Self, TypeVar, cast
from uuid import uuid4

from graph_store.errors import InputError
from graph_store.files import usable_path
from graph_store.store import Store
from kg_explain.answers.findings import Checker
from kg_explain.answers.labels import Labels, read_labels
from kg_explain.answers.same import Same
from kg_explain.document.logged import Logged
from kg_explain.generators.cache import CallCache, call_key
from kg_explain.generators.function_oracle import FunctionOracle
from kg_explain.generators.hosted import HostedModel
from kg_explain.generators.hosted.oracle import HostedOracle
from kg_explain.generators.local.on_demand import OnDemandModel
from kg_explain.generators.model import LanguageModel, as_model
from kg_explain.generators.model_oracle import ModelOracle
from kg_explain.generators.oracle import GeneratorOracle
from kg_explain.generators.remote_oracle import RemoteOracle
from kg_explain.generators.template import Template
from kg_explain.pipeline.checkers import checker_kind, checker_of
from kg_explain.pipeline.logged_request import hosted_options, local_limit
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.retriever import GraphRetriever
from kg_explain.runtime.kept import LastUsed
from kg_explain.settings import DEFAULT_ENCODER, DEFAULT_MODEL, Settings
from kg_explain.traces.logged_prompt import LoggedPrompt

Loaded = TypeVar("Loaded")

_last_labels: LastUsed[Labels] = LastUsed()


class Explainer:
    """Lends its models to each question. A model loads when the cache first lacks its output.

    Args:
        settings: The options.
        store: The graph, if there is one.
        generator: A function of the question and facts, or a `LanguageModel`.
        retriever: A function from the question to evidence.
        same: The user's own test of two answers.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        store: Store | None = None,
        generator: Any = None,
        retriever: Callable[[str], Any] | None = None,
        same: Same | None = None,
    ) -> None:
        if generator is not None and not callable(generator) and as_model(generator) is None:
            raise InputError("The generator must be a function. To name a model, pass `model`.")
        if generator is not None and (settings.model or settings.base_url):
            raise InputError("Both a generator and a model were given. Leave one out.")
        if settings.extra_body and not settings.base_url:
            raise InputError("--extra-body is for a model on a server. Name that with --base-url.")
        if settings.template is not None:
            Template(settings.template)
        checker_kind(settings)
        self.settings = settings
        self.store = store
        self.generator = generator
        self.retriever = retriever
        self.own_same = same
        self.on_stage: Callable[[str], None] | None = None
        """Told what retrieval is doing, when that takes long."""
        self.own_labels: Labels | None = None
        """In place of those that the settings name."""
        self.logged = Logged()
        """The run that is being replayed."""
        self._logged_answer: str | None = None
        self._cache = CallCache()
        self._loaded: dict[tuple[object, ...], Any] = {}
        self._loading = threading.RLock()

    def changed(self, **options: Any) -> Self:
        """An explainer with other options, sharing whatever models are already loaded."""
        other = copy.copy(self)
        other.settings = self.settings.changed(**options)
        return other

    def replaying(self, logged: Logged | None, answer: str | None) -> Self:
        """An explainer whose model is asked as the log says, with room for the logged answer."""
        other = copy.copy(self)
        other.logged, other._logged_answer = logged or Logged(), answer
        return other

    def load(self, *, for_traces: bool = False) -> None:
        """Load now whatever will be needed, so that a wrong name fails before any work."""
        _ = self.labels
        if self.settings.encoder or not (for_traces or self.retriever):
            self.encoder().load()
        if self.reads_prompts and isinstance(model := self.model(), OnDemandModel):
            model.load()

    def encoder(self) -> Encoder:
        """The retriever's encoder."""
        settings = self.settings
        return self._load(
            Encoder,
            settings.encoder or DEFAULT_ENCODER,
            query_prefix=settings.query_prefix,
            passage_prefix=settings.passage_prefix,
            device=settings.device,
            disk=self._cache_in_use(),
        )

    def model(self) -> LanguageModel:
        """The language model: the one that was given, a hosted one, or a local one."""
        settings = self.settings
        if self.generator is not None:
            return cast(LanguageModel, as_model(self.generator))
        if settings.base_url is not None:
            limits = {"concurrency": settings.concurrency, "timeout": settings.timeout}
            sent = hosted_options(settings, self.logged, self._logged_answer)
            return self._load(HostedModel, settings.base_url, settings.model, **limits, **sent)
        return self._load(
            OnDemandModel,
            settings.model or DEFAULT_MODEL,
            self._cache_in_use(),
            dtype=settings.dtype,
            device=settings.device,
            max_new_tokens=local_limit(settings, self._logged_answer),
        )

    def checker(self) -> Checker:
        """A checker for one question. It loads its model, or asks its server, on first use."""
        return checker_of(self.settings, self._cache_in_use(), self._load, self.labels)

    @property
    def labels(self) -> Labels | None:
        """The user's corrections, as their file now stands."""
        if self.own_labels is not None or self.settings.labels is None:
            return self.own_labels
        file = usable_path(self.settings.labels)
        stamp = (
            (file.absolute(), file.stat().st_mtime_ns, file.stat().st_size)
            if file.exists()
            else None
        )
        return _last_labels.get(stamp, lambda: read_labels(file, []))

    @property
    def compares_whole_answers(self) -> bool:
        """Whether the user chose a test of sameness."""
        return self.own_same is not None or self.settings.same != "auto"

    @property
    def reads_prompts(self) -> bool:
        """Whether a model will be given prompts. A function is given facts."""
        has_model = self.generator is None or as_model(self.generator) is not None
        return has_model and self.settings.depth != "read"

    @property
    def template(self) -> Template:
        return Template() if self.settings.template is None else Template(self.settings.template)

    def graph_retriever(self, store: Store | None = None) -> GraphRetriever:
        """The built-in retriever, over our graph or over an overlay of it."""
        store = self.store if store is None else store
        if store is None:
            raise InputError("There is no graph to retrieve from. Give a graph, evidence or trace.")
        top_k, hops = self.settings.top_k, self.settings.hops
        return GraphRetriever(store, self.encoder(), top_k, hops=hops, progress=self.on_stage)

    def oracle(self, question: str, logged: LoggedPrompt | None = None) -> GeneratorOracle:
        """The generator, bound to a question and to the logged prompt or else the template."""
        cache = self._cache_in_use()
        if self.settings.depth == "read":
            return FunctionOracle(_no_generator, question)
        if not self.reads_prompts:
            if self.settings.token_cap is not None:
                raise InputError("A function's tokens cannot be counted. Limit it with `budget`.")
            return FunctionOracle(self.generator, question, cache, self.settings.cache_id)
        model, prompt, cap = self.model(), logged or self.template, self.settings.token_cap
        if self.generator is None:
            kind = HostedOracle if self.settings.base_url else ModelOracle
            return kind(model, prompt, question, cache, cap)
        # A model that was handed to us is the user's code, whose identity we cannot see.
        cache_id = self.settings.cache_id
        kind = RemoteOracle if model.concurrency else ModelOracle
        return kind(model, prompt, question, cache if cache_id else None, cap, cache_id)

    def cache_mark(self) -> str:
        """A word that changes when the cache is cleared, as it must be when a model changes."""
        cache = self._cache_in_use()
        return cache.recall(call_key({}, "mark"), str, lambda: uuid4().hex) if cache else ""

    def _cache_in_use(self) -> CallCache | None:
        return self._cache if self.settings.cache else None

    def _load(self, load: Callable[..., Loaded], *arguments: object, **options: object) -> Loaded:
        key = (load, *arguments, *options.items())
        with self._loading:
            if key not in self._loaded:
                self._loaded[key] = load(*arguments, **options)
            return cast(Loaded, self._loaded[key])


def _no_generator(question: str, facts: object) -> str:
    raise InputError("Depth read asks no model. Explain the question again at depth quick.")
