"""Binary morphology by array shifts, which is many times faster than scipy.ndimage for the smallest element."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage


def grow(mask: np.ndarray, steps: int, axes: Iterable[int] | None = None) -> np.ndarray:
    """Dilate by `steps` voxels towards the face neighbours along `axes` (all of them by default)."""
    axes = list(range(mask.ndim) if axes is None else axes)
    for _ in range(steps):
        grown = mask.copy(order="K")
        for axis in axes:
            before, after = mask.swapaxes(0, axis), grown.swapaxes(0, axis)
            after[1:] |= before[:-1]
            after[:-1] |= before[1:]
        mask = grown
    return mask


def shrink(mask: np.ndarray, steps: int, axes: Iterable[int] | None = None) -> np.ndarray:
    """Erode; the array's border does not count as outside."""
    return ~grow(~mask, steps, axes)


def largest_part(mask: np.ndarray) -> np.ndarray:
    parts, count = ndimage.label(mask)
    return parts == np.bincount(parts.ravel())[1:].argmax() + 1 if count else mask
