"""Fit what turns out-of-fold logits into probabilities that hold for new people."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from core.bundle.calibration import Calibration, Scaling


@dataclass(frozen=True)
class Scored:
    """A network's logits for one scan: a row for each of `levels`, or one row for all of them."""

    logits: np.ndarray
    levels: np.ndarray


def fit_calibration(scans: list[Scored], labels: np.ndarray, people: np.ndarray, level_count: int) -> Calibration:
    """Every person counts once."""
    offsets, seen = np.zeros((level_count, scans[0].logits.shape[1])), np.zeros((level_count, 1))
    for scan in scans:
        offsets[scan.levels] += scan.logits - scan.logits.mean(axis=0)
        seen[scan.levels] += 1
    offsets /= np.maximum(seen, 1)
    logits = [scan.logits - offsets[scan.levels] for scan in scans]

    weights = 1 / np.bincount(people)[people]
    counts = np.array(list(map(len, logits)))
    return Calibration(
        single_slice=_fit(np.concatenate(logits), labels.repeat(counts), (weights / counts).repeat(counts)),
        whole_scan=_fit(np.array([own.mean(axis=0) for own in logits]), labels, weights),
        level_offsets=offsets.round(4).tolist(),
    )


def _fit(logits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Scaling:
    """The gain stays positive, so that no ranking is reversed. A prior keeps small cohorts near no change."""

    def loss(parameters: np.ndarray) -> float:
        scaled = np.exp(parameters[0]) * logits + parameters[1:]
        prior = 2 * parameters[0] ** 2 + 5 * parameters[1:] @ parameters[1:]
        return prior - weights @ log_softmax(scaled, axis=1)[np.arange(len(labels)), labels]

    best = minimize(loss, np.zeros(1 + logits.shape[1])).x
    return Scaling(round(float(np.exp(best[0])), 5), best[1:].round(5).tolist())
