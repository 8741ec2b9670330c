"""From a cohort to a finished bundle."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

from core.bundle.card import ModelCard
from core.bundle.folder import CARD_FILE, METRICS_FILE, NETWORK_FILE, WEIGHTS_FILE, probe
from core.bundle.reference_files import REFERENCE_FILE, VARIATIONS_FILE
from core.cohort.cache import cohort_grid, digest_of
from core.cohort.prepared import PreparedCohort, prepared_cohort
from core.cohort.records import Cohort
from core.errors import InputError, UsageError
from core.evaluation.calibration import fit_calibration
from core.evaluation.out_of_fold import out_of_fold_metrics
from core.files import sha256_of, write_json
from core.imaging.grid import Plane
from core.methods.method import Method
from core.progress import note
from core.training.cross_validation import CrossValidation, cross_validate
from core.training.hardware import Hardware
from core.training.loop import Trainer
from core.training.samples import gather_samples

FEWEST_PEOPLE = 4
# Writes a network as ONNX, checks it on a batch of bytes, and returns PyTorch's logits for that batch.
WriteOnnx = Callable[[nn.Module, np.ndarray, Path], np.ndarray]


@dataclass(frozen=True)
class Settings:
    """`description` and `terms` are of the training data, and go into the card."""

    folds: int = 5
    seed: int = 0
    epochs: int | None = None
    plane: Plane | None = None
    device: str = "auto"
    cache: Path | None = None
    description: str = ""
    terms: str = ""


def train_bundle(cohort: Cohort, method: Method, settings: Settings, work: Path, write_onnx: WriteOnnx) -> Path:
    """Train in `work`, picking up whatever is there, and return the bundle's folder inside it."""
    if cohort.order_unknown:
        raise UsageError(cohort.order_unknown)
    if cohort.people_unknown:
        raise InputError(f"Results could not be given by person, so nothing was trained. {cohort.people_unknown}")
    _check_size(
        np.array([visit.label for visit in cohort.visits]),
        np.array([visit.person for visit in cohort.visits]),
        settings.folds,
    )
    method = replace(method, recipe=replace(method.recipe, epochs=settings.epochs or method.recipe.epochs))
    hardware = Hardware.choose(settings.device)
    cache = settings.cache or work / "cache"
    grid = cohort_grid(cohort, settings.plane, cache)
    method.build(grid.spec, len(cohort.classes))  # A method that cannot take this grid says so before the long work.
    data = prepared_cohort(cohort, grid, cache, max(settings.folds, FEWEST_PEOPLE))
    _check_size(data.labels, data.people, settings.folds)

    samples = gather_samples(data.scans, data.labels, data.people, grid.reference, work / "samples.bin")
    trainer = Trainer(method, grid.spec, len(data.classes), samples, hardware)
    # Checkpoints are kept under everything that they depend on, so a changed command never resumes from the wrong ones.
    content = [scan.path.name for scan in data.scans], data.labels.tolist(), data.people.tolist()
    run = digest_of(method.name, method.recipe, settings.folds, settings.seed, grid.key, content)
    note(f"Training {method.name} on {len(set(data.people))} people ({hardware}).")
    result = cross_validate(trainer, settings.folds, settings.seed, work / f"run-{run}")

    folder = work / "bundle"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    metrics = out_of_fold_metrics(result.logits, data.labels, data.people, data.ages, result.folds, data.classes)
    write_json(
        folder / METRICS_FILE, metrics | {"notes": data.notes, "history": [fold.history for fold in result.runs]}
    )
    for name in (REFERENCE_FILE, VARIATIONS_FILE):
        shutil.copyfile(grid.folder / name, folder / name)
    network = result.final.network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    save_file(network.state_dict(), folder / WEIGHTS_FILE)
    probe_logits = write_onnx(network, probe(grid.reference), folder / NETWORK_FILE)
    card = ModelCard(
        method=method.name,
        classes=data.classes,
        input=grid.spec,
        calibration=fit_calibration(result.logits, data.labels, data.people),
        quality_limits=grid.limits,
        data=_data_description(data, settings),
        training=_schedule(trainer, settings, result),
        probe_logits=probe_logits.astype(float).round(6).tolist(),
        files={path.name: sha256_of(path) for path in sorted(folder.iterdir())},
    )
    write_json(folder / CARD_FILE, card.to_json())
    return folder


def _check_size(labels: np.ndarray, people: np.ndarray, folds: int) -> None:
    if len(set(labels)) < 2:
        raise InputError(
            "Training needs at least two classes with usable scans. See what was found with: python -m core inspect"
        )
    if (count := len(set(people))) < max(folds, FEWEST_PEOPLE):
        raise InputError(
            f"The cohort has {count} people with usable scans; {folds} folds need {max(folds, FEWEST_PEOPLE)}."
        )


def _data_description(data: PreparedCohort, settings: Settings) -> dict[str, Any]:
    ages = data.ages[~np.isnan(data.ages)]
    return {
        "description": settings.description,
        "terms": settings.terms,
        "people": len(set(data.people)),
        "scans": len(data.scans),
        "scans_refused": data.refused,
        "people_by_class": {
            name: len(set(data.people[data.labels == index])) for index, name in enumerate(data.classes)
        },
        "ages": {"youngest": ages.min(), "median": np.median(ages), "oldest": ages.max()} if len(ages) else None,
    }


def _schedule(trainer: Trainer, settings: Settings, result: CrossValidation) -> dict[str, Any]:
    return {
        "protocol": "person",
        "seed": settings.seed,
        "recipe": asdict(trainer.method.recipe),
        "fold_epochs": [{"run": len(fold.history), "best": fold.best_epoch} for fold in result.runs],
        "final_epochs": result.final.best_epoch,
        "seconds": round(sum(epoch["seconds"] for run in (*result.runs, result.final) for epoch in run.history)),
        "hardware": str(trainer.hardware),
        "parameters": sum(parameter.numel() for parameter in result.final.network.parameters()),
    }
