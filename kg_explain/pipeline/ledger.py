"""The game's ledger, to and from the document."""

from kg_explain.document.evidence import Evidence
from kg_explain.document.explanation import Explanation
from kg_explain.document.record import Ledger, LedgerEntry
from kg_explain.pipeline.prepared import PreparedQuery
from perturb.games.game import Context, Evaluation, Game
from perturb.games.noise import SEARCH_MARGIN
from perturb.games.oracle import Reply, Score


def record_ledger(game: Game) -> Ledger:
    """Every evaluation so far."""
    pieces = (e.score.pieces for e in game.ledger.values() if e.score and e.score.pieces)
    return Ledger(
        answer_tokens=list(next(pieces, ())) or None,
        answer_ended=game.original.ended,
        added=[Evidence.of(fact) for fact in game.facts[game.size :]],
        entries=[_entry(context, evaluation) for context, evaluation in game.ledger.items()],
    )


def resume_game(explanation: Explanation, prepared: PreparedQuery, budget: int) -> Game:
    """The game as the document left it, with `budget` further calls. Calls no model."""
    ledger = explanation.ledger
    original = Reply(explanation.answer, ended=ledger.answer_ended)
    game = Game(prepared.facts, prepared.oracle, budget, same=prepared.same, original=original)
    game.facts += [evidence.to_fact() for evidence in ledger.added]
    pieces = tuple(ledger.answer_tokens) if ledger.answer_tokens else None
    for entry in ledger.entries:
        score = None
        if entry.log_prob is not None:
            by_token = tuple(entry.token_log_probs) if entry.token_log_probs else None
            score = Score(entry.log_prob, pieces, by_token, entry.greedy)
        game.ledger[tuple(entry.facts)] = Evaluation(list(entry.answers), score)
    if explanation.proof.noise and explanation.proof.noise.changed:
        game.margin = SEARCH_MARGIN
    return game


def _entry(context: Context, evaluation: Evaluation) -> LedgerEntry:
    score = evaluation.score
    return LedgerEntry(
        facts=list(context),
        answers=evaluation.answers,
        log_prob=score.log_prob if score else None,
        token_log_probs=list(score.piece_log_probs) if score and score.piece_log_probs else None,
        greedy=score.greedy if score else None,
    )
