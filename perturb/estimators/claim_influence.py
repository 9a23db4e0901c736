"""Each fact's influence on each claim. A pass scores every token, so it serves every claim."""

from collections.abc import Collection, Sequence

import numpy as np

from perturb.estimators.exact import shapley_of_table, subset_numbers
from perturb.estimators.gaussian_process.adaptive import fit_to
from perturb.estimators.players import Players

Span = tuple[int, int]


def claim_influence(
    edges: Players, claims: Sequence[tuple[Span, Collection[int]]]
) -> list[list[float]] | None:
    """Shapley values of the log-probability of each claim's words, from the scores at hand.

    A claim is its span of the answer and the facts that state it. None without scores by token.
    """
    game = edges.game
    scored = {
        context: entry.score
        for context, entry in game.ledger.items()
        if entry.score is not None and context == tuple(sorted({*context} & {*game.full}))
    }
    masks, scores = edges.kept_units(list(scored)), list(scored.values())
    pieces = scores[0].pieces if len(scores) > 2 else None
    if not pieces or any(score.pieces != pieces for score in scores):
        return None
    by_token = np.array([score.piece_log_probs for score in scores])
    found = []
    for span, stating in claims:
        values = by_token[:, tokens_within(pieces, game.answer, *span)].sum(axis=1)
        if len(masks) == 2**edges.count:
            found.append(shapley_of_table(values[np.argsort(subset_numbers(masks))]))
        else:
            found.append(fit_to(edges, stating, masks, values).values)
    return [shares.tolist() for shares in found]


def tokens_within(tokens: Sequence[str], answer: str, start: int, end: int) -> list[int]:
    """The tokens that hold any of `answer[start:end]`."""
    at = -max("".join(tokens).find(answer), 0)
    within = []
    for index, token in enumerate(tokens):
        if at < end and at + max(len(token), 1) > start:
            within.append(index)
        at += len(token)
    return within
