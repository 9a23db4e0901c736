"""The covariance between subsets' values, in forms whose Shapley values can be written down.

A Shapley value is a unit's mean gain when the others are each kept with probability t, averaged
over t. Under a kernel that is a product over units that mean factorises, leaving one integral.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from perturb.estimators.players import Floats

_MOST_NODES = 24
"""Gauss-Legendre nodes for the integral over t, which is then exact for up to 47 units."""


@dataclass(frozen=True)
class Product:
    """A product over units, which holds interactions of every order.

    A unit's `inverse_lengthscale` is how much the value changes with it. Its `tilt` is how much
    more the value varies when it is present: with the key fact there a model is near certain
    whatever else is, and without it every rival counts.
    """

    inverse_lengthscale: Floats
    tilt: Floats
    log_scale: float

    def __call__(self, first: Floats, second: Floats) -> Floats:
        lean = self.tilt - self.inverse_lengthscale
        exponent = (first * (2 * self.inverse_lengthscale)) @ second.T
        exponent += (first @ lean + self._offset)[:, None]
        exponent += second @ lean
        return np.asarray(np.exp(exponent))

    def variance(self, rows: Floats) -> Floats:
        """The covariance of each subset with itself."""
        return np.asarray(np.exp(2 * rows @ self.tilt + self._offset))

    def with_shapley(self, rows: Floats) -> Floats:
        """The covariance of each subset's value with each unit's Shapley value."""
        nodes, weights = _quadrature(len(self.inverse_lengthscale))
        same, cross = self._factors
        absent, present = 1 - nodes + nodes * cross, (1 - nodes) * cross + nodes * same
        logs = rows @ np.log(present / absent) + np.log(absent).sum(axis=0) + self._offset
        mass = np.exp(logs) * weights
        if_absent, if_present = mass @ ((cross - 1) / absent).T, mass @ ((same - cross) / present).T
        return np.asarray(np.where(rows > 0, if_present, if_absent))

    def shapley_variance(self) -> Floats:
        """The variance of each unit's Shapley value."""
        nodes, weights = _quadrature(len(self.inverse_lengthscale))
        same, cross = self._factors
        both, neither = np.outer(nodes, nodes).ravel(), np.outer(1 - nodes, 1 - nodes).ravel()
        factors = neither + both * same + (1 - both - neither) * cross
        mass = np.exp(np.log(factors).sum(axis=0) + self._offset)
        mass *= np.outer(weights, weights).ravel()
        return np.asarray(((1 - 2 * cross + same) / factors) @ mass)

    @property
    def _factors(self) -> tuple[Floats, Floats]:
        """Each unit's factor when both subsets hold it, and when one does. Otherwise it is 1."""
        return np.exp(2 * self.tilt)[:, None], np.exp(self.tilt - self.inverse_lengthscale)[:, None]

    @property
    def _offset(self) -> float:
        return self.log_scale - float(self.tilt.sum())


@dataclass(frozen=True)
class Kernel:
    """A sum of products, purely additive effects of these variances, and a constant."""

    products: tuple[Product, ...]
    additive: Floats
    nugget: float
    """The variance of what no smooth fit explains."""
    together: Floats
    """Additive effects that are known but for one factor, whose variance is 1."""

    def __call__(self, first: Floats, second: Floats) -> Floats:
        total = self.linear(first, second) + self.joint(first, second) + 1
        for product in self.products:
            total += product(first, second)
        return total

    def linear(self, first: Floats, second: Floats) -> Floats:
        """The additive part alone."""
        return np.asarray(self.additive * (first - 0.5) @ (second - 0.5).T)

    def joint(self, first: Floats, second: Floats) -> Floats:
        """The part of the effects that move together."""
        return np.outer(self._along(first), self._along(second))

    def with_noise(self, covariance: Floats) -> Floats:
        """The covariance of observations, which is safe to factorise."""
        return covariance + np.diag(self.nugget + 1e-9 * np.diag(covariance))

    def variance(self, rows: Floats) -> Floats:
        """The covariance of each subset with itself."""
        flat = self.additive.sum() / 4 + self._along(rows) ** 2 + 1
        return np.asarray(flat + sum(product.variance(rows) for product in self.products))

    def with_shapley(self, rows: Floats) -> Floats:
        """The covariance of each subset's value with each unit's Shapley value."""
        flat = self.additive * (rows - 0.5) + np.outer(self._along(rows), self.together)
        return sum((p.with_shapley(rows) for p in self.products), flat)

    def shapley_variance(self) -> Floats:
        """The variance of each unit's Shapley value."""
        flat = self.additive + self.together**2
        return np.asarray(flat + sum(p.shapley_variance() for p in self.products))

    def _along(self, rows: Floats) -> Floats:
        return np.asarray((rows - 0.5) @ self.together)


@cache
def _quadrature(count: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(min(count // 2 + 1, _MOST_NODES))
    return (nodes + 1) / 2, weights / 2
