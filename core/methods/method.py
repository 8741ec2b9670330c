"""What a method is: a network, and the recipe that trains it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import nn

from core.errors import UsageError
from core.imaging.grid import InputSpec, View


@dataclass(frozen=True)
class Augmentation:
    """The largest random change of each kind. Intensities are relative to white matter."""

    rotation_degrees: float = 5.0
    scale: float = 0.05
    shift_mm: float = 3.0
    gamma: float = 0.2
    gain: float = 0.06
    sharpness: float = 0.8
    noise: float = 0.06


@dataclass(frozen=True)
class Recipe:
    """
    Attributes:
        samples_per_person: drawn afresh each epoch. Neighbouring slices are so alike that all of them add little.
        patience: epochs without a better validation loss before training stops.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    samples_per_person: int
    patience: int
    augmentation: Augmentation | None = Augmentation()


@dataclass(frozen=True)
class Method:
    """`build(spec, class_count)` makes a network from floats shaped (batch, 1, *spec.sample_shape) to logits."""

    name: str
    build: Callable[[InputSpec, int], nn.Module]
    recipe: Recipe
    view: View = "slices"


@dataclass(frozen=True)
class FittedMethod:
    """`fit(samples, labels, class_count)` makes a finished network, from evenly spaced samples of each person."""

    name: str
    fit: Callable[[np.ndarray, np.ndarray, int], nn.Module]
    samples_per_person: int
    view: View


AnyMethod = Method | FittedMethod


def require_slices(name: str, spec: InputSpec) -> None:
    if spec.stacked:
        raise UsageError(f"{name} needs 2D slices. Choose another --plane.")
