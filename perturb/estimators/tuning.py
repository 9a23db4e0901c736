"""The most probable kernel for the values seen so far.

Heavy-tailed priors let a few units stand out, while the rest share their kind's statistics. There
are two products: a tilted one, and a level one that keeps some doubt alive where the first is calm.
"""

import numpy as np
from numpy.typing import NDArray

from perturb.estimators.kernel import Kernel, Product
from perturb.estimators.players import Floats

ORDINARY, RELATED, KNOWN = range(3)
Suspicion = NDArray[np.int64]
"""What is suspected of each unit: nothing, that it resembles the proof's facts, or is one."""

T = dict(r0=-0.5, r1=0.3, r2=-1.0, t0=-1.0, t2=-0.5, sr=1.0, st=0.12, stk=0.35, nu=3.0, nut=10.0, steps=50, lin=-5.0, sm=1.0, stm=1.0, tn=-9.0, sn=3.0, lv=-3.0, slv=1.5, lr=0.0, slr=1.0, sc=0.0, slin=4.0, lt=0.0)


def tune(rows: Floats, targets: Floats, suspicion: Suspicion) -> Kernel:
    """Climb the posterior by resilient propagation, which needs no step size and no scipy."""
    prior = _Prior(suspicion)
    point = np.zeros(2 * len(suspicion) + 9)
    step, last = np.full(len(point), 0.2), np.zeros(len(point))
    for _ in range(int(T["steps"])):
        slope = prior.slope(point, rows, targets)
        turned = slope * last < 0
        step = np.where(turned, step / 2, np.where(last == 0, step, step * 1.2)).clip(max=1)
        last = np.where(turned, 0, slope)
        point += np.sign(last) * step
    return prior.kernel(point)


class _Prior:
    """Reads a point as each unit's own reach, each unit's own tilt, and the shared terms."""

    def __init__(self, suspicion: Suspicion) -> None:
        self.suspicion = suspicion
        self.count = count = len(suspicion)
        self.usual = np.array([T["r0"] - np.log(count), T["r1"] - np.log(count), T["r2"], T["t0"], T["sc"], T["lv"], T["lr"], T["lin"], T["tn"]])
        self.spread = np.array([T["sm"], T["sm"], T["sm"], T["stm"], 2.0, T["slv"], T["slr"], T["slin"], T["sn"]])
        self.usual_tilt = np.where(suspicion == KNOWN, T["t2"], 0)
        self.tilt_spread = np.where(suspicion == KNOWN, T["stk"], T["st"] * min(1, 10 / count) ** 0.5)

    def kernel(self, point: Floats) -> Kernel:
        own_reach, own_tilt, shared = np.split(point, [self.count, 2 * self.count])
        shared = self.usual + shared
        crowding, scale, level_scale, level_reach, additive, nugget = shared[3:]
        reach = np.exp(shared[self.suspicion] + T["sr"] * own_reach).clip(max=8)
        tilt = (self.usual_tilt + self.tilt_spread * own_tilt + crowding / self.count).clip(-4, 4)
        tilted = Product(reach, tilt, scale)
        level = Product((reach * np.exp(level_reach)).clip(max=8), np.full(self.count, T["lt"] / self.count), level_scale)
        return Kernel((tilted, level), np.exp(additive) / self.count, np.exp(nugget) + 1e-9)

    def slope(self, point: Floats, rows: Floats, targets: Floats) -> Floats:
        """The slope of the log posterior."""
        own_reach, own_tilt, shared = np.split(point, [self.count, 2 * self.count])
        kernel = self.kernel(point)
        parts = [product(rows, rows) for product in kernel.products]
        linear = kernel.linear(rows, rows)
        inverse = np.linalg.inv(kernel.with_noise(sum(parts, linear + 1)))
        weights = inverse @ targets
        surprise = np.outer(weights, weights) - inverse
        tilted, level = (surprise * part for part in parts)
        tilted_reach, level_reach = (
            product.reach * (((pull @ rows) * rows).sum(axis=0) - pull.sum(axis=1) @ rows)
            for product, pull in zip(kernel.products, (tilted, level), strict=True)
        )
        by_reach, by_tilt = tilted_reach + level_reach, tilted.sum(axis=1) @ (rows - 0.5)
        by_shared = [
            *np.bincount(self.suspicion, by_reach, minlength=3),
            by_tilt.mean(),
            tilted.sum() / 2,
            level.sum() / 2,
            level_reach.sum(),
            (surprise * linear).sum() / 2,
            kernel.nugget * np.trace(surprise) / 2,
        ]
        return np.concatenate(
            [
                T["sr"] * by_reach - _student_slope(own_reach, T["nu"]),
                self.tilt_spread * by_tilt - _student_slope(own_tilt, T["nut"]),
                by_shared - shared / self.spread**2,
            ]
        )


def _student_slope(point: Floats, freedom: float) -> Floats:
    return (freedom + 1) * point / (freedom + point**2)
