"""A scan's raw intensities laid on a model's grid."""

from dataclasses import dataclass

import numpy as np

from core.imaging.morphology import grow, shrink
from core.imaging.reference import Reference


@dataclass(frozen=True)
class Placement:
    """
    Attributes:
        stack: float32, indexed (column, row, slice); NaN where the scan has no data.
        levels: the grid level of each slice.
        affine: from the grid to the scanner's millimetres or, for pictures, to template space.
    """

    stack: np.ndarray
    levels: np.ndarray
    affine: np.ndarray
    warnings: tuple[str, ...] = ()


def coverage(placement: Placement, cleaned: np.ndarray, reference: Reference) -> np.ndarray:
    """For each slice, the share of the brain that the scan shows: inside its field of view, and not blanked out."""
    inner, cortex = reference.inner[..., placement.levels], reference.cortex[..., placement.levels]
    # No sulcus is this wide. Ventricles can be, so only the cortex is looked at.
    width = reference.pixels(9)
    blank = grow(shrink(cleaned < 0.05, width, (0, 1)) & cortex, width, (0, 1))
    lost = (np.isnan(placement.stack) | blank) & inner
    return 1 - lost.sum(axis=(0, 1)) / np.maximum(inner.sum(axis=(0, 1)), 1)
