"""From a question or a trace to a prepared query: get the evidence, then bind it to the models."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from graph_store.errors import InputError
from graph_store.facts import Entity
from kg_explain.answers.citations import line_label
from kg_explain.answers.corrections import CorrectedChecker
from kg_explain.answers.reader import Reader
from kg_explain.answers.same import by_user, choose_sameness
from kg_explain.answers.whole_prompt import WholePromptChecker
from kg_explain.document.logged import PromptText
from kg_explain.document.record import GeneratorSetup, LoggedMessage
from kg_explain.document.scores import Attribution
from kg_explain.generators.messages import details_of
from kg_explain.generators.oracle import GeneratorOracle
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.logged_request import replay_notes
from kg_explain.pipeline.past_answers import evidence_from_graph
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.prompt_facts import (
    facts_that_fit,
    in_messages,
    ranks_of,
    with_mentions,
    with_only_facts,
    with_passages,
)
from kg_explain.retrieval.linking import named_entities
from kg_explain.retrieval.result import Retrieval
from kg_explain.runtime.user_code import call_user_code
from kg_explain.traces.logged_prompt import LoggedPrompt
from kg_explain.traces.remainder import remainder_of
from kg_explain.traces.trace import Trace, check_question, parse_trace
from perturb.games.paths import named_nodes

_NOTHING_TO_READ = (
    'Depth read needs a logged answer. Give a trace with an "answer", or use depth quick.'
)


def prepare_question(explainer: Explainer, question: str) -> PreparedQuery:
    """Retrieve the evidence for a question, with the user's retriever or with ours."""
    question = check_question(question)
    if explainer.retriever is not None:
        return prepare_trace(explainer, retrieved_trace(explainer.retriever, question))
    if explainer.settings.depth == "read":
        raise InputError(_NOTHING_TO_READ)
    if explainer.reads_prompts:
        explainer.model()  # A mistyped name is reported before the encoder loads.
    started, retriever = time.perf_counter(), explainer.graph_retriever()
    retrieved = retriever.retrieve(question)
    seconds = time.perf_counter() - started
    prepared = prepare_evidence(explainer, question, retrieved)
    attribute = partial(retriever.attribute, question, prepared.retrieval)
    return replace(prepared, attribute=attribute, seconds=seconds, retrieved_here=True)


def retrieved_trace(retriever: Callable[[str], Any], question: str, **fields: Any) -> Trace:
    """What the user's retriever returns for a question, with these further fields of a trace."""
    found = call_user_code("The retriever", retriever, question)
    logged = found if isinstance(found, Mapping) else {"evidence": found}
    return parse_trace({**logged, "question": question, **fields})


def prepare_trace(explainer: Explainer, trace: Trace) -> PreparedQuery:
    """Take the evidence, and any prompt and answer, that the user's own system logged."""
    if not trace.has_context:
        found = evidence_from_graph(explainer, trace)
        reading = explainer.changed(depth="read").replaying(trace.logged, trace.answer)
        prepared = prepare_evidence(reading, trace.question, found)
        return replace(prepared, logged_answer=trace.answer, retrieved_here=True)
    only_reads = explainer.settings.depth == "read"
    if only_reads and trace.answer is None:
        raise InputError(_NOTHING_TO_READ)
    explainer = explainer.replaying(trace.logged, trace.answer)
    notes = (*trace.notes, *replay_notes(explainer.settings, trace.logged))
    retrieved = Retrieval(trace.facts, order=trace.order, notes=notes)
    if explainer.store is not None:
        retrieved = with_mentions(retrieved, partial(named_entities, explainer.store))
    named = named_nodes(retrieved.facts, trace.question)
    retrieved = replace(retrieved, entities=tuple(Entity(*item) for item in named.items()))
    shown, prompt, references = None, None, dict(trace.references)
    if trace.messages is not None and (explainer.reads_prompts or only_reads or trace.places):
        shown, prompt = in_messages(retrieved, trace.question, trace.messages, trace.places)
        labels = {f.id: line_label(prompt.text_at(i)) for i, f in enumerate(shown.facts)}
        references = references or {key: label for key, label in labels.items() if label}
    prepared = prepare_evidence(explainer, trace.question, retrieved, shown, prompt)
    after = enumerate(trace.dropped if prepared.ranks else (), len(prepared.ranks) + 1)
    return replace(
        prepared,
        references=references,
        logged_answer=trace.answer,
        attribute=partial(_attribute, explainer, prepared) if explainer.settings.encoder else None,
        steps=trace.steps,
        left_out=(*prepared.left_out, *trace.dropped),
        ranks={**prepared.ranks, **{fact.id: rank for rank, fact in after}},
    )


