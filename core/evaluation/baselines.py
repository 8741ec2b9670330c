"""Dull predictors that a method must beat to be worth its cost. They use the methods' folds."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from core.cohort.prepared import PreparedCohort
from core.evaluation.metrics import Answers
from core.imaging.atrophy import fluid_shares
from core.imaging.intensity import WHITE_BYTE
from core.imaging.reference import Reference
from core.imaging.volume import Volume

VOXEL_MM = 4.0
# For features scaled to a total variance of 1. It is scikit-learn's default, and is not tuned.
INVERSE_PENALTY = 1.0


def baseline_answers(data: PreparedCohort, reference: Reference, folds: np.ndarray) -> dict[str, Answers]:
    """Age is included only if it is known for everyone, so that all rows describe the same people."""
    mean = reference.mean.T
    usual = fluid_shares(mean * WHITE_BYTE, np.arange(len(mean)), reference)
    fluid, voxels = [], []
    for scan in data.scans:
        slices, deviation = scan.slices(), np.zeros_like(mean)
        fluid.append([np.mean(fluid_shares(slices, scan.levels, reference) - usual[scan.levels])])
        deviation[scan.levels] = slices / WHITE_BYTE - mean[scan.levels]
        voxels.append(Volume(deviation.T, reference.spec.affine).shrunk(VOXEL_MM).data.ravel())
    features = {
        "majority class": np.zeros((len(folds), 1)),
        "fluid fraction": np.array(fluid),
        "linear voxels": np.array(voxels),
    }
    if not np.isnan(data.ages).any():
        features["age"] = data.ages[:, None]
    return {
        name: Answers(_cross_fitted(own, data, folds), data.labels, data.people, data.ages)
        for name, own in features.items()
    }


def _cross_fitted(features: np.ndarray, data: PreparedCohort, folds: np.ndarray) -> np.ndarray:
    probabilities = np.zeros((len(folds), len(data.classes)))
    weights = 1 / np.bincount(data.people)[data.people]
    for fold in np.unique(folds):
        known = folds != fold
        spread = np.sqrt(features[known].var(axis=0).sum())
        if not spread or len(set(data.labels[known])) < 2:
            majority = np.bincount(data.labels[known], weights[known]).argmax()
            probabilities[~known, majority] = 1
            continue
        scaled = (features - features[known].mean(axis=0)) / spread
        model = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000).fit(
            scaled[known], data.labels[known], weights[known]
        )
        probabilities[np.ix_(~known, model.classes_)] = model.predict_proba(scaled[~known])
    return probabilities
