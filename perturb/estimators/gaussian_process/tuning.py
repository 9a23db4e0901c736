"""The most probable kernel for the values seen so far.

Heavy-tailed priors let a few units stand out, while the rest share their kind's statistics. There
are three products: a tilted one; a level one that keeps some variance where the first is calm;
and a sparse one for what a model does only with next to no facts, such as copying whichever it has.
A unit's `decay` is its inverse length scale: how fast covariance falls when subsets differ in it.
"""

import numpy as np
from numpy.typing import NDArray

from perturb.estimators.gaussian_process.hints import Hint
from perturb.estimators.gaussian_process.kernel import Kernel, Product
from perturb.estimators.players import Floats

ORDINARY, RELATED, KNOWN = range(3)
PriorClasses = NDArray[np.int64]
"""Which prior each unit gets: it is ordinary, resembles the proof's facts, or is one of them."""

_STEPS = 50
"""Steps of the climb. A step starts at 0.2, and grows by a fifth or halves, as in Rprop."""
_SHARED_TERMS = np.array(
    [  # The mean and the spread of each term's prior. All but the tilt are logarithms.
        (-0.5, 1.0),  # the decay of an ordinary unit, times the number of units
        (0.3, 1.0),  # the same for a related one
        (-1.0, 1.0),  # the decay of a known unit
        (-2.0, 1.0),  # the tilt of all units together: a fact moves a crowded context less
        (0.0, 2.0),  # the variance of the tilted product
        (-3.0, 1.5),  # the variance of the level product
        (0.0, 1.0),  # its decays, as a multiple of the tilted one's
        (-5.0, 4.0),  # the variance of additive effects
        (-9.0, 3.0),  # the nugget
        (0.0, 1.0),  # the variance of the sparse product, with no unit present
    ]
)
_CROWDING, _SPARSE = 3, 9
"""The rows above of the common tilt and of the sparse product."""
_KNOWN_TILT, _KNOWN_TILT_SPREAD, _TILT_SPREAD = -0.5, 0.35, 0.12
"""The prior of a unit's own tilt: a fact of the proof calms the value, and others hardly do."""
_DECAY_FREEDOM, _TILT_FREEDOM = 3.0, 10.0
"""The degrees of freedom of the Student priors on each unit's own departures."""
_MOST_DECAY, _MOST_TILT = 8, 4
"""Both are exponents, bounded so that the covariance stays safe to factorise."""
_HINT_SCALE_SPREAD = 0.4
"""The standard deviation of the factor by which a hint's effects are all too large or small."""
_HINTED_SPREAD = 0.4
"""A hint has said which units stand out, so one odd value is weak grounds to pick another."""
_SPARSE_DECAY, _SPARSE_TILT = 0.5, -0.2
"""The sparse product is not tuned: each unit present takes a third off its variance."""


def tune(rows: Floats, targets: Floats, classes: PriorClasses, hint: Hint) -> Kernel:
    """Climb the posterior by Rprop (Riedmiller and Braun, 1993), which needs no step size."""
    prior = _Prior(classes, hint)
    point = np.zeros(2 * len(classes) + len(_SHARED_TERMS))
    step, last = np.full(len(point), 0.2), np.zeros(len(point))
    for _ in range(_STEPS):
        slope = prior.slope(point, rows, targets)
        turned = slope * last < 0
        step = np.where(turned, step / 2, np.where(last == 0, step, step * 1.2)).clip(max=1)
        last = np.where(turned, 0, slope)
        point += np.sign(last) * step
    return prior.kernel(point)


