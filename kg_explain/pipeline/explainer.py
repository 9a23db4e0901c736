"""Settings, a graph and loaded models: all that stays the same from question to question."""

import copy
import json
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar, cast

from graph_store.errors import InputError
from graph_store.facts import Entity, Fact
from graph_store.store import Store
from kg_explain.answers.citations import line_label
from kg_explain.answers.findings import Checker
from kg_explain.answers.reader import Reader
from kg_explain.answers.same import Same, by_user, choose_sameness
from kg_explain.document.record import GeneratorSetup, LoggedMessage
from kg_explain.document.scores import Attribution
from kg_explain.generators.cache import CallCache
from kg_explain.generators.function_oracle import FunctionOracle
from kg_explain.generators.hosted import HostedModel
from kg_explain.generators.hosted.oracle import HostedOracle
from kg_explain.generators.local.on_demand import OnDemandModel
from kg_explain.generators.messages import details_of
from kg_explain.generators.model import LanguageModel, as_model
from kg_explain.generators.model_oracle import ModelOracle
from kg_explain.generators.oracle import GeneratorOracle
from kg_explain.generators.remote_oracle import RemoteOracle
from kg_explain.generators.template import Template
from kg_explain.pipeline.checkers import checker_kind, checker_of
from kg_explain.pipeline.prepared import (
    PreparedQuery,
    in_messages,
    narrowed,
    pack,
    ranks_of,
    with_mentions,
    with_passages,
)
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.linking import named_entities
from kg_explain.retrieval.result import Retrieval
from kg_explain.retrieval.retriever import GraphRetriever
from kg_explain.runtime.user_code import call_user_code
from kg_explain.settings import DEFAULT_ENCODER, DEFAULT_MODEL, Settings
from kg_explain.traces.logged_prompt import LoggedPrompt
from kg_explain.traces.trace import Trace, check_question, parse_trace
from perturb.games.paths import named_nodes

Loaded = TypeVar("Loaded")

_NOTHING_TO_READ = (
    'Depth read needs a logged answer. Give a trace with an "answer", or use depth quick.'
)


