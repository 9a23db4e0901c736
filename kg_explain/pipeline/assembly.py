"""Writing what a run has found into the document."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import PurePath

from graph_store.errors import InputError
from kg_explain.answers.citations import check_citations, cited_facts
from kg_explain.answers.findings import Reading
from kg_explain.answers.leads import overlooked_facts
from kg_explain.document import proof as stored
from kg_explain.document.claims import Claim, grounded_facts
from kg_explain.document.evidence import Evidence, Node
from kg_explain.document.explanation import Explanation
from kg_explain.document.record import CHECKER_VERSION, Setup
from kg_explain.document.scores import Attribution, Levels
from kg_explain.document.spans import chosen_span, claim_span
from kg_explain.generators.hosted.oracle import HostedOracle
from kg_explain.pipeline.claim_tests import Tested
from kg_explain.pipeline.claims import stored_claim, tested_by, verdict_of, verdict_with
from kg_explain.pipeline.cost import cost_of
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.ledger import record_ledger
from kg_explain.pipeline.levels import NO_UNITS, Reliance, score_levels
from kg_explain.pipeline.origins import followed_back
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.steps import stored_steps
from perturb.claims.tally import Target
from perturb.estimators.influence import Influence
from perturb.estimators.used import used_units
from perturb.games.game import Game
from perturb.games.paths import named_nodes
from perturb.games.units import Units
from perturb.proofs.proof import ABSTAINED, Proof
from perturb.vocabulary import Level

OUT_OF_BUDGET = "The budget ran out first."
_NO_PROOF = {
    "abstained": "There is no answer to prove.",
    "unstable": "The answer is not stable enough to be proved.",
    "memory": "The model gives this answer with no facts, so none is needed.",
}


@dataclass
class Findings:
    """What a run knows so far."""

    answer: str
    units: Mapping[Level, Units]
    reading: Reading = field(default_factory=Reading)
    proof: Proof | None = None
    """Where the answer was judged as one, or is unstable."""
    regenerated: str | None = None
    """What came in its place, when the answer did not come back."""
    tested: Mapping[int, Tested] = field(default_factory=dict)
    grounded: Sequence[Target] | None = None
    """Where the answer was tested claim by claim, those that need their facts."""
    main_proof: Proof | None = None
    influences: Mapping[Level, Influence] = field(default_factory=dict)
    claim_influence: Sequence[list[float]] | None = None
    reliance: Mapping[Level, Reliance] = field(default_factory=dict)
    why_unscored: str = "Depth quick measures no influence."
    attribution: Attribution | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def sets(self) -> Proof:
        """Whichever proof there is; an empty one if there is none."""
        return self.proof or self.main_proof or Proof("undetermined", "")

    @property
    def proof_facts(self) -> list[int] | None:
        """The facts of the proof's sets and hops, and those of the grounded claims."""
        sets = self.sets
        if sets.sufficient is None and self.grounded is None:
            return None
        groups = [
            sets.sufficient,
            sets.linking,
            sets.necessary,
            *(t.facts for t in self.grounded or ()),
        ]
        hops = (test.fact for test in sets.hop_tests if test.outcome == "followed")
        return sorted({*hops, *(index for group in groups for index in group or ())})


def assemble(
    explainer: Explainer, prepared: PreparedQuery, game: Game, findings: Findings, seconds: float
) -> Explanation:
    """The document."""
    settings, sets, claims = explainer.settings, findings.sets, _claims(prepared, findings)
    claims, origins = followed_back(prepared, claims)
    verdict, reason = _verdict(findings, claims)
    unknown = dict(_unknown(prepared, findings, settings.depth))
    if prepared.oracle.met_token_cap and game.remaining:
        reason, unknown = _by_token_cap(reason), {k: _by_token_cap(v) for k, v in unknown.items()}
    chain = None if sets.sufficient is None else [*sets.sufficient, *(sets.linking or ())]
    if findings.grounded is not None:
        chain = [part[0] for target in findings.grounded for part in target.parts]
    levels, alignment = score_levels(
        prepared,
        findings.units,
        findings.influences,
        findings.reliance,
        findings.attribution,
        unknown,
        chain,
        settings.seed,
    )
    scores = (
        [u.model_dump(include={"influence", "reliance"}) for u in levels.edge.units]
        if levels.edge
        else []
    )
    spans, notes = _spans(findings.answer, claims, settings.span)
    named = sets.answer_nodes or named_nodes(prepared.facts, findings.answer)
    return Explanation(
        question=prepared.question,
        answer=findings.answer,
        verdict=verdict,
        claims=claims,
        asides=list(findings.reading.asides),
        sufficient=_listed(sets.sufficient),
        linking=_listed(sets.linking),
        necessary=_listed(sets.necessary),
        proof=_proof(prepared, findings, verdict, reason),
        evidence=[
            Evidence.of(fact, prepared.ranks.get(fact.id), **(scores[i] if scores else {}))
            for i, fact in enumerate(prepared.facts)
        ],
        left_out=[Evidence.of(fact, prepared.ranks.get(fact.id)) for fact in prepared.left_out],
        steps=stored_steps(prepared, claims, origins, levels),
        origins=origins,
        question_entities=[Node(id=e.id, label=e.label) for e in prepared.retrieval.entities],
        answer_entities=[
            Node(id=key, label=label)
            for key, label in named.items()
            if sets.answer_nodes or key not in prepared.topic
        ],
        spans=spans,
        citations=check_citations(
            cited_facts(findings.answer, prepared.facts, prepared.references),
            _influential(findings, claims, levels),
        ),
        levels=levels,
        attribution=findings.attribution,
        alignment=alignment,
        notes=[
            *_expired(prepared, findings, claims),
            *_notes(prepared, game, findings),
            *findings.notes,
            *notes,
        ],
        unknown=unknown,
        setup=_setup(explainer, prepared, game),
        ledger=record_ledger(game),
        cost=cost_of(prepared, game.calls, seconds, settings),
    )


