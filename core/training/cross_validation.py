"""The `person` protocol: folds by person for the figures, then one network trained on everyone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.cohort.splits import person_folds
from core.progress import note, progress_bar
from core.training.fitting import Fitter
from core.training.loop import Trained, Trainer, scan_logits

VALIDATION_PARTS = 6  # One part in six of each fold's training people decides when to stop.


@dataclass(frozen=True)
class CrossValidation:
    """`logits` has one entry for each scan, from the network that never saw that person."""

    logits: list[np.ndarray]
    runs: list[Trained]
    final: Trained


def cross_validate(trainer: Trainer | Fitter, folds: np.ndarray, seed: int, checkpoints: Path) -> CrossValidation:
    samples, epochs = trainer.samples, trainer.epochs
    fold_count = int(folds.max()) + 1
    logits: dict[int, np.ndarray] = {}
    runs = []
    with progress_bar("Training", (fold_count + 1) * epochs) as bar:
        for fold in range(fold_count):
            bar.set_description_str(f"Fold {fold + 1} of {fold_count}", refresh=False)
            known = folds != fold
            validation = np.zeros_like(known)
            validation[known] = person_folds(samples.people[known], samples.labels[known], VALIDATION_PARTS, seed) == 0
            checkpoint = checkpoints / f"fold-{fold + 1}.pt"
            run = trainer.fit(
                known & ~validation, validation, epochs=epochs, seed=seed + fold, checkpoint=checkpoint, bar=bar
            )
            logits |= zip(
                np.flatnonzero(~known), scan_logits(run.network, samples, ~known, trainer.hardware), strict=True
            )
            runs.append(run)
            if epochs > 1:
                note(f"Fold {fold + 1} of {fold_count}: epoch {run.best_epoch} of {len(run.history)} was the best.")

        bar.set_description_str("Final model", refresh=False)
        final_epochs = round(np.median([run.best_epoch for run in runs]))
        bar.total -= epochs - final_epochs
        everyone = np.ones(len(folds), bool)
        final = trainer.fit(
            everyone,
            ~everyone,
            epochs=final_epochs,
            seed=seed + fold_count,
            checkpoint=checkpoints / "final.pt",
            bar=bar,
        )
    return CrossValidation([logits[scan] for scan in range(len(folds))], runs, final)
