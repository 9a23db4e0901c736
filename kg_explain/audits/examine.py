"""Explaining one question of an audit, and judging the answer."""

import math
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from graph_store.errors import InputError, KGExplainError, ServiceError
from graph_store.names import mentions
from kg_explain.analyses.running import AnalysedRun
from kg_explain.audits.graph_stages import Loss
from kg_explain.audits.overlap import overlaps
from kg_explain.audits.questions import Item
from kg_explain.audits.result import FactUse, Measures, Result
from kg_explain.audits.stages import is_right_without_evidence, loss_in_graph, place_gold, stage_of
from kg_explain.audits.support import support_of
from kg_explain.document.claims import STATED
from kg_explain.document.explanation import Explanation
from kg_explain.document.record import GeneratorSetup
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.levels import LEVELS
from kg_explain.pipeline.past_answers import is_past_answer
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.preparing import prepare_question, prepare_trace, prompt_of_reading
from kg_explain.retrieval.linking import named_entities
from kg_explain.traces.trace import parse_trace
from perturb.games.oracle import BudgetExhaustedError


@dataclass(frozen=True)
class Outcome:
    """A result, with its explanation unless it failed."""

    result: Result
    explanation: Explanation | None = None
    service_failed: bool = False
    """Whether the fault lay with a model or server, not with the question."""
    prompt: GeneratorSetup | None = None
    """The logged prompt, where the explanation asked no model and so does not hold it."""


def failure(item: Item, error: str, *, service_failed: bool = False) -> Outcome:
    """The outcome of a question that could not be explained."""
    result = Result(
        id=item.id, key=item.key, question=item.question, gold_answers=[*item.answers], error=error
    )
    return Outcome(result, None, service_failed)


def examine(explainer: Explainer, item: Item) -> Outcome:
    """Whatever goes wrong is recorded in the outcome, so that the other questions go on."""
    if item.problem is not None:
        return failure(item, item.problem)
    try:
        return _examine(explainer, item)
    except KGExplainError as error:
        return failure(item, str(error), service_failed=isinstance(error, ServiceError))
    except Exception as error:
        return failure(item, f"Unexpected {type(error).__name__}: {error}", service_failed=True)


def prepare_item(explainer: Explainer, item: Item) -> PreparedQuery:
    """The item's evidence. Its gold answers and facts have no part in it."""
    if item.trace is None:
        return prepare_question(explainer, item.question)
    return prepare_trace(explainer, parse_trace(item.trace))


def _examine(explainer: Explainer, item: Item) -> Outcome:
    prepared = prepare_item(explainer, item)
    run = AnalysedRun(explainer, prepared)
    run.prove()
    answer, reader = run.results.answer, prepared.reader
    correct = None
    if item.answers:
        correct = not run.results.refuses and reader.is_correct(answer, item.answers)
    is_misled = correct is False and is_right_without_evidence(run, item)
    critical, fragility, confidence = _critical_facts(run), _fragility(run, item), _confidence(run)
    run.measure()
    # Whether a server can score is known only once influence has asked it.
    confidence = _confidence(run) if confidence is None else confidence
    run.deepen()
    e = run.document()
    support = support_of(e, critical, reader)
    uses = support["facts"]
    rests_on = [prepared.facts[part[0]] for part in support["rests_on"]]
    is_stated = any(claim.main and claim.verdict in STATED for claim in e.claims)
    place = place_gold(explainer, prepared, item, rests_on if correct and is_stated else [])
    measures = Measures(
        retrieval_failure=None if place.retrieved is None else 1 - place.retrieved,
        generation_anomaly=_generation_anomaly(explainer, prepared, e, uses),
        confidence=confidence,
        standard_anomaly=None if place.in_graph is None else float(not place.in_graph),
        topic_relevance=_topic_relevance(explainer, prepared),
        **fragility,
        **overlaps(e.answer, item.answers),
    )
    loss = Loss("right_without_evidence") if is_misled else None
    if correct is False:
        loss = loss or loss_in_graph(explainer.store, item, reader, place)
        # What the user's own retriever and prompt did is not known without their context.
        is_unseen = is_past_answer(prepared)
        loss = loss or Loss("unclear" if is_unseen else stage_of(item, reader, e, place, rests_on))
    warned = [w.kind for own in (e.warnings, *(c.warnings for c in e.claims)) for w in own or ()]
    warned += ["duplicate_entity"] if loss and loss.duplicates else []
    result = Result(
        id=item.id,
        key=item.key,
        question=item.question,
        gold_answers=[*item.answers],
        logged=prepared.logged.model_copy(update={"request": {}}),
        answer=e.answer,
        verdict=e.verdict,
        correct=correct,
        stage=loss.stage if loss else None,
        stage_note=loss.note if loss else "",
        duplicates=[*loss.duplicates] if loss else [],
        warnings=sorted(set(warned)),
        tool_calls=_tool_calls(e),
        without_context=is_past_answer(prepared),
        flag=e.verdict if correct and e.verdict in ("memory", "shortcut") else None,
        measures=measures,
        alignment={level: getattr(e.alignment, level) for level in LEVELS},
        proof_rank=max((use.rank for use in uses if use.in_proof and use.rank), default=None),
        gold_rank=place.rank,
        gold_hops=place.hops,
        cuts=sorted(prepared.retrieval.cuts),
        weak_retrieval=prepared.retrieval.weak,
        left_out=len(prepared.left_out),
        prompt_cut=prepared.oracle.cut() is not None,
        out_of_budget=e.verdict == "undetermined" and e.proof.out_of_budget,
        calls=e.cost.calls,
        **support,
    )
    return Outcome(result, e, prompt=prompt_of_reading(prepared))


