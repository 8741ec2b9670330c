"""A cohort made ready for training: prepared once, and split once, for however many methods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core.cohort.cache import Grid, cohort_grid
from core.cohort.prepared import PreparedCohort, prepared_cohort
from core.cohort.records import Cohort
from core.cohort.splits import person_folds
from core.errors import InputError, UsageError
from core.imaging.grid import Plane
from core.imaging.prepare import LEAST_LEVELS
from core.methods.method import AnyMethod, Method
from core.training.hardware import Hardware

FEWEST_PEOPLE = 4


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


@dataclass(frozen=True)
class Study:
    """`folds` has one entry for each scan. `work` is the folder for checkpoints."""

    data: PreparedCohort
    grid: Grid
    folds: np.ndarray
    settings: Settings
    hardware: Hardware
    work: Path


def open_study(cohort: Cohort, methods: Sequence[AnyMethod], settings: Settings, work: Path) -> Study:
    """Whatever makes training impossible is raised as early as it can be known."""
    if cohort.order_unknown:
        raise UsageError(cohort.order_unknown)
    if cohort.people_unknown:
        raise InputError(f"Results could not be given by person, so nothing was trained. {cohort.people_unknown}")
    fewest = max(settings.folds, FEWEST_PEOPLE)
    _check_size(len(cohort.classes), len(cohort.people()), fewest)
    hardware = Hardware.choose(settings.device)
    cache = settings.cache or work / "cache"
    grid = cohort_grid(cohort, settings.plane, cache)
    for method in methods:
        if isinstance(method, Method):
            method.build(replace(grid.spec, view=method.view), len(cohort.classes))
    data = prepared_cohort(cohort, grid, cache, fewest)
    _check_size(len(data.classes), len(set(data.people)), fewest)
    stacked = [method.name for method in methods if method.view == "stack"]
    if stacked and np.median([len(scan.levels) for scan in data.scans]) < LEAST_LEVELS * grid.spec.shape[2]:
        raise UsageError(
            f"{stacked[0]} needs 3D scans or whole stacks of slices, and this cohort has too few slices each."
        )
    folds = person_folds(data.people, data.labels, settings.folds, settings.seed)
    return Study(data, grid, folds, settings, hardware, work)


def _check_size(classes: int, people: int, fewest: int) -> None:
    if classes < 2:
        raise InputError(
            "Training needs two classes with usable scans. See what was found with: python -m core inspect"
        )
    if people < fewest:
        raise InputError(f"The cohort has {people} people with usable scans; these folds need at least {fewest}.")
