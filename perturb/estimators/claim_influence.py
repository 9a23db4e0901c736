"""Each fact's influence on each claim. A pass scores every token, so it serves every claim."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from perturb.estimators.exact import shapley_of_table, subset_numbers
from perturb.estimators.focus import Focus, confirmed_focus
from perturb.estimators.gaussian_process.adaptive import fit_to
from perturb.estimators.players import Floats, Players
from perturb.games.game import Context, Game

_PROPOSED = 3
"""How many facts of each claim are scored singly, unless more are known to be behind it."""


class ScoredClaim(NamedTuple):
    """A claim's place in the answer, and where to look for the facts that make it likely."""

    start: int
    end: int
    facts: Collection[int]
    """Those that reading or the tests found behind it."""
    leads: Mapping[int, float]
    """For every fact, the chance that it matters all the same."""


def claims_focus(edges: Players, claims: Sequence[ScoredClaim]) -> Focus | None:
    """The facts to score singly. None if the claims rest on most of the prompt."""
    turn = np.full(edges.count, np.inf)
    for claim in claims:
        leads = np.array([claim.leads[fact] + (fact in claim.facts) for fact in range(edges.count)])
        rank = np.argsort(-leads, kind="stable").argsort()
        turn = np.minimum(turn, np.where(leads > 1, 0, rank))
    ranked = np.argsort(turn, kind="stable").tolist()
    proposed = int((turn < _PROPOSED).sum())
    return confirmed_focus(edges, ranked, proposed, partial(_target_values, edges.game, claims))


def claim_influence(edges: Players, claims: Sequence[ScoredClaim]) -> list[list[float]] | None:
    """Shapley values of the log-probability of each claim's words, from the scores at hand.

    None without scores by token.
    """
    game = edges.game
    inside = set(edges.contexts(edges.ends)[1])
    scored = [
        context
        for context, entry in game.ledger.items()
        if entry.score is not None and context == tuple(sorted(inside.intersection(context)))
    ]
    by_claim = _by_claim(game, claims, [*scored, game.full]) if len(scored) > 2 else None
    if by_claim is None:
        return None
    masks, found = edges.kept_units(scored), []
    for claim, values, whole in zip(claims, by_claim[:-1].T, by_claim[-1], strict=True):
        if len(masks) == 2**edges.count:
            shares = shapley_of_table(values[np.argsort(subset_numbers(masks))])
        else:
            shares = fit_to(edges, claim.facts, masks, values).values
        if isinstance(edges, Focus):
            shares = edges.spread(shares, whole - values[scored.index(tuple(edges.facts))])
        found.append(shares.tolist())
    return found


def _target_values(
    game: Game, claims: Sequence[ScoredClaim], contexts: Sequence[Context]
) -> Floats:
    """Each claim's log-probability, or the whole answer's where there is no score by token."""
    by_claim = _by_claim(game, claims, contexts)
    return np.array(game.values(contexts))[:, None] if by_claim is None else by_claim


def _by_claim(
    game: Game, claims: Sequence[ScoredClaim], contexts: Sequence[Context]
) -> Floats | None:
    scores = game.scores(contexts)
    pieces = scores[0].pieces
    if not pieces or any(score.pieces != pieces for score in scores):
        return None
    by_token = np.array([score.piece_log_probs for score in scores])
    spans = (tokens_within(pieces, game.answer, claim.start, claim.end) for claim in claims)
    return np.stack([by_token[:, tokens].sum(axis=1) for tokens in spans], axis=1)


def tokens_within(tokens: Sequence[str], answer: str, start: int, end: int) -> list[int]:
    """The tokens that hold any of `answer[start:end]`."""
    at = -max("".join(tokens).find(answer), 0)
    within = []
    for index, token in enumerate(tokens):
        if at < end and at + max(len(token), 1) > start:
            within.append(index)
        at += len(token)
    return within