def prepare_evidence(
    explainer: Explainer,
    question: str,
    retrieved: Retrieval,
    shown: Retrieval | None = None,
    logged: LoggedPrompt | None = None,
) -> PreparedQuery:
    """Bind evidence to the generator and the checker. Every query is made here.

    Args:
        explainer: Lends the models.
        question: As the generator will see it.
        retrieved: All the facts that were found.
        shown: Exactly those that the prompt holds. By default, as many as fit the model's window.
        logged: The prompt that the user's system sent. By default, the template is filled in.
    """
    oracle = explainer.oracle(question, logged)
    if shown is None:
        retrieved = with_passages(retrieved) if explainer.settings.passages else retrieved
        shown = with_only_facts(
            retrieved, facts_that_fit(retrieved.facts, ranks_of(retrieved), oracle)
        )
    if not oracle.fits(shown.facts):
        raise InputError(
            "The prompt is too long for this model's window. "
            "Name the model that your system used with --model."
        )
    checker, run = explainer.checker(), explainer.logged
    remainder = remainder_of(logged, question) if logged else run.outside_evidence
    outside: dict[str, PromptText] = {}
    if remainder or run.cut:
        checker = WholePromptChecker(checker, shown.facts, remainder, is_cut=bool(run.cut))
        outside = checker.quoted
    if (labels := explainer.labels) is not None:
        checker = CorrectedChecker(checker, labels)
    reader = Reader(question, shown.facts, [e.id for e in shown.entities], checker)
    if explainer.own_same is not None:
        same = by_user(partial(call_user_code, "The sameness test", explainer.own_same))
    else:
        same = choose_sameness(explainer.settings.same, reader, oracle, explainer.encoder)
    in_prompt = {fact.id for fact in shown.facts}
    left_out = tuple(fact for fact in retrieved.facts if fact.id not in in_prompt)
    setup, ranks = _generator_setup(explainer, oracle, logged), ranks_of(retrieved)
    return PreparedQuery(
        question,
        shown,
        oracle,
        setup,
        reader,
        same,
        ranks,
        left_out,
        logged_prompt=logged,
        logged=run,
        quoted_outside=outside,
    )


def prompt_of_reading(prepared: PreparedQuery) -> GeneratorSetup | None:
    """The logged prompt of a query that asks no generator, whose document does not hold it."""
    if prepared.generator or prepared.logged_prompt is None:
        return None
    return GeneratorSetup(kind="hosted", name="logged", **_recorded_prompt(prepared.logged_prompt))


def _recorded_prompt(logged: LoggedPrompt) -> dict[str, Any]:
    """The `messages` and `places` with which a `GeneratorSetup` holds a logged prompt."""
    return {
        "messages": [
            LoggedMessage(role=turn.role, content=turn.content, details=details_of(turn))
            for turn in logged.messages
        ],
        "places": [list(map(tuple, places)) for places in logged.places],
    }


def _generator_setup(
    explainer: Explainer, oracle: GeneratorOracle, logged: LoggedPrompt | None
) -> GeneratorSetup | None:
    if explainer.settings.depth == "read":
        return None
    kind = "hosted" if explainer.settings.base_url else "local"
    setup = {key: oracle.identity.get(key) for key in ("name", "dtype", "max_new_tokens")}
    setup["name"] = getattr(explainer.generator, "shown_name", setup["name"])
    if logged is not None:
        setup |= _recorded_prompt(logged)
    elif explainer.reads_prompts:
        setup["template"] = explainer.template.text
    return GeneratorSetup.model_validate(
        {"kind": kind if explainer.generator is None else "callable", **setup}
    )


def _attribute(explainer: Explainer, prepared: PreparedQuery) -> Attribution:
    from kg_explain.retrieval.attribution import attribute_facts

    return attribute_facts(explainer.encoder(), prepared.question, prepared.facts)