def _claims(prepared: PreparedQuery, findings: Findings) -> list[Claim]:
    read, answer = findings.reading.claims, findings.answer
    if len(read) == 1 and findings.proof is not None:
        return [stored_claim(prepared, answer, read[0], tested_by(findings.proof, read[0]))]
    tested = (findings.tested.get(at, Tested()) for at in range(len(read)))
    claims = [stored_claim(prepared, answer, *pair) for pair in zip(read, tested, strict=True)]
    if not (scores := findings.claim_influence):
        return claims
    return [c.model_copy(update={"influence": s}) for c, s in zip(claims, scores, strict=True)]


def _verdict(findings: Findings, claims: Sequence[Claim]) -> tuple[stored.Verdict, str]:
    if findings.proof is not None:
        return verdict_with(findings.proof, claims)
    return (ABSTAINED.verdict, ABSTAINED.reason) if findings.reading.refuses else verdict_of(claims)


def _by_token_cap(reason: str) -> str:
    return reason.replace("budget ran out", "token cap was reached")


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


def _proof(prepared: PreparedQuery, findings: Findings, verdict: str, reason: str) -> stored.Proof:
    proof = findings.sets
    return stored.Proof(
        reason=reason,
        sufficient_minimality=proof.sufficient_minimality,
        necessary_minimality=proof.necessary_minimality,
        answer_with_sufficient=proof.answer_with_sufficient,
        answer_without_necessary=proof.answer_without_necessary,
        answer_without_facts=proof.answer_without_facts,
        connection_tested=proof.connection_tested,
        hop_tests=[stored.HopTest(**asdict(test)) for test in proof.hop_tests],
        still_stated=proof.still_stated,
        overlooked=overlooked_facts(prepared.reader) if verdict == "abstained" else [],
        noise=stored.Noise(repeats=proof.repeats, changed=proof.changed) if proof.repeats else None,
        logged_answer=prepared.logged_answer,
        regenerated_answer=findings.regenerated,
    )


def _influential(findings: Findings, claims: list[Claim], levels: Levels) -> set[int] | None:
    # A claim that could not be tested may rest on any fact that states it.
    is_open = any(claim.verdict in ("supported", "undetermined") for claim in claims[1:])
    if is_open or (findings.proof_facts is None and levels.edge is None):
        return None
    effects = [unit.effect for unit in levels.edge.units] if levels.edge else []
    used = (i for i, is_used in enumerate(used_units(effects)) if is_used)
    return {*(findings.proof_facts or ()), *used, *grounded_facts(claims)}


def _why_no_set(findings: Findings, depth: str) -> str:
    proof = findings.proof
    if depth == "read":
        return "Depth read asks no model."
    if proof is None:
        return "An answer of several claims is tested claim by claim."
    if proof.gave_up or proof.still_stated:
        return proof.reason
    return _NO_PROOF.get(proof.verdict, OUT_OF_BUDGET)


def _unknown(prepared: PreparedQuery, findings: Findings, depth: str) -> Iterator[tuple[str, str]]:
    for name in ("sufficient", "linking", "necessary"):
        if getattr(findings.sets, name) is None:
            yield name, _why_no_set(findings, depth)
    for level, units in findings.units.items():
        if level not in findings.influences and level not in findings.reliance:
            yield f"levels.{level}", findings.why_unscored if len(units) else NO_UNITS[level]
    if findings.reliance and not findings.influences:
        yield "evidence.influence", findings.why_unscored
    if not findings.reliance:
        yield "evidence.reliance", findings.why_unscored
    if findings.attribution is None:
        no_encoder = "The retriever's encoder is not known. Name it with --encoder."
        yield "attribution", no_encoder if prepared.attribute is None else findings.why_unscored
    if any(fact.relevance is None for fact in prepared.facts):
        yield "evidence.relevance", "The retriever gave no scores."


def _notes(prepared: PreparedQuery, game: Game, findings: Findings) -> Iterator[str]:
    yield from prepared.retrieval.notes
    yield from prepared.oracle.notes()
    yield from prepared.reader.checker.notes()
    if prepared.left_out:
        logged = prepared.logged_prompt is not None
        cause = "not found in the logged prompt" if logged else "no room in the model's window"
        retrieved = len(prepared.left_out) + len(prepared.facts)
        yield f"Left out {len(prepared.left_out)} of {retrieved} retrieved facts: {cause}."
    if not game.original.ended:
        yield "The answer was stopped at the length limit. Raise it with --max-new-tokens."
    if (findings.influences or findings.reliance) and prepared.retrieval.order == "rank":
        yield "The retriever gave an order but no scores, so alignment uses ranks."


def _expired(prepared: PreparedQuery, findings: Findings, claims: list[Claim]) -> Iterator[str]:
    """A note on each fact that the answer rests on, and whose period of validity is over."""
    stating = (i for c in claims if c.verdict in ("grounded", "supported") for i in c.facts)
    now = datetime.now(UTC).isoformat()
    for index in sorted({*(findings.proof_facts or ()), *stating}):
        fact = prepared.facts[index]
        if fact.valid_until and fact.valid_until < now:
            day = fact.valid_until.partition("T")[0]
            yield f'The answer rests on a fact that expired on {day}: "{fact.text}"'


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