class Explainer:
    """Prepares questions and traces. A model loads when the cache first lacks its output.

    `generator` is a function of the question and facts, or a `LanguageModel`; `retriever` is a
    function from the question to evidence; `same` is the user's own test of two answers.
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
        self._cache = CallCache()
        self._loaded: dict[tuple[object, ...], Any] = {}
        self._loading = threading.RLock()

    def changed(self, **options: Any) -> Self:
        """An explainer with other options, sharing whatever models are already loaded."""
        other = copy.copy(self)
        other.settings = self.settings.changed(**options)
        return other

    def load(self, *, for_traces: bool = False) -> None:
        """Load now whatever will be needed, so that a wrong name fails before any work."""
        if self.settings.encoder or not (for_traces or self.retriever):
            self.encoder().load()
        if self._reads_prompts() and isinstance(model := self.model(), OnDemandModel):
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
        length = {"max_new_tokens": settings.max_new_tokens} if settings.max_new_tokens else {}
        if self.generator is not None:
            return cast(LanguageModel, as_model(self.generator))
        if settings.base_url is not None:
            limits = {"concurrency": settings.concurrency, "timeout": settings.timeout}
            sent = {"extra_body": json.dumps(settings.extra_body or {}), **length}
            return self._load(HostedModel, settings.base_url, settings.model, **limits, **sent)
        name, where = settings.model or DEFAULT_MODEL, {"device": settings.device, **length}
        return self._load(OnDemandModel, name, self._cache_in_use(), dtype=settings.dtype, **where)

    def checker(self) -> Checker:
        """A checker for one question. It loads its model, or asks its server, on first use."""
        return checker_of(self.settings, self._cache_in_use(), self._load)

    def retrieve(self, question: str, store: Store | None = None) -> Retrieval:
        """What the built-in retriever finds, in our graph or in an overlay of it."""
        return self._graph_retriever(store).retrieve(question)

    def prepare(self, question: str) -> PreparedQuery:
        """Retrieve the evidence for a question."""
        question = check_question(question)
        started = time.perf_counter()
        if self.settings.depth == "read" and self.retriever is None:
            raise InputError(_NOTHING_TO_READ)
        if self.retriever is not None:
            found = call_user_code("The retriever", self.retriever, question)
            logged = found if isinstance(found, Mapping) else {"evidence": found}
            return self.prepare_trace(parse_trace({**logged, "question": question}))
        if self._reads_prompts():
            self.model()  # A mistyped name is reported before the encoder loads.
            started = time.perf_counter()
        retrieval = self.retrieve(question)
        seconds = time.perf_counter() - started
        prepared = self.prepare_retrieved(question, retrieval)
        attribute = partial(self._graph_retriever().attribute, question, prepared.retrieval)
        return replace(prepared, attribute=attribute, seconds=seconds, retrieved_here=True)

    def prepare_trace(self, trace: Trace) -> PreparedQuery:
        """Take the evidence, and any prompt and answer, that the user's own system logged."""
        if self.settings.depth == "read" and trace.answer is None:
            raise InputError(_NOTHING_TO_READ)
        retrieval = Retrieval(trace.facts, order=trace.order, notes=trace.notes)
        if self.store is not None:
            retrieval = with_mentions(retrieval, partial(named_entities, self.store))
        named = named_nodes(retrieval.facts, trace.question)
        retrieval = replace(retrieval, entities=tuple(Entity(*item) for item in named.items()))
        is_shown = self._reads_prompts() or self.settings.depth == "read" or trace.places
        if trace.messages is None or not is_shown:
            prepared = self.prepare_retrieved(trace.question, retrieval)
            references = dict(trace.references)
        else:
            shown, prompt = in_messages(retrieval, trace.question, trace.messages, trace.places)
            prepared = self._prepare(trace.question, retrieval, shown, prompt)
            labels = {f.id: line_label(prompt.text_at(i)) for i, f in enumerate(shown.facts)}
            references = dict(trace.references) or {k: v for k, v in labels.items() if v}
        attribute = partial(self._attribute, prepared) if self.settings.encoder else None
        after = enumerate(trace.dropped if prepared.ranks else (), len(prepared.ranks) + 1)
        return replace(
            prepared,
            references=references,
            logged_answer=trace.answer,
            attribute=attribute,
            steps=trace.steps,
            left_out=(*prepared.left_out, *trace.dropped),
            ranks={**prepared.ranks, **{fact.id: rank for rank, fact in after}},
        )

    def prepare_retrieved(self, question: str, retrieval: Retrieval) -> PreparedQuery:
        """Pack retrieved facts into our own prompt."""
        if self.settings.passages:
            retrieval = with_passages(retrieval)
        oracle = self.oracle(question)
        shown = narrowed(retrieval, pack(retrieval.facts, ranks_of(retrieval), oracle))
        return self._prepare(question, retrieval, shown, None)

    def oracle(self, question: str, logged: LoggedPrompt | None = None) -> GeneratorOracle:
        """The generator, bound to a question and to the logged prompt or else the template."""
        cache = self._cache_in_use()
        if self.settings.depth == "read":
            return FunctionOracle(_no_generator, question)
        if not self._reads_prompts():
            if self.settings.token_cap is not None:
                raise InputError("A function's tokens cannot be counted. Limit it with `budget`.")
            return FunctionOracle(self.generator, question, cache, self.settings.cache_id)
        model, prompt, cap = self.model(), logged or self._template(), self.settings.token_cap
        if self.generator is None:
            kind = HostedOracle if self.settings.base_url else ModelOracle
            return kind(model, prompt, question, cache, cap)
        # A model that was handed to us is the user's code, whose identity we cannot see.
        cache_id = self.settings.cache_id
        kind = RemoteOracle if model.concurrency else ModelOracle
        return kind(model, prompt, question, cache if cache_id else None, cap, cache_id)

    def prepare_exactly(
        self,
        question: str,
        shown: Retrieval,
        logged: LoggedPrompt | None,
        ranks: Mapping[str, int],
        left_out: tuple[Fact, ...],
    ) -> PreparedQuery:
        """A query whose prompt holds exactly these facts."""
        oracle = self.oracle(question, logged)
        if not oracle.fits(shown.facts):
            raise InputError(
                "The prompt is too long for this model's window. "
                "Name the model that your system used with --model."
            )
        reader = Reader(question, shown.facts, [e.id for e in shown.entities], self.checker())
        setup = None if self.settings.depth == "read" else self._generator_setup(oracle, logged)
        same = self._sameness(reader, oracle)
        return PreparedQuery(question, shown, oracle, setup, reader, same, ranks, left_out, logged)

    def _prepare(
        self, question: str, retrieved: Retrieval, shown: Retrieval, logged: LoggedPrompt | None
    ) -> PreparedQuery:
        in_prompt = {fact.id for fact in shown.facts}
        left_out = tuple(fact for fact in retrieved.facts if fact.id not in in_prompt)
        return self.prepare_exactly(question, shown, logged, ranks_of(retrieved), left_out)

    def _sameness(self, reader: Reader, oracle: GeneratorOracle) -> Same:
        if self.own_same is not None:
            return by_user(partial(call_user_code, "The sameness test", self.own_same))
        return choose_sameness(self.settings.same, reader, oracle, self.encoder)

    def _generator_setup(
        self, oracle: GeneratorOracle, logged: LoggedPrompt | None
    ) -> GeneratorSetup:
        kind = "hosted" if self.settings.base_url else "local"
        setup = {key: oracle.identity.get(key) for key in ("name", "dtype", "max_new_tokens")}
        setup["name"] = getattr(self.generator, "shown_name", setup["name"])
        if logged is not None:
            setup["messages"] = [
                LoggedMessage(role=turn.role, content=turn.content, details=details_of(turn))
                for turn in logged.messages
            ]
            setup["places"] = [list(map(tuple, places)) for places in logged.places]
        elif self._reads_prompts():
            setup["template"] = self._template().text
        return GeneratorSetup.model_validate(
            {"kind": kind if self.generator is None else "callable", **setup}
        )

    def _graph_retriever(self, store: Store | None = None) -> GraphRetriever:
        store = self.store if store is None else store
        if store is None:
            raise InputError("There is no graph to retrieve from. Give a graph, evidence or trace.")
        top_k, hops = self.settings.top_k, self.settings.hops
        return GraphRetriever(store, self.encoder(), top_k, hops=hops, progress=self.on_stage)

    def _attribute(self, prepared: PreparedQuery) -> Attribution:
        from kg_explain.retrieval.attribution import attribute_facts

        return attribute_facts(self.encoder(), prepared.question, prepared.facts)

    def _cache_in_use(self) -> CallCache | None:
        return self._cache if self.settings.cache else None

    def _template(self) -> Template:
        return Template() if self.settings.template is None else Template(self.settings.template)

    def _reads_prompts(self) -> bool:
        has_model = self.generator is None or as_model(self.generator) is not None
        return has_model and self.settings.depth != "read"

    def _load(self, load: Callable[..., Loaded], *arguments: object, **options: object) -> Loaded:
        key = (load, *arguments, *options.items())
        with self._loading:
            if key not in self._loaded:
                self._loaded[key] = load(*arguments, **options)
            return cast(Loaded, self._loaded[key])


def _no_generator(question: str, facts: object) -> str:
    raise InputError("Depth read asks no model. Explain the question again at depth quick.")
