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


def grow_within(seed: np.ndarray, allowed: np.ndarray, steps: int, axes: Iterable[int] | None = None) -> np.ndarray:
    """What can be reached from `seed` in `steps` voxels without leaving `allowed`."""
    for _ in range(steps):
        seed = grow(seed, 1, axes) & allowed
    return seed


def large_parts(mask: np.ndarray, least_share: float = 1.0) -> np.ndarray:
    """The largest connected part, and those of at least `least_share` of its size."""
    parts, _ = ndimage.label(mask)
    sizes = np.bincount(parts[mask], minlength=1)
    return (sizes >= least_share * sizes.max())[parts] & mask
