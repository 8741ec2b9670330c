"""Fit the scaling that turns out-of-fold logits into probabilities which hold for new people."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from core.bundle.calibration import Calibration, Scaling


def fit_calibration(logits: list[np.ndarray], labels: np.ndarray, people: np.ndarray) -> Calibration:
    """`logits` has one (samples, classes) array for each scan. Every person counts once."""
    weights = 1 / np.bincount(people)[people]
    counts = np.array(list(map(len, logits)))
    return Calibration(
        single_slice=_fit(np.concatenate(logits), labels.repeat(counts), (weights / counts).repeat(counts)),
        whole_scan=_fit(np.array([own.mean(axis=0) for own in logits]), labels, weights),
    )


def _fit(logits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Scaling:
    """The gain stays positive, so that no ranking is reversed. A prior keeps small cohorts near no change."""

    def loss(parameters: np.ndarray) -> float:
        scaled = np.exp(parameters[0]) * logits + parameters[1:]
        prior = 2 * parameters[0] ** 2 + 5 * parameters[1:] @ parameters[1:]
        return prior - weights @ log_softmax(scaled, axis=1)[np.arange(len(labels)), labels]

    best = minimize(loss, np.zeros(1 + logits.shape[1])).x
    return Scaling(round(float(np.exp(best[0])), 5), tuple(best[1:].round(5).tolist()))
