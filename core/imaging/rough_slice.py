"""Find the brain in a picture of one slice, whatever its size, margins and background, with or without scalp."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from core.errors import InputError
from core.imaging.intensity import BRIGHTEST
from core.imaging.morphology import grow, grow_within, large_parts, shrink
from core.imaging.volume import Volume

TYPICAL_WIDTH_MM = 142.0  # The square root of a slice's area in template space.
FEWEST_PIXELS_ACROSS = 48


@dataclass(frozen=True)
class RoughSlice:
    """A picture rescaled to roughly template millimetres.

    Attributes:
        picture: at full detail, with the background at zero.
        brain: at about 1.5 mm and padded, with white matter near 1 and zero outside the brain.
        outline: the filled area of the brain, on the grid of `brain`.
    """

    picture: Volume
    brain: Volume
    outline: np.ndarray


def rough_slices(picture: Volume) -> list[RoughSlice]:
    """Two readings of the picture, as a bare brain and as a whole head, the likelier first."""
    data = _on_black(picture.binned(np.maximum(np.array(picture.data.shape) // 512, 1)).data)
    aspect = picture.spacing_mm * picture.data.shape / data.shape
    body = _body(data)
    if body.sum() < FEWEST_PIXELS_ACROSS**2:
        raise InputError(f"it shows no brain at least {FEWEST_PIXELS_ACROSS} pixels across.")
    spacing = aspect * TYPICAL_WIDTH_MM / np.sqrt(body.sum() * aspect.prod())
    picture = Volume(data, np.diag([*spacing, 1]))

    points = picture.positions(body)
    first, last = points.min(axis=1) - 24, points.max(axis=1) + 24
    if (last - first).max() > 4 * TYPICAL_WIDTH_MM:
        raise InputError("what it shows does not have the shape of a brain.")
    affine = np.array([[1.5, 0, first[0]], [0, 1.5, first[1]], [0, 0, 1]])
    shape = tuple(((last - first) / 1.5).astype(int))
    small = picture.shrunk(1.2).resampled(shape, affine).data
    depth = ndimage.distance_transform_edt(_body(small)) * 1.5
    dark, white = np.percentile(small[depth >= 0.3 * depth.max()], [1, 88])
    small = np.clip((small - dark) / max(white - dark, 1e-30), 0, BRIGHTEST).astype(np.float32)
    skull_mm = _skull_depth(small, depth)
    bare, peeled = depth > 0, _inside_skull(small, depth, skull_mm or 7.5)
    outlines = [peeled, bare] if skull_mm else [bare, peeled]
    return [RoughSlice(picture.shrunk(0.9), Volume(small * outline, affine), outline) for outline in outlines]


def _on_black(data: np.ndarray) -> np.ndarray:
    """Shift the darkest value to zero, and blacken a flat margin that is grey or white."""
    low, high = np.percentile(data, [0.2, 99.5])
    border = np.concatenate([data[0], data[-1], data[:, 0], data[:, -1]])
    margin, tolerance = np.median(border), 0.03 * (high - low)
    if margin > low + 2 * tolerance and np.mean(np.abs(border - margin) < tolerance) > 0.5:
        flat = np.abs(data - margin) < tolerance
        # Tissue of the same grey is told from the margin by its texture.
        parts, _ = ndimage.label(shrink(flat, 2))
        touching = np.setdiff1d(np.concatenate([parts[0], parts[-1], parts[:, 0], parts[:, -1]]), [0])
        data = np.where(grow(np.isin(parts, touching), 3), low, data)
    return np.maximum(data - low, 0).astype(np.float32)


def _body(data: np.ndarray) -> np.ndarray:
    """The filled area of the main object, without lettering and thin lines."""
    reach = max(1, min(data.shape) // 100)
    smooth = ndimage.uniform_filter(data, 3)
    bright = smooth > 0.12 * np.percentile(smooth[smooth >= smooth.mean()], 75) if smooth.any() else smooth > 0
    closed = ndimage.binary_fill_holes(shrink(grow(bright, 2 * reach), 2 * reach))
    return grow(large_parts(shrink(closed, 2 * reach)), 2 * reach + 1) & closed


def _skull_depth(image: np.ndarray, depth_mm: np.ndarray) -> float | None:
    """How deep the dark ring lies that a head has under its bright scalp, if there is one."""
    rings = np.ceil(depth_mm / 1.5).astype(int)
    if rings.max() < 18:
        return None
    profile = np.array([np.median(image[rings == ring]) for ring in range(1, 16)])
    dips = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1]) - profile
    return float(dips.argmax() + 1) * 1.5 if dips.max() > 0.15 else None


def _inside_skull(image: np.ndarray, depth_mm: np.ndarray, skull_mm: float) -> np.ndarray:
    tissue = shrink((image > 0.4) & (image < BRIGHTEST) & (depth_mm > skull_mm - 3), 1)
    brain = grow_within(tissue & (depth_mm > skull_mm + 14), tissue, 14)
    return ndimage.binary_fill_holes(shrink(grow(brain, 8), 6))
