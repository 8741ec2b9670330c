"""The scanner's smooth multiplicative bias field, as a polynomial fitted to the brightness of white matter."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np


@dataclass(frozen=True)
class Polynomial:
    """`coefficients[i, j, ...]` multiplies `x**i * y**j * ...`."""

    coefficients: np.ndarray

    def on_grid(self, axes: list[np.ndarray]) -> np.ndarray:
        values = self.coefficients.astype(np.float32)
        for axis in axes:
            values = np.tensordot(values, np.vander(axis, len(values), increasing=True).astype(np.float32), (0, 1))
        return values


def monomials(points: np.ndarray, degree: int) -> np.ndarray:
    """Every monomial up to `degree` at points shaped (axes, points), as (terms, points), the constant first."""
    powers = np.ones((degree + 1, *points.shape), np.float32)
    for power in range(degree):
        powers[power + 1] = powers[power] * points
    return powers[_exponents(len(points), degree), np.arange(len(points))].prod(axis=1)


def fit_log_field(points: np.ndarray, values: np.ndarray, *, degree: int) -> Polynomial:
    """The logarithm of white matter's brightness, from positive values near 1 at points within about -1 to 1.

    White matter is the brightest common tissue, so the fit climbs to the upper mode of the residuals. The kernel also
    ignores the few brighter voxels, which are vessels and fat.
    """
    terms, logs = monomials(points, degree), np.log(values, dtype=np.float32)
    ridge = np.diag([1e-9, *[2e-4] * (len(terms) - 1)])
    weights = np.minimum(values, 1) ** 2
    for width in (0.3, 0.2, 0.15, 0.12, 0.1, 0.08, 0.08, 0.08):
        weighted = terms * (weights / weights.sum())
        solution = np.linalg.solve(weighted @ terms.T + ridge, weighted @ logs).astype(np.float32)
        residuals = logs - solution @ terms
        top = np.partition(residuals, rank := int(0.88 * len(logs)), axis=0)[rank]
        weights = np.exp(-0.5 * np.minimum(((residuals - top) / np.float32(width)) ** 2, 50))
    coefficients = np.zeros((degree + 1,) * len(points))
    coefficients[tuple(_exponents(len(points), degree).T)] = solution
    return Polynomial(coefficients)


@cache
def _exponents(axes: int, degree: int) -> np.ndarray:
    return np.array([powers for powers in product(range(degree + 1), repeat=axes) if sum(powers) <= degree])