def _tool_calls(e: Explanation) -> dict[str, tuple[int, int]]:
    calls = Counter(step.name for step in e.steps if step.kind == "tool")
    empty = Counter(step.name for step in e.steps if step.kind == "tool" and not step.facts)
    return {name: (empty[name], count) for name, count in calls.items()}


def _critical_facts(run: AnalysedRun) -> set[int]:
    """The facts whose removal alone changes the answer. Those of the proof are tried."""
    game, found = run.game, set()
    with suppress(BudgetExhaustedError):
        for index in run.results.proof_facts or () if run.results.proof.sufficient else ():
            if not game.holds([game.without([index])])[0]:
                found.add(index)
    return found


def _fragility(run: AnalysedRun, item: Item) -> dict[str, float]:
    """Ask each rephrasing once. These calls count against the question's budget."""
    if item.trace is not None:
        return {}
    ours = {fact.id for fact in run.prepared.facts}
    shared: list[float] = []
    changed: list[float] = []
    for wording in item.rephrasings:
        try:
            other = prepare_question(run.explainer, wording)
        except InputError:
            shared.append(0.0)
            changed.append(True)
            continue
        theirs = {fact.id for fact in other.facts}
        shared.append(len(ours & theirs) / len(ours | theirs) if ours | theirs else 1.0)
        with suppress(BudgetExhaustedError):
            changed.append(not run.prepared.same(run.game.answer, run.answer_of_other_query(other)))
    figures = {"prompt_fragility": [1 - jaccard for jaccard in shared], "answer_change": changed}
    return {name: fmean(values) for name, values in figures.items() if values}


def _confidence(run: AnalysedRun) -> float | None:
    if run.results.regenerated is None and run.prepared.oracle.can_score:
        with suppress(BudgetExhaustedError):
            return math.exp(min(run.game.values([run.game.full])[0], 0))
    return None


def _generation_anomaly(
    explainer: Explainer, prepared: PreparedQuery, e: Explanation, uses: Collection[FactUse]
) -> float | None:
    if e.sufficient is None:
        return None
    named = {node.id: node.label for node in e.answer_entities}
    if not named and explainer.store is not None:
        named = {entity.id: entity.label for entity in named_entities(explainer.store, e.answer)}
    if not named:
        # A name that is in neither the evidence nor the graph; else there is nothing to check.
        return 1.0 if e.verdict in ("shortcut", "memory") else None
    used = [fact for fact, use in zip(prepared.facts, uses, strict=True) if use.used]
    supporting = [] if e.verdict == "memory" else used
    return fmean(
        not any(key in fact.nodes or mentions(fact.text, label) for fact in supporting)
        for key, label in named.items()
    )


def _topic_relevance(explainer: Explainer, prepared: PreparedQuery) -> float | None:
    if not prepared.facts or not (prepared.retrieved_here or explainer.settings.encoder):
        return None
    encoder = explainer.encoder()
    facts = encoder.embed_passages([fact.text for fact in prepared.facts])
    # Rounded, since the last digits depend on which texts were embedded together.
    return round(float((facts @ encoder.embed_queries([prepared.question])[0]).mean()), 4)
