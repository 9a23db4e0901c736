"""A Gaussian process over subsets, whose Shapley values and their errors have closed forms.

The kernel is a product over units. Each unit has a *reach*, how much the value changes with it,
and a *tilt*, how much more the value varies when it is present. Tilt is what fits language models:
with the key fact present the answer is near certain whatever else is there, and without it every
rival counts. Heavy-tailed priors let a few units stand out while the rest share their statistics.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from perturb.estimators.players import Floats, Masks

ORDINARY, RELATED, KNOWN = range(3)
"""What is suspected of a unit beforehand: nothing, that it resembles the proof, or is in it."""

T = dict(
    r0=-1.5,
    r1=-0.5,
    r2=-1.0,
    t0=-1.0,
    t2=-0.5,
    sr=1.0,
    st=0.08,
    stk=0.7,
    nu=3.0,
    nut=2.0,
    steps=50,
    lin=-5.0,
    sm=1.0,
    stm=1.0,
    floor=1e-6,
    tn=-9.0,
)
_MOST_ROWS_TO_TUNE = 160
_MOST_NODES = 24


@dataclass(frozen=True)
class Kernel:
    """The covariance between the values of two subsets."""

    reach: Floats
    tilt: Floats
    log_scale: float
    additive: float
    nugget: float

    def product(self, first: Floats, second: Floats) -> Floats:
        """The part that holds interactions."""
        lean = self.tilt - self.reach
        exponent = (first * (2 * self.reach)) @ second.T
        exponent += (first @ lean + self._offset)[:, None]
        exponent += second @ lean
        return np.asarray(np.exp(exponent))

    def linear(self, first: Floats, second: Floats) -> Floats:
        """The part that holds purely additive effects."""
        return np.asarray(self.additive * (first - 0.5) @ (second - 0.5).T)

    def __call__(self, first: Floats, second: Floats) -> Floats:
        return self.product(first, second) + self.linear(first, second) + 1

    def variance(self, rows: Floats) -> Floats:
        """The covariance of each subset with itself."""
        flat = self.additive * len(self.reach) / 4 + 1
        return np.asarray(np.exp(2 * rows @ self.tilt + self._offset) + flat)

    def with_shapley(self, rows: Floats) -> Floats:
        """The covariance of each subset's value with each unit's Shapley value.

        A Shapley value is the unit's mean gain when the others are each kept with probability t,
        averaged over t. Under a product kernel that mean factorises, leaving one integral.
        """
        nodes, weights = _quadrature(len(self.reach))
        same, cross = np.exp(2 * self.tilt)[:, None], np.exp(self.tilt - self.reach)[:, None]
        absent, present = 1 - nodes + nodes * cross, (1 - nodes) * cross + nodes * same
        logs = rows @ np.log(present / absent) + np.log(absent).sum(axis=0) + self._offset
        mass = np.exp(logs) * weights
        if_absent, if_present = mass @ ((cross - 1) / absent).T, mass @ ((same - cross) / present).T
        return np.asarray(np.where(rows > 0, if_present, if_absent) + self.additive * (rows - 0.5))

    def shapley_variance(self) -> Floats:
        """The prior variance of each unit's Shapley value."""
        nodes, weights = _quadrature(len(self.reach))
        same, cross = np.exp(2 * self.tilt)[:, None], np.exp(self.tilt - self.reach)[:, None]
        both, neither = np.outer(nodes, nodes).ravel(), np.outer(1 - nodes, 1 - nodes).ravel()
        factors = neither + both * same + (1 - both - neither) * cross
        mass = (
            np.exp(np.log(factors).sum(axis=0) + self._offset) * np.outer(weights, weights).ravel()
        )
        return np.asarray(((1 - 2 * cross + same) / factors) @ mass + self.additive)

    @property
    def _offset(self) -> float:
        return self.log_scale - float(self.tilt.sum())


