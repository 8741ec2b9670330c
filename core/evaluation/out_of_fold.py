"""The metrics of a cross-validated run."""

from typing import Any

import numpy as np

from core.evaluation.calibration import fit_calibration
from core.evaluation.metrics import Answers, score


def out_of_fold_metrics(
    logits: list[np.ndarray],
    labels: np.ndarray,
    people: np.ndarray,
    ages: np.ndarray,
    folds: np.ndarray,
    classes: tuple[str, ...],
) -> dict[str, Any]:
    """Each fold is calibrated on the other folds alone. `single_slice` scores one random slice of each person."""
    calibrations = {
        fold: fit_calibration(
            [logits[scan] for scan in np.flatnonzero(folds != fold)], labels[folds != fold], people[folds != fold]
        )
        for fold in np.unique(folds)
    }
    pairs = list(zip(logits, folds, strict=True))
    whole = Answers(np.array([calibrations[fold].probabilities(own) for own, fold in pairs]), labels, people, ages)
    random = np.random.default_rng(0)
    one = np.array([calibrations[fold].probabilities(random.choice(own, 1)) for own, fold in pairs])
    firsts = np.unique([people, labels], axis=1, return_index=True)[1]
    single = score(Answers(one, labels, people, ages).take(firsts), classes)
    return {
        "protocol": "person",
        "folds": len(calibrations),
        **score(whole, classes),
        "single_slice": {name: single[name] for name in (*single["intervals"], "intervals")},
    }
