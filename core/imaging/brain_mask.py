"""Remove what is not brain from an aligned, normalised stack."""

import numpy as np

from core.imaging.morphology import grow, grow_within, shrink
from core.imaging.reference import Reference


def brain_mask(stack: np.ndarray, reference: Reference, levels: np.ndarray) -> np.ndarray:
    """The reference's mask, less the marrow, fat and scalp that reach into its rim.

    Brain in the rim is joined to the tissue further in. The rest lies beyond the dark skull, or hangs by thin bridges.
    """
    axes, mask = reference.axes, reference.mask[..., levels]
    tissue = shrink((stack > 0.3) & mask, 1, axes)
    deep = shrink(reference.inner[..., levels], reference.pixels(3), axes)
    brain = grow_within(tissue & deep, tissue, reference.pixels(12), axes)
    return (grow(brain, 1 + reference.pixels(2), axes) | deep) & mask
