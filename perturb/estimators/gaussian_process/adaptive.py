"""The default estimator: fit what is known, ask what would teach the most, and fit again."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import count

import numpy as np

from perturb.estimators.focus import Focus
from perturb.estimators.gaussian_process.design import choose_batch
from perturb.estimators.gaussian_process.hints import Hint, take_hint
from perturb.estimators.gaussian_process.posterior import Posterior
from perturb.estimators.gaussian_process.screening import has_ties, screen
from perturb.estimators.gaussian_process.tuning import KNOWN, ORDINARY, RELATED, PriorClasses
from perturb.estimators.players import Estimate, Floats, Masks, Players, r_squared
from perturb.estimators.regression import fit_pairs, sample_pairs

_ROUNDS, _SAVING_ROUNDS = 4, 3
"""Batches, with a new fit after each: with a set budget, and when saving tokens."""
_UNSETTLED_ROUNDS = 9
"""The most batches for a run that waits until its leading scores are settled."""
LEADING = 3
"""The units that a reader looks at first."""
_SAVING_PROMPTS, _USUAL_FACTS = 11.0, 20
"""With no set budget, a run on this many facts spends the tokens of so many full prompts."""
_PROMPTS_PER_FACT, _HINTED_PROMPTS = 0.3, (6.0, 9.0)
"""After a hint a run spends less: so much for each fact that is to be measured, within bounds."""
_FEW_FACTS, _FEW_FACTS_PROMPTS = 10, 6.0
"""Subsets of so few facts share most of their prefixes, so this buys about two for each fact."""
_FOCUS_PROMPTS = 4.0
"""A focus is measured with so many prompts of its own length."""
_MOST_ROWS = 384
"""The fit is cubic in its rows. Calls beyond these go to sampling what it leaves unexplained."""
_GOOD_ENOUGH = 0.02
"""The errors' norm, as a share of the values' norm, at which a run with no set budget stops."""
_MOST_KNOWN = 6
"""A proof of more facts singles none out, so they get the prior of related ones."""
_FEWEST_UNITS = 7
"""After a hint, subsets below this size, or below a quarter of the units, are not run."""
_CAUTION, _WIDENING = 1.3, (1.6, 4.0)
"""Set so that two standard errors cover about 95 % of the true values of recorded games."""


def adaptive(
    players: Players,
    known: Collection[int],
    rng: np.random.Generator,
    *,
    save_tokens: bool,
    for_probability: bool = False,
    is_settled: Callable[[Estimate], bool] | None = None,
) -> Estimate:
    """Spend the budget, or with `save_tokens` a few prompts' worth. `known` are proof facts.

    `for_probability` gives the last batch to the game of the values' exponentials. With
    `is_settled`, that batch also removes each leading unit, and more like it follow while needed.
    """
    classes = _prior_classes(players, known)
    rounds = _SAVING_ROUNDS if save_tokens else _ROUNDS
    record = _HeldOut()
    players.values(players.ends)
    hint = take_hint(players, rng)
    prompts, fewest = _allowance(players, hinted=hint is not None) if save_tokens else (0.0, 0)
    screened = False
    for done in count():
        masks, values = players.observed()
        if not screened and has_ties(values):
            screened = True
            if sparse := _screen(players, classes, rng, save_tokens):
                return sparse
            masks, values = players.observed()
        posterior = Posterior(*_newest(masks, values), classes, hint or Hint.blank(players.count))
        estimate = record.estimate(players, posterior)
        room = min(players.affordable, _MOST_ROWS - len(masks))
        if room <= 0 or (save_tokens and record.is_good_enough(estimate)):
            break
        if done >= rounds and (not is_settled or done == _UNSETTLED_ROUNDS or is_settled(estimate)):
            break
        allowance, rounds_left = prompts / rounds if save_tokens else None, max(rounds - done, 1)
        guide = posterior
        if for_probability and rounds_left == 1:
            chances = np.exp(values.clip(max=0))
            guide = Posterior(*_newest(masks, chances), classes, Hint.blank(players.count))
        batch = choose_batch(players, guide, rng, -(-room // rounds_left), allowance, fewest)
        if is_settled and rounds_left == 1:
            without = np.arange(players.count) != leaders(estimate.values)[:, None]
            batch = np.unique(np.concatenate([batch, without[~_seen(without, masks)]]), axis=0)
        players.measure(batch)
        record.add(players, posterior, batch)
    return estimate if save_tokens else _with_residual(players, estimate, rng)


def leaders(values: Floats, most: int = LEADING) -> np.typing.NDArray[np.intp]:
    """The units with the largest values, whatever their sign."""
    return np.argsort(-np.abs(values), kind="stable")[:most]


def fit_to(
    players: Players,
    known: Collection[int],
    masks: Masks,
    values: Floats,
    widen: float = _WIDENING[1],
) -> Estimate:
    """One fit to values at hand. No later batch tests it, so its errors are widened the most."""
    classes = _prior_classes(players, known)
    posterior = Posterior(*_newest(masks, values), classes, Hint.blank(players.count))
    shares, errors = posterior.shapley()
    return Estimate(
        shares,
        widen * errors,
        "estimated",
        posterior.predict,
        standard_error=lambda kept, weights: widen * posterior.standard_error(kept, weights),
    )


class _HeldOut:
    """How each fit did on the batch that came after it, which it had not seen."""

    def __init__(self) -> None:
        self._batches: list[tuple[Floats, Floats, Floats]] = []

    def add(self, players: Players, posterior: Posterior, batch: Masks) -> None:
        batch = batch[[not players.cost(mask[None]) for mask in batch]]
        if len(batch):
            spread = posterior.scale * np.sqrt(posterior.uncertainty(batch.astype(float))[0])
            self._batches.append((players.values(batch), posterior.predict(batch), spread))

    def estimate(self, players: Players, posterior: Posterior) -> Estimate:
        values, errors = posterior.shapley()
        quality, widen = None, _WIDENING[1]
        if self._batches:
            recent = self._batches[-2:] if len(self._batches) > 3 else self._batches[-1:]
            true, predicted, spread = map(np.concatenate, zip(*recent, strict=True))
            # A batch may probe one calm corner, so its misses are set against the whole spread.
            quality = r_squared(true, predicted, posterior.values)
            # The closed form takes the kernel for known; its real misses say how far it is not.
            surprise = np.sqrt(np.mean(((true - predicted) / spread) ** 2))
            widen = float(np.clip(_CAUTION * surprise, *_WIDENING))
        empty, full = players.values(players.ends)
        share = errors**2 + 1e-18
        values += (full - empty - values.sum()) * share / share.sum()
        return Estimate(
            values,
            widen * errors,
            "estimated" if self._batches else "cut_short",
            posterior.predict,
            quality,
            standard_error=lambda masks, weights: widen * posterior.standard_error(masks, weights),
        )

    def is_good_enough(self, estimate: Estimate) -> bool:
        if len(self._batches) < 2 or estimate.errors is None:
            return False
        return bool(
            np.linalg.norm(estimate.errors) < _GOOD_ENOUGH * np.linalg.norm(estimate.values)
        )


def _allowance(players: Players, *, hinted: bool) -> tuple[float, int]:
    """With no set budget: the full prompts' worth of tokens to spend, and the smallest subset.

    A few prompts' worth goes further on contexts of a usual size than on the quirks of tiny ones.
    """
    if isinstance(players, Focus):
        return _FOCUS_PROMPTS, 0
    facts = players.game.size
    if facts <= _FEW_FACTS and players.game.oracle.shares_prefixes:
        return _FEW_FACTS_PROMPTS, players.count // 3
    usual = np.clip(_PROMPTS_PER_FACT * facts, *_HINTED_PROMPTS) if hinted else _SAVING_PROMPTS
    fewest = min(players.count // 4, _FEWEST_UNITS) if hinted else 0
    return float(usual * max(1, _USUAL_FACTS / facts) ** 0.7), fewest


def _prior_classes(players: Players, known: Collection[int]) -> PriorClasses:
    """Rivals share a relation with a fact of the proof, and duplicates its object."""
    facts = players.game.facts[: players.game.size]
    relations = {facts[index].predicate_id for index in known}
    objects = {facts[index].object_id for index in known}
    of_fact = np.array(
        [
            RELATED if f.predicate_id in relations or f.object_id in objects else ORDINARY
            for f in facts
        ]
    )
    ends = [facts[index].nodes for index in known if facts[index].nodes]
    twins = [index for index, fact in enumerate(facts) if fact.nodes in ends]
    for suspects in (list(known), twins):
        of_fact[suspects] = np.maximum(of_fact[suspects], RELATED)
        if len(suspects) <= _MOST_KNOWN:
            of_fact[suspects] = KNOWN
    return players.over_facts(np.maximum, of_fact)


def _screen(
    players: Players, classes: PriorClasses, rng: np.random.Generator, save_tokens: bool
) -> Estimate | None:
    room = players.affordable
    most = min(room.bit_length() - 1, 5 if save_tokens else 8)
    probes = int(np.clip(room // 6, 4, 10 if save_tokens else 64))
    with players.game.allow(players.game.remaining * 4 // 5):
        return screen(players, np.flatnonzero(classes == KNOWN).tolist(), rng, most, probes)


def _seen(masks: Masks, among: Masks) -> Masks:
    return np.asarray((masks[:, None] == among).all(axis=2).any(axis=1))


def _newest(masks: Masks, values: Floats) -> tuple[Masks, Floats]:
    """As many rows as a fit can take: the two ends, then the latest."""
    is_end = masks.all(axis=1) | ~masks.any(axis=1)
    keep = is_end | (np.arange(len(masks)) >= len(masks) - 2 * _MOST_ROWS)
    return masks[keep], values[keep]


def _with_residual(players: Players, estimate: Estimate, rng: np.random.Generator) -> Estimate:
    """Add Kernel SHAP's estimate of what the fit misses, so that any budget buys accuracy."""
    if players.affordable < max(_MOST_ROWS // 2, 6 * players.count):
        return estimate
    masks, weights, values = sample_pairs(players, rng, players.affordable)
    predicted = estimate.predict(masks)
    missed = np.diff(players.values(players.ends))[0] - estimate.values.sum()
    ends = players.values(players.ends) - estimate.predict(players.ends)
    correction, errors = fit_pairs(masks, values - predicted - ends[0], weights, missed)
    return replace(
        estimate,
        values=estimate.values + correction,
        errors=errors,
        quality=r_squared(values, predicted),
    )