class _Prior:
    """Reads a point as each unit's own decay, each unit's own tilt, and the shared terms."""

    def __init__(self, classes: PriorClasses, hint: Hint) -> None:
        self.together = _HINT_SCALE_SPREAD * hint.effects
        self.shares = (1 + hint.sizes) / 2
        self.decay_shares = np.where(classes == KNOWN, np.minimum(self.shares, 1), self.shares)
        self.classes = classes
        self.count = count = len(classes)
        self.usual, self.spread = _SHARED_TERMS.T.copy()
        self.usual[[ORDINARY, RELATED]] -= np.log(count)
        # Among ten units, tiny contexts are much of the game and no exception to it.
        self.usual[[_CROWDING, _SPARSE]] += np.clip(2 - count / 10, 0, 1) * np.array([1, -3])
        # What a hint leaves over is less nearly additive than the game itself.
        self.usual[[ORDINARY, RELATED]] += hint.effects.any()
        self.decay_spread = _HINTED_SPREAD if hint.effects.any() else 1.0
        is_known = classes == KNOWN
        self.usual_tilt = _KNOWN_TILT * is_known
        narrowing = self.decay_spread * np.sqrt(min(1, 10 / count))
        self.tilt_spread = np.where(is_known, _KNOWN_TILT_SPREAD, _TILT_SPREAD * narrowing)

    def kernel(self, point: Floats) -> Kernel:
        own_decay, own_tilt, shared = np.split(point, [self.count, 2 * self.count])
        shared = self.usual + shared
        crowding, scale, level_scale, level_decay, additive, nugget, sparse_scale = shared[3:]
        decay = self.decay_shares * np.exp(shared[self.classes] + self.decay_spread * own_decay)
        decay = decay.clip(max=_MOST_DECAY)
        tilt = self.usual_tilt + self.tilt_spread * own_tilt + crowding / self.count
        tilted = Product(decay, tilt.clip(-_MOST_TILT, _MOST_TILT), scale)
        decay = (decay * np.exp(level_decay)).clip(max=_MOST_DECAY)
        level = Product(decay, np.zeros(self.count), level_scale)
        fading = np.full(self.count, _SPARSE_TILT)
        sparse = Product(np.full(self.count, _SPARSE_DECAY), fading, sparse_scale + fading.sum())
        variances = np.exp(additive) * self.shares / self.count
        return Kernel((tilted, level, sparse), variances, np.exp(nugget) + 1e-9, self.together)

    def slope(self, point: Floats, rows: Floats, targets: Floats) -> Floats:
        """The slope of the log posterior, in the order of the point."""
        own_decay, own_tilt, shared = np.split(point, [self.count, 2 * self.count])
        kernel = self.kernel(point)
        parts = [product(rows, rows) for product in kernel.products]
        linear = kernel.linear(rows, rows)
        flat = linear + kernel.joint(rows, rows) + 1
        inverse = np.linalg.inv(kernel.with_noise(sum(parts, flat)))
        weights = inverse @ targets
        surprise = np.outer(weights, weights) - inverse
        tilted, level, sparse = (surprise * part for part in parts)
        tilted_decay, level_decay = (
            product.inverse_lengthscale
            * (((pull @ rows) * rows).sum(axis=0) - pull.sum(axis=1) @ rows)
            for product, pull in zip(kernel.products[:2], (tilted, level), strict=True)
        )
        by_decay, by_tilt = tilted_decay + level_decay, tilted.sum(axis=1) @ (rows - 0.5)
        by_shared = [
            *np.bincount(self.classes, by_decay, minlength=3),
            by_tilt.mean(),
            tilted.sum() / 2,
            level.sum() / 2,
            level_decay.sum(),
            (surprise * linear).sum() / 2,
            kernel.nugget * np.trace(surprise) / 2,
            sparse.sum() / 2,
        ]
        return np.concatenate(
            [
                self.decay_spread * by_decay - _student_slope(own_decay, _DECAY_FREEDOM),
                self.tilt_spread * by_tilt - _student_slope(own_tilt, _TILT_FREEDOM),
                by_shared - shared / self.spread**2,
            ]
        )


def _student_slope(point: Floats, freedom: float) -> Floats:
    return (freedom + 1) * point / (freedom + point**2)
