"""A Gaussian process over subsets, whose Shapley values and their errors have closed forms."""

from dataclasses import replace

import numpy as np

from perturb.estimators.gaussian_process.hints import Hint
from perturb.estimators.gaussian_process.tuning import PriorClasses, tune
from perturb.estimators.players import Floats, Masks

_MOST_ROWS_TO_TUNE = 128
"""Each step of tuning inverts the covariance, so it sees only so many evenly spaced rows."""


class Posterior:
    """The posterior, given some subsets' values. It fits what the hint's effects leave over."""

    def __init__(self, masks: Masks, values: Floats, classes: PriorClasses, hint: Hint) -> None:
        self.rows = masks.astype(float)
        self.values = values
        self._hinted = hint.effects
        largest = masks.sum(axis=1).argmax()
        self.scale = float(np.sqrt(np.mean((values - values[largest]) ** 2))) or 1.0
        left_over = values - self.rows @ hint.effects
        self._centre = float(left_over[largest])
        targets = (left_over - self._centre) / self.scale
        hint = replace(hint, effects=hint.effects / self.scale)
        tuning = np.linspace(0, len(masks) - 1, min(len(masks), _MOST_ROWS_TO_TUNE)).astype(int)
        self.kernel = tune(self.rows[tuning], targets[tuning], classes, hint)
        covariance = self.kernel.with_noise(self.kernel(self.rows, self.rows))
        self._whiten = np.linalg.inv(np.linalg.cholesky(covariance))
        self._targets = self._whiten @ targets
        self._weights = self._whiten.T @ self._targets
        self._shapley = self._whiten @ self.kernel.with_shapley(self.rows)

    def predict(self, masks: Masks) -> Floats:
        """The expected value of each subset."""
        mean = self.kernel(masks.astype(float), self.rows) @ self._weights
        return np.asarray(self._centre + masks @ self._hinted + self.scale * mean)

    def shapley(self) -> tuple[Floats, Floats]:
        """The Shapley values of `predict`, and their standard errors."""
        variance = self.kernel.shapley_variance() - (self._shapley**2).sum(axis=0)
        values = self._hinted + self.scale * self._targets @ self._shapley
        return values, self.scale * np.sqrt(variance.clip(0))

    def standard_error(self, masks: Masks, weights: Floats) -> Floats:
        """The standard errors of weighted sums of predictions, one sum per row of `weights`."""
        rows = masks.astype(float)
        prior = ((weights @ self.kernel(rows, rows)) * weights).sum(axis=1)
        explained = ((self.explained(rows) @ weights.T) ** 2).sum(axis=0)
        return np.asarray(self.scale * np.sqrt((prior - explained).clip(0)))

    def explained(self, rows: Floats) -> Floats:
        """A factor F such that the posterior covariance of `rows` is the prior's less F'F."""
        return self._whiten @ self.kernel(self.rows, rows)

    def uncertainty(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """Each subset's variance, its covariance with the Shapley values, and `explained`."""
        factor = self.explained(rows)
        variance = (self.kernel.variance(rows) - (factor**2).sum(axis=0)).clip(0)
        shared = self.kernel.with_shapley(rows) - factor.T @ self._shapley
        return variance + self.kernel.nugget, shared, factor
