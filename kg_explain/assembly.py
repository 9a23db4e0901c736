"""Writing what a run has found into the document."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from kg_explain.alignment import used_units
from kg_explain.answers.citations import check_citations
from kg_explain.case import Case
from kg_explain.document import proof as stored
from kg_explain.document.evidence import Evidence, Node
from kg_explain.document.explanation import Explanation
from kg_explain.document.record import Cost, Setup
from kg_explain.document.scores import Attribution
from kg_explain.explainer import Explainer
from kg_explain.ledger import record_ledger
from kg_explain.levels import NO_UNITS, score_levels
from perturb.game import Game
from perturb.influence import Influence
from perturb.proof import Proof
from perturb.units import Level, Units

_NO_PROOF = {
    "abstained": "There is no answer to prove.",
    "unstable": "The answer is not stable enough to be proved.",
    "memory": "The model gives this answer with no facts, so none is needed.",
}


@dataclass
class Findings:
    """What a run knows so far."""

    proof: Proof
    units: Mapping[Level, Units]
    reproduced: bool = False
    """Whether the answer is the logged one, or none was logged."""
    spans: list[stored.Span] = field(default_factory=list)
    influences: Mapping[Level, Influence] = field(default_factory=dict)
    why_unscored: str = "Depth quick measures no influence."
    attribution: Attribution | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def proof_facts(self) -> list[int] | None:
        """The sufficient, linking and necessary facts together."""
        sets = (self.proof.sufficient, self.proof.linking, self.proof.necessary)
        return None if sets[0] is None else sorted({i for found in sets for i in found or ()})


def assemble(
    explainer: Explainer, case: Case, game: Game, findings: Findings, seconds: float
) -> Explanation:
    """The document."""
    proof, unknown = findings.proof, dict(_unknown(case, findings))
    chain = None if proof.sufficient is None else [*proof.sufficient, *(proof.linking or ())]
    levels, alignment = score_levels(
        case,
        findings.units,
        findings.influences,
        findings.attribution,
        unknown,
        chain,
        explainer.settings.seed,
    )
    influence = [unit.influence for unit in levels.edge.units] if levels.edge else None
    answer = game.answer if findings.reproduced else case.logged_answer or ""
    return Explanation(
        question=case.question,
        answer=answer,
        verdict=proof.verdict,
        sufficient=_listed(proof.sufficient),
        linking=_listed(proof.linking),
        necessary=_listed(proof.necessary),
        proof=_proof(case, game, findings),
        evidence=[
            Evidence.of(fact, case.ranks.get(fact.id), influence=influence and influence[i])
            for i, fact in enumerate(case.facts)
        ],
        left_out=[Evidence.of(fact, case.ranks.get(fact.id)) for fact in case.left_out],
        question_entities=[Node(id=e.id, label=e.label) for e in case.retrieval.entities],
        answer_entities=[Node(id=key, label=label) for key, label in proof.answer_nodes.items()],
        spans=findings.spans,
        citations=check_citations(
            answer, case.facts, case.references, _influential(findings, influence)
        ),
        levels=levels,
        attribution=findings.attribution,
        alignment=alignment,
        notes=[*_notes(case, game, findings), *findings.notes],
        unknown=unknown,
        setup=_setup(explainer, case, game),
        ledger=record_ledger(game),
        cost=Cost(calls=game.calls, tokens=case.reader.tokens, seconds=round(seconds, 3)),
    )


def _listed(indices: tuple[int, ...] | None) -> list[int] | None:
    return None if indices is None else list(indices)


def _proof(case: Case, game: Game, findings: Findings) -> stored.Proof:
    proof = findings.proof
    return stored.Proof(
        reason=proof.reason,
        sufficient_minimality=proof.sufficient_minimality,
        necessary_minimality=proof.necessary_minimality,
        answer_without_necessary=proof.answer_without_necessary,
        answer_without_facts=proof.answer_without_facts,
        connection_tested=proof.connection_tested,
        noise=stored.Noise(repeats=proof.repeats, changed=proof.changed) if proof.repeats else None,
        logged_answer=case.logged_answer,
        regenerated_answer=None if findings.reproduced else game.answer,
    )


def _influential(findings: Findings, influence: list[float] | None) -> set[int] | None:
    if findings.proof_facts is None and influence is None:
        return None
    used = (i for i, is_used in enumerate(used_units(influence or [])) if is_used)
    supporting = (i for span in findings.spans for i in span.facts or ())
    return {*(findings.proof_facts or ()), *used, *supporting}


def _unknown(case: Case, findings: Findings) -> Iterator[tuple[str, str]]:
    for name in ("sufficient", "linking", "necessary"):
        if getattr(findings.proof, name) is None:
            yield name, _NO_PROOF.get(findings.proof.verdict, "The budget ran out first.")
    for level, units in findings.units.items():
        if level not in findings.influences:
            yield f"levels.{level}", findings.why_unscored if len(units) else NO_UNITS[level]
    if findings.attribution is None:
        no_encoder = "The retriever's encoder is not known. Name it with --encoder."
        yield "attribution", no_encoder if case.attribute is None else findings.why_unscored
    if any(fact.relevance is None for fact in case.facts):
        yield "evidence.relevance", "The retriever gave no scores."


def _notes(case: Case, game: Game, findings: Findings) -> Iterator[str]:
    yield from case.retrieval.notes
    yield from case.reader.notes()
    if case.left_out:
        logged = case.generator.messages is not None
        cause = "not found in the logged prompt" if logged else "no room in the model's window"
        retrieved = len(case.left_out) + len(case.facts)
        yield f"Left out {len(case.left_out)} of {retrieved} retrieved facts: {cause}."
    if not game.original.ended:
        yield "The answer was stopped at the length limit. Raise it with --max-new-tokens."
    if findings.reproduced and case.logged_answer not in (None, game.answer):
        yield f"The logged answer came back in other words. It was: {case.logged_answer}"
    if findings.influences and case.retrieval.order == "rank":
        yield "The retriever gave an order but no scores, so alignment uses ranks."


def _graph_name(name: str) -> str:
    """Documents get shared, so a file goes by its name alone, without the folders above it."""
    return name if "://" in name else PurePath(name).name or name


def _setup(explainer: Explainer, case: Case, game: Game) -> Setup:
    settings = explainer.settings
    return Setup(
        depth=settings.depth,
        budget=game.budget,
        seed=settings.seed,
        sameness=settings.same if explainer.own_same is None else "custom",
        generator=case.generator,
        graph=None if explainer.store is None else _graph_name(explainer.store.name),
        encoder=explainer.encoder().name if case.retrieved_here else settings.encoder,
        query_prefix=settings.query_prefix,
        passage_prefix=settings.passage_prefix,
        top_k=settings.top_k if case.retrieved_here else None,
    )
