"""What the reader must be told: why a field is null, and what may weaken the result."""

from collections.abc import Iterator

from kg_explain.pipeline.levels import NO_UNITS
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.results import RunResults
from perturb.games.game import Game

_NO_PROOF = {
    "abstained": "There is no answer to prove.",
    "unstable": "The answer is not stable enough to be proved.",
    "memory": "The model gives this answer with no facts, so none is needed.",
}


def met_token_cap(prepared: PreparedQuery, game: Game) -> bool:
    """Whether the cap on tokens, and not that on calls, stopped some of the work."""
    return prepared.oracle.met_token_cap and game.remaining > 0


def why_stopped(prepared: PreparedQuery, game: Game) -> str:
    """Why some work was not done, where a cap ended it."""
    is_by_tokens = met_token_cap(prepared, game)
    return "The token cap was reached first." if is_by_tokens else "The budget ran out first."


def unknown_fields(
    prepared: PreparedQuery, game: Game, results: RunResults
) -> Iterator[tuple[str, str]]:
    """The dotted name of each field that is null, with the reason."""
    for name in ("sufficient", "linking", "necessary"):
        if getattr(results.proof, name) is None:
            yield name, _why_no_set(results) or why_stopped(prepared, game)
    if results.minimal is None:
        yield "minimal_context", _why_no_minimal(results) or why_stopped(prepared, game)
    if results.why_open:
        yield "evidence.reliance", results.why_open
    for level, units in results.units.items():
        if level not in results.influences and level not in results.reliance:
            yield f"levels.{level}", results.why_unscored if len(units) else NO_UNITS[level]
    if results.reliance and not results.influences:
        yield "evidence.influence", results.why_unscored
    if not results.reliance:
        yield "evidence.reliance", results.why_unscored
    if results.attribution is None:
        no_encoder = "The retriever's encoder is not known. Name it with --encoder."
        yield "attribution", no_encoder if prepared.attribute is None else results.why_unscored
    if any(fact.relevance is None for fact in prepared.facts):
        yield "evidence.relevance", "The retriever gave no scores."


def notes_on(prepared: PreparedQuery, game: Game, results: RunResults) -> Iterator[str]:
    """The notes of an explanation, the gravest first."""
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
    if (results.influences or results.reliance) and prepared.retrieval.order == "rank":
        yield "The retriever gave an order but no scores, so alignment uses ranks."
    yield from results.notes


def _why_no_minimal(results: RunResults) -> str | None:
    if results.search == "by_claim" and not results.is_unstable:
        return results.why_no_minimal or "Depth quick does not look for it."
    return _why_no_set(results)


def _why_no_set(results: RunResults) -> str | None:
    if results.search is None:
        return "Depth read asks no model."
    if results.finding is None:
        return "An answer of several claims is tested claim by claim."
    if results.proof.gave_up or results.proof.still_stated:
        return results.finding.reason
    return _NO_PROOF.get(results.finding.verdict)
