"""The answers and metrics of a cross-validated run."""

from typing import Any

import numpy as np

from core.cohort.prepared import PreparedCohort
from core.evaluation.calibration import Scored, fit_calibration
from core.evaluation.metrics import HEADLINE, Answers, score


def out_of_fold(
    scans: list[Scored], data: PreparedCohort, folds: np.ndarray, level_count: int
) -> tuple[Answers, dict[str, Any]]:
    """Each fold is calibrated on the other folds alone. `single_slice` scores one random slice of each person."""
    calibrations = {}
    for fold in np.unique(folds):
        others = np.flatnonzero(folds != fold)
        calibrations[fold] = fit_calibration(
            [scans[i] for i in others], data.labels[others], data.people[others], level_count
        )

    def answers(scans: list[Scored]) -> Answers:
        rows = [
            calibrations[fold].probabilities(own.logits, own.levels) for own, fold in zip(scans, folds, strict=True)
        ]
        return Answers(np.array(rows), data.labels, data.people, data.ages)

    whole = answers(scans)
    metrics = {"protocol": "person", "folds": len(calibrations), "notes": data.notes, **score(whole, data.classes)}
    if any(len(scan.logits) > 1 for scan in scans):
        picks = np.random.default_rng(0).integers([len(scan.logits) for scan in scans])
        slices = [Scored(scan.logits[[pick]], scan.levels[[pick]]) for scan, pick in zip(scans, picks, strict=True)]
        firsts = np.unique([data.people, data.labels], axis=1, return_index=True)[1]
        single = score(answers(slices).take(firsts), data.classes)
        metrics["single_slice"] = {name: single[name] for name in (*HEADLINE, "intervals")}
    return whole, metrics
