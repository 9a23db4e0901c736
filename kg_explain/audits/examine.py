"""Explaining one question of an audit, and judging the answer."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from graph_store.errors import InputError, KGExplainError, ServiceError
from graph_store.names import mentions
from kg_explain.analyses.running import AnalysedRun
from kg_explain.answers.correctness import is_correct, overlaps
from kg_explain.audits import gold
from kg_explain.audits.questions import Item
from kg_explain.audits.result import FactUse, Measures, Result, Stage
from kg_explain.document.claims import grounded_facts
from kg_explain.document.explanation import Explanation
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.levels import LEVELS
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.retrieval.linking import named_entities
from kg_explain.traces.trace import parse_trace
from perturb.estimators.used import used_units
from perturb.games.oracle import BudgetExhaustedError


@dataclass(frozen=True)
class Outcome:
    """A result, with its explanation unless it failed."""

    result: Result
    explanation: Explanation | None = None
    service_failed: bool = False
    """Whether the fault lay with a model or server, not with the question."""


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
        return explainer.prepare(item.question)
    return explainer.prepare_trace(parse_trace(item.trace))


def _examine(explainer: Explainer, item: Item) -> Outcome:
    prepared = prepare_item(explainer, item)
    run = AnalysedRun(explainer, prepared)
    run.prove()
    critical, fragility, confidence = _critical(run), _fragility(run, item), _confidence(run)
    run.measure()
    # Whether a server can score is known only once influence has asked it.
    confidence = _confidence(run) if confidence is None else confidence
    run.deepen()
    e = run.document()
    retrieved = sorted(
        [*prepared.facts, *prepared.left_out], key=lambda f: prepared.ranks.get(f.id, 0)
    )
    uses, found = _fact_uses(e, critical), gold.recall(item, retrieved)
    measures = Measures(
        retrieval_failure=None if found is None else 1 - found,
        generation_anomaly=_generation_anomaly(explainer, prepared, e, uses),
        confidence=confidence,
        standard_anomaly=_standard_anomaly(explainer, prepared, item, found),
        topic_relevance=_topic_relevance(explainer, prepared),
        **fragility,
        **overlaps(e.answer, item.answers),
    )
    correct = (
        e.verdict != "abstained" and is_correct(prepared.query, e.answer, item.answers)
        if item.answers
        else None
    )
    result = Result(
        id=item.id,
        key=item.key,
        question=item.question,
        gold_answers=[*item.answers],
        answer=e.answer,
        verdict=e.verdict,
        correct=correct,
        stage=_stage(item, prepared, e, measures) if correct is False else None,
        flag=e.verdict if correct and e.verdict in ("memory", "shortcut") else None,
        measures=measures,
        alignment={level: getattr(e.alignment, level) for level in LEVELS},
        proof_rank=max((use.rank for use in uses if use.in_proof and use.rank), default=None),
        gold_rank=gold.depth_needed(item, retrieved) if prepared.ranks and found == 1 else None,
        left_out=len(prepared.left_out),
        prompt_cut=prepared.oracle.cut() is not None,
        out_of_budget=e.verdict == "undetermined" and "Raise it" in e.proof.reason,
        calls=e.cost.calls,
        facts=uses,
    )
    return Outcome(result, e)


def _proof_facts(e: Explanation) -> set[int]:
    return {*(e.sufficient or ()), *(e.linking or ()), *grounded_facts(e.claims)}


def _fact_uses(e: Explanation, critical: Collection[int]) -> list[FactUse]:
    proof = _proof_facts(e)
    effects = [unit.effect for unit in e.levels.edge.units] if e.levels.edge else []
    influential = {i for i, is_used in enumerate(used_units(effects)) if is_used}
    # A fact that states an untested claim cannot be called unused.
    stated = (claim for claim in e.claims if claim.verdict == "supported" and e.sufficient is None)
    influential |= {index for claim in stated for index in claim.facts}
    return [
        FactUse(
            **fact.model_dump(
                include={"id", "subject_id", "object_id", "predicate", "kind", "rank"}
            ),
            subject=fact.subject[:200],
            object=fact.object[:200],
            sources=list(dict.fromkeys(source.document for source in fact.sources)),
            in_proof=index in proof,
            used=index in proof or index in (e.necessary or ()) or index in influential,
            critical=index in critical,
            bridge=index in (e.alignment.bridges or ()),
        )
        for index, fact in enumerate(e.evidence)
    ]


def _critical(run: AnalysedRun) -> set[int]:
    """The facts whose removal alone changes the answer. Those of the proof are tried."""
    game, found = run.game, set()
    with suppress(BudgetExhaustedError):
        for index in run.findings.proof_facts or () if run.findings.sets.sufficient else ():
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
            other = run.explainer.prepare(wording)
        except InputError:
            shared.append(0.0)
            changed.append(True)
            continue
        theirs = {fact.id for fact in other.facts}
        shared.append(len(ours & theirs) / len(ours | theirs) if ours | theirs else 1.0)
        with suppress(BudgetExhaustedError):
            changed.append(not run.prepared.same(run.game.answer, run.answer_aside(other)))
    figures = {"prompt_fragility": [1 - jaccard for jaccard in shared], "answer_change": changed}
    return {name: fmean(values) for name, values in figures.items() if values}


def _confidence(run: AnalysedRun) -> float | None:
    if run.findings.regenerated is None and run.prepared.oracle.can_score:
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


def _standard_anomaly(
    explainer: Explainer, prepared: PreparedQuery, item: Item, found: float | None
) -> float | None:
    if found == 1:
        return 0.0
    if found is None or explainer.store is None:
        return None
    supported = gold.graph_supports(explainer.store, item, _topic_in_graph(explainer, prepared))
    return None if supported is None else float(not supported)


def _topic_in_graph(explainer: Explainer, prepared: PreparedQuery) -> list[str]:
    if prepared.retrieved_here or explainer.store is None:
        return prepared.topic
    return [entity.id for entity in named_entities(explainer.store, prepared.question)]


def _topic_relevance(explainer: Explainer, prepared: PreparedQuery) -> float | None:
    if not prepared.facts or not (prepared.retrieved_here or explainer.settings.encoder):
        return None
    encoder = explainer.encoder()
    facts = encoder.embed_passages([fact.text for fact in prepared.facts])
    # Rounded, since the last digits depend on which texts were embedded together.
    return round(float((facts @ encoder.embed_queries([prepared.question])[0]).mean()), 4)


def _stage(item: Item, prepared: PreparedQuery, e: Explanation, measures: Measures) -> Stage:
    """The earliest stage at which the right answer was lost."""
    if measures.standard_anomaly:
        return "not_in_graph"
    if measures.retrieval_failure:
        return "not_retrieved"
    if gold.recall(item, prepared.facts) not in (None, 1):
        return "cut_from_prompt"
    if e.verdict == "memory":
        return "answered_from_memory"
    main = {i for claim in e.claims if claim.main and e.sufficient is None for i in claim.facts}
    proof = [prepared.facts[index] for index in sorted(_proof_facts(e) | main)]
    others = [f for f in proof if not any(gold.states(f, triple) for triple in item.gold_facts)]
    given = [e.answer, *(node.label for node in e.answer_entities)]
    misled = any(gold.holds_answer(fact, given) for fact in others)
    return "followed_wrong_fact" if misled else "retrieved_but_ignored"
