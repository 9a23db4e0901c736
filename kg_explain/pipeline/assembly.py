"""Writing what a run has found into the document."""

from dataclasses import fields
from pathlib import PurePath

from graph_store.errors import InputError
from graph_store.facts import Entity
from kg_explain.answers.citations import check_citations, cited_facts
from kg_explain.answers.leads import overlooked_facts
from kg_explain.answers.whole_prompt import CUT_REFUSAL
from kg_explain.document import proof as stored
from kg_explain.document.claims import Claim, grounded_facts
from kg_explain.document.evidence import Evidence
from kg_explain.document.explanation import Explanation
from kg_explain.document.record import CHECKER_VERSION, Setup
from kg_explain.document.scores import Levels
from kg_explain.document.spans import chosen_span, claim_span
from kg_explain.generators.hosted.oracle import HostedOracle
from kg_explain.pipeline.caveats import met_token_cap, notes_on, unknown_fields
from kg_explain.pipeline.claims import answer_verdict, stored_claim, with_warnings
from kg_explain.pipeline.cost import cost_of
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.ledger import record_ledger
from kg_explain.pipeline.levels import score_levels
from kg_explain.pipeline.origins import claims_with_origins
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.results import RunResults
from kg_explain.pipeline.steps import stored_steps
from perturb.estimators.used import used_units
from perturb.games.game import Game
from perturb.games.paths import named_nodes
from perturb.proofs.details import ProofDetails

_TOKEN_CAP_MET = "The token cap was reached before the proof was complete. Raise --token-cap."


def assemble(
    explainer: Explainer, prepared: PreparedQuery, game: Game, results: RunResults, seconds: float
) -> Explanation:
    """The document of a run, at whatever stage it is. It calls no generator.

    Args:
        explainer: Gives the settings to record.
        prepared: The question and its evidence.
        game: Holds every evaluation so far.
        results: The claims, the proof and the scores so far.
        seconds: The time spent so far.
    """
    settings, proof = explainer.settings, results.proof
    claims = [stored_claim(prepared, results.answer, claim) for claim in results.claims]
    claims, origins = claims_with_origins(prepared, claims)
    claims, warnings = with_warnings(prepared, results, claims, explainer.store)
    verdict, reason = answer_verdict(results.finding, claims, refuses=results.refuses)
    if verdict == "undetermined" and proof.out_of_budget and met_token_cap(prepared, game):
        reason = _TOKEN_CAP_MET
    if verdict == "abstained" and prepared.logged.cut:
        verdict, reason = "undetermined", CUT_REFUSAL
    unknown = dict(unknown_fields(prepared, game, results))
    levels, alignment = score_levels(
        prepared,
        results.units,
        results.influences,
        results.reliance,
        results.attribution,
        unknown,
        results.chain,
        settings.seed,
    )
    edges = levels.edge.units if levels.edge else []
    scores = [unit.model_dump(include={"influence", "reliance"}) for unit in edges]
    spans, notes = _spans(results.answer, claims, settings.span)
    named = proof.answer_nodes or named_nodes(prepared.facts, results.answer)
    return Explanation(
        question=prepared.question,
        answer=results.answer,
        verdict=verdict,
        claims=claims,
        asides=list(results.asides),
        warnings=warnings,
        sufficient=_listed(proof.sufficient),
        linking=_listed(proof.linking),
        necessary=_listed(proof.necessary),
        proof=_proof_record(prepared, results, verdict, reason),
        minimal_context=results.minimal,
        removals=results.removals,
        row_tests=results.row_tests,
        evidence=[
            Evidence.of(fact, prepared.ranks.get(fact.id), **(scores[i] if scores else {}))
            for i, fact in enumerate(prepared.facts)
        ],
        left_out=[Evidence.of(fact, prepared.ranks.get(fact.id)) for fact in prepared.left_out],
        steps=stored_steps(
            prepared, claims, origins, levels, results.unneeded, refuses=results.refuses
        ),
        origins=origins,
        question_entities=[Entity(e.id, e.label) for e in prepared.retrieval.entities],
        answer_entities=[
            Entity(key, label)
            for key, label in named.items()
            if proof.answer_nodes or key not in prepared.topic
        ],
        spans=spans,
        citations=check_citations(
            cited_facts(results.answer, prepared.facts, prepared.references),
            _influential_facts(results, claims, levels),
        ),
        levels=levels,
        attribution=results.attribution,
        alignment=alignment,
        notes=[*notes_on(prepared, game, results), *notes],
        unknown=unknown,
        logged=prepared.logged_run(),
        setup=_setup(explainer, prepared, game),
        ledger=record_ledger(game),
        cost=cost_of(prepared, game.calls, seconds, settings),
    )


def _listed(indices: tuple[int, ...] | None) -> list[int] | None:
    return None if indices is None else list(indices)


def _spans(
    answer: str, claims: list[Claim], chosen: str | None
) -> tuple[list[stored.Span], list[str]]:
    if chosen is None:
        return [claim_span(claim) for claim in claims if len(claims) > 1], []
    try:
        return [chosen_span(answer, claims, chosen)], []
    except InputError as error:
        # The answer could not be known beforehand, so this must not cost the explanation.
        return [], [str(error)]


def _proof_record(
    prepared: PreparedQuery, results: RunResults, verdict: str, reason: str
) -> stored.ProofRecord:
    return stored.ProofRecord(
        **{field.name: getattr(results.proof, field.name) for field in fields(ProofDetails)},
        reason=reason,
        search=results.search,
        overlooked=overlooked_facts(prepared.reader) if verdict == "abstained" else [],
        logged_answer=prepared.logged_answer,
        regenerated_answer=results.regenerated,
    )


def _influential_facts(results: RunResults, claims: list[Claim], levels: Levels) -> set[int] | None:
    # A claim that could not be tested may rest on any fact that states it.
    is_open = any(claim.verdict in ("supported", "undetermined") for claim in claims[1:])
    if is_open or (results.proof_facts is None and levels.edge is None):
        return None
    if levels.edge and not all(unit.is_known for unit in levels.edge.units):
        return None
    effects = [unit.effect for unit in levels.edge.units] if levels.edge else []
    used = (i for i, is_used in enumerate(used_units(effects)) if is_used)
    return {*(results.proof_facts or ()), *used, *grounded_facts(claims)}


def _graph_name(name: str) -> str:
    """Documents get shared, so a file goes by its name alone, without the folders above it."""
    return name if "://" in name else PurePath(name).name or name


def _setup(explainer: Explainer, prepared: PreparedQuery, game: Game) -> Setup:
    settings, oracle = explainer.settings, prepared.oracle
    found = {
        "budget": game.budget,
        "sameness": settings.same if explainer.own_same is None else "custom",
        "generator": prepared.generator,
        "served": oracle.served() if isinstance(oracle, HostedOracle) else None,
        "checker": prepared.reader.checker.setup,
        "checker_version": CHECKER_VERSION,
        "graph": None if explainer.store is None else _graph_name(explainer.store.name),
        "encoder": explainer.encoder().name if prepared.retrieved_here else settings.encoder,
        **({} if prepared.retrieved_here else {"top_k": None, "hops": None}),
    }
    return Setup.model_validate(settings.model_dump(include=set(Setup.model_fields)) | found)
