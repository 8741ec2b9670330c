"""From a study and a method to a finished bundle."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from core.bundle.card import ModelCard
from core.bundle.folder import CARD_FILE, METRICS_FILE, NETWORK_FILE, WEIGHTS_FILE, probe
from core.bundle.reference_files import REFERENCE_FILE, VARIATIONS_FILE
from core.cohort.cache import digest_of
from core.evaluation.calibration import Scored, fit_calibration
from core.evaluation.metrics import Answers
from core.evaluation.out_of_fold import out_of_fold
from core.files import sha256_of, write_json
from core.imaging.atrophy import FluidNorms, fluid_shares
from core.imaging.grid import InputSpec
from core.methods.method import AnyMethod, Method, Recipe
from core.progress import note
from core.training.cross_validation import CrossValidation, cross_validate
from core.training.fitting import Fitter
from core.training.loop import Trainer
from core.training.samples import gather_samples
from core.training.study import Study

# Writes a network as ONNX, checks it on a batch of bytes, and returns PyTorch's logits for that batch.
WriteOnnx = Callable[[nn.Module, np.ndarray, Path], np.ndarray]


@dataclass(frozen=True)
class Result:
    card: ModelCard
    answers: Answers
    metrics: dict[str, Any]


def train_bundle(study: Study, method: AnyMethod, folder: Path, write_onnx: WriteOnnx) -> Result:
    """Train, picking up any checkpoints of the study, and write a bundle to `folder`."""
    data, grid, settings = study.data, study.grid, study.settings
    reference = replace(grid.reference, spec=replace(grid.spec, view=method.view))
    samples = gather_samples(data.scans, data.labels, data.people, reference.spec, study.work / f"{method.name}.bin")
    trainer: Trainer | Fitter
    if isinstance(method, Method):
        recipe = replace(method.recipe, epochs=settings.epochs or method.recipe.epochs)
        trainer = Trainer(replace(method, recipe=recipe), reference.spec, len(data.classes), samples, study.hardware)
    else:
        recipe, trainer = None, Fitter(method, len(data.classes), samples, study.hardware)
    # Checkpoints are kept under everything that they depend on, so a changed command never resumes from the wrong ones.
    content = [scan.path.name for scan in data.scans], data.labels.tolist(), data.people.tolist()
    run = digest_of(method.name, recipe, settings.folds, settings.seed, grid.key, content)
    note(f"Training {method.name} on {len(set(data.people))} people ({study.hardware}).")
    trained = cross_validate(trainer, study.folds, settings.seed, study.work / f"run-{run}")

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    scored = [Scored(logits, scan.levels) for logits, scan in zip(trained.logits, data.scans, strict=True)]
    answers, metrics = out_of_fold(scored, data, study.folds, grid.spec.shape[2])
    write_json(folder / METRICS_FILE, metrics | {"history": [fold.history for fold in trained.runs]})
    for name in (REFERENCE_FILE, VARIATIONS_FILE):
        shutil.copyfile(grid.folder / name, folder / name)
    network = trained.final.network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    save_file(network.state_dict(), folder / WEIGHTS_FILE)
    probe_logits = write_onnx(network, probe(reference), folder / NETWORK_FILE)
    card = ModelCard(
        method=method.name,
        classes=data.classes,
        input=reference.spec,
        calibration=fit_calibration(scored, data.labels, data.people, grid.spec.shape[2]),
        quality_limits=grid.limits,
        controls=_fluid_norms(study),
        data=_data_description(study),
        training=_schedule(study, reference.spec, recipe, trained),
        probe_logits=probe_logits.astype(float).round(6).tolist(),
        files={path.name: sha256_of(path) for path in sorted(folder.iterdir())},
    )
    write_json(folder / CARD_FILE, card.to_json())
    return Result(card, answers, metrics)


def _fluid_norms(study: Study) -> FluidNorms:
    data = study.data
    controls = {
        person: scan for person, scan, label in zip(data.people, data.scans, data.labels, strict=True) if not label
    }
    shares = np.full((len(controls), study.grid.spec.shape[2]), np.nan)
    for row, scan in zip(shares, controls.values(), strict=True):
        row[scan.levels] = fluid_shares(scan.slices(), scan.levels, study.grid.reference)
    return FluidNorms.of_controls(shares)


def _data_description(study: Study) -> dict[str, Any]:
    data = study.data
    ages = data.ages[~np.isnan(data.ages)]
    return {
        "description": study.settings.description,
        "terms": study.settings.terms,
        "people": len(set(data.people)),
        "scans": len(data.scans),
        "scans_refused": data.refused,
        "people_by_class": {
            name: len(set(data.people[data.labels == index])) for index, name in enumerate(data.classes)
        },
        "ages": {"youngest": ages.min(), "median": np.median(ages), "oldest": ages.max()} if len(ages) else None,
    }


def _schedule(study: Study, spec: InputSpec, recipe: Recipe | None, trained: CrossValidation) -> dict[str, Any]:
    network = trained.final.network
    with FlopCounterMode(display=False) as flops, torch.no_grad():
        network(torch.zeros(1, 1, *spec.sample_shape))
    return {
        "protocol": "person",
        "seed": study.settings.seed,
        "recipe": recipe and asdict(recipe),
        "fold_epochs": [{"run": len(fold.history), "best": fold.best_epoch} for fold in trained.runs],
        "final_epochs": trained.final.best_epoch,
        "seconds": round(sum(epoch["seconds"] for run in (*trained.runs, trained.final) for epoch in run.history)),
        "hardware": str(study.hardware),
        "parameters": sum(parameter.numel() for parameter in list(network.parameters()) or network.buffers()),
        "matrix_flops_per_sample": flops.get_total_flops(),
    }