class Process:
    """The posterior, given some subsets' values."""

    def __init__(self, masks: Masks, values: Floats, suspicion: NDArray[np.int64]) -> None:
        self.rows = masks.astype(float)
        self._centre = float(values[masks.sum(axis=1).argmax()])
        self.scale = float(np.sqrt(np.mean((values - self._centre) ** 2))) or 1.0
        targets = (values - self._centre) / self.scale
        tuning = np.linspace(0, len(masks) - 1, min(len(masks), _MOST_ROWS_TO_TUNE)).astype(int)
        self.kernel = _tune(self.rows[tuning], targets[tuning], suspicion)
        covariance = self.kernel(self.rows, self.rows)
        covariance += np.diag(self.kernel.nugget + 1e-9 * np.diag(covariance))
        self._whiten = np.linalg.inv(np.linalg.cholesky(covariance))
        self._targets = self._whiten @ targets
        self._weights = self._whiten.T @ self._targets
        self._shapley = self._whiten @ self.kernel.with_shapley(self.rows)

    def predict(self, masks: Masks) -> Floats:
        """The expected value of each subset."""
        mean = self.kernel(masks.astype(float), self.rows) @ self._weights
        return np.asarray(self._centre + self.scale * mean)

    def shapley(self) -> tuple[Floats, Floats]:
        """The Shapley values of `predict`, and their standard errors."""
        variance = self.kernel.shapley_variance() - (self._shapley**2).sum(axis=0)
        return self.scale * self._targets @ self._shapley, self.scale * np.sqrt(variance.clip(0))

    def doubt(self, masks: Masks, weights: Floats) -> Floats:
        """The standard errors of weighted sums of predictions, one sum per row of `weights`."""
        rows = masks.astype(float)
        prior = ((weights @ self.kernel(rows, rows)) * weights).sum(axis=1)
        explained = ((self.explained(rows) @ weights.T) ** 2).sum(axis=0)
        return np.asarray(self.scale * np.sqrt((prior - explained).clip(0)))

    def explained(self, rows: Floats) -> Floats:
        """A factor F such that the posterior covariance of `rows` is the prior's less F'F."""
        return self._whiten @ self.kernel(self.rows, rows)

    def uncertainty(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """For each subset: its variance, its covariance with the Shapley values, and `explained`."""
        factor = self.explained(rows)
        variance = (self.kernel.variance(rows) - (factor**2).sum(axis=0)).clip(0)
        shared = self.kernel.with_shapley(rows) - factor.T @ self._shapley
        return variance + self.kernel.nugget, shared, factor


@cache
def _quadrature(count: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(min(count // 2 + 1, _MOST_NODES))
    return (nodes + 1) / 2, weights / 2


def _tune(rows: Floats, targets: Floats, suspicion: NDArray[np.int64]) -> Kernel:
    """The most probable kernel, by resilient propagation: it needs no step size and no scipy."""
    count = rows.shape[1]
    usual_reach = np.array([T["r0"] - np.log(count), T["r1"] - np.log(count), T["r2"]])
    usual_tilt = np.array([T["t0"] / count, T["t0"] / count, T["t2"]])[suspicion]
    tilt_spread = np.where(suspicion == KNOWN, T["stk"], T["st"] * min(1, 10 / count) ** 0.5)
    # Each unit's log reach and tilt, as departures from its kind's; then the shared terms.
    point = np.zeros(2 * count + 7)
    own_reach, own_tilt, shared = point[:count], point[count : 2 * count], point[2 * count :]
    shared_spread = np.array([T["sm"], T["sm"], T["sm"], T["stm"], 2.0, 4.0, 3.0])

    def kernel() -> Kernel:
        return Kernel(
            np.exp((usual_reach + shared[:3])[suspicion] + T["sr"] * own_reach).clip(max=8),
            (usual_tilt + tilt_spread * own_tilt + shared[3] / count).clip(-4, 4),
            float(shared[4]),
            float(np.exp(T["lin"] + shared[5])) / count,
            float(np.exp(T["tn"] + shared[6])) + 1e-9,
        )

    step, last = np.full(len(point), 0.2), np.zeros(len(point))
    for _ in range(int(T["steps"])):
        by_reach, by_tilt, by_rest = _likelihood_slopes(kernel(), rows, targets)
        by_kind = np.bincount(suspicion, by_reach, minlength=3)
        slope = np.concatenate(
            [
                T["sr"] * by_reach - _student_slope(own_reach, T["nu"]),
                tilt_spread * by_tilt - _student_slope(own_tilt, T["nut"]),
                np.array([*by_kind, by_tilt.mean(), *by_rest]) - shared / shared_spread**2,
            ]
        )
        turned = slope * last < 0
        step = np.where(turned, step / 2, np.where(last == 0, step, step * 1.2)).clip(max=1)
        last = np.where(turned, 0, slope)
        point += np.sign(last) * step
    return kernel()


def _student_slope(point: Floats, freedom: float) -> Floats:
    return (freedom + 1) * point / (freedom + point**2)


def _likelihood_slopes(
    kernel: Kernel, rows: Floats, targets: Floats
) -> tuple[Floats, Floats, list[float]]:
    """The log-likelihood's slope in each log reach, each tilt, and the logs of the other terms."""
    product, linear = kernel.product(rows, rows), kernel.linear(rows, rows)
    jitter = np.diag(kernel.nugget + 1e-9 * np.diag(product))
    inverse = np.linalg.inv(product + linear + 1 + jitter)
    weights = inverse @ targets
    surprise = np.outer(weights, weights) - inverse
    pull = surprise * product
    totals = pull.sum(axis=1)
    by_reach = kernel.reach * (((pull @ rows) * rows).sum(axis=0) - totals @ rows)
    rest = [totals.sum(), (surprise * linear).sum(), kernel.nugget * np.trace(surprise)]
    return by_reach, totals @ (rows - 0.5), [float(slope) / 2 for slope in rest]
