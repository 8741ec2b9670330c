"""A quick brain extraction that needs no alignment, made only to guide alignment.

An atrophied brain resembles a template less than its own scalp does, so a fit to the whole head drifts outwards.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.imaging.bias import fit_log_field
from core.imaging.intensity import BRIGHTEST
from core.imaging.morphology import grow, grow_within, large_parts, shrink
from core.imaging.registration import RADIUS_MM
from core.imaging.template import load_template
from core.imaging.volume import Volume

DARKEST_CORE = 0.62
DARKEST_TISSUE = 0.45
LARGEST_CORE_ML = 1400
LONGEST_HEAD_MM = 260
KEPT_HEIGHT_MM = 190


@dataclass(frozen=True)
class RoughHead:
    """A head at about 2 mm with its bias field flattened and white matter near 1, and the surest part of its brain."""

    head: Volume
    core: np.ndarray

    @cached_property
    def first_brain(self) -> Volume:
        """Zero outside the brain. Lobes that hang by thin white matter may be missing."""
        return self._grown(self.core)

    def brain_at(self, pose: np.ndarray) -> Volume:
        """A whole brain, given its approximate pose: bright tissue deep in the template's brain, and what joins it."""
        mask, shape = load_template().mask, self.head.data.shape
        half = self.head.affine @ np.diag([2, 2, 2, 1])
        inside = Volume(mask.data, pose @ mask.affine).resampled(tuple((n + 1) // 2 for n in shape), half).data > 0.5

        def full(small: np.ndarray) -> np.ndarray:
            return small.repeat(2, 0).repeat(2, 1).repeat(2, 2)[tuple(map(slice, shape))]

        bright = _thick(self.head, DARKEST_CORE) & full(grow(inside, 2))
        return self._grown(grow_within(bright & full(shrink(inside, 2)), bright, 6))

    def _grown(self, core: np.ndarray) -> Volume:
        brain = grow(grow_within(core, _thick(self.head, DARKEST_TISSUE), 3), 2)
        return Volume(np.clip(self.head.data, 0, BRIGHTEST) * brain, self.head.affine)


def rough_head(volume: Volume) -> RoughHead:
    head = _cropped_and_scaled(volume.shrunk(2.0))
    for _ in range(2):
        head = _flattened(head, _core(head))
    return RoughHead(head, _core(head))


def _thick(head: Volume, darkest: float) -> np.ndarray:
    return shrink((head.data > darkest) & (head.data < BRIGHTEST), 1)


def _cropped_and_scaled(head: Volume) -> Volume:
    small = head.shrunk(6.0)
    low, high = np.percentile(small.data, [2, 99.5])
    body = large_parts(small.data >= low + 0.12 * (high - low), 0.3)
    heights = small.positions(body)[2]
    if np.ptp(heights) > LONGEST_HEAD_MM:  # Shoulders would be the thickest part.
        body[body] = heights > heights.max() - KEPT_HEIGHT_MM
    points, values = small.positions(body), small.data[body]
    # The brain lies in the thickest part of the body, however long the neck and whichever way up the head is.
    thickness = Volume(body.astype(np.float32), small.affine).smoothed(25, empty_outside=True).data[body]
    white = np.percentile(values[thickness >= np.percentile(thickness, 80)], 85)
    head = head.cropped(points, margin_mm=12)
    return Volume((head.data - np.float32(low)) / np.float32(max(white - low, 1e-30)), head.affine)


def _core(head: Volume) -> np.ndarray:
    """The large, thick lumps of bright tissue. Muscle is darker, and so is even a thin and blurred skull."""
    for darkest in (DARKEST_CORE, 0.7, 0.78):
        bright = _thick(head, darkest)
        # Wide ventricles can part the hemispheres.
        lumps = large_parts(grow(shrink(bright, 1), 1)[::2, ::2, ::2], 0.2)
        if lumps.sum() * 8 * head.spacing_mm.prod() < LARGEST_CORE_ML * 1000:
            break
    core = np.zeros_like(bright)
    core[::2, ::2, ::2] = lumps
    return grow_within(core, bright, 3)


def _flattened(head: Volume, core: np.ndarray) -> Volume:
    where = np.nonzero(core[::3, ::3, ::3])
    if len(where[0]) < 200:
        return head
    axes = [
        (np.arange(n) - 3 * w.mean()) * s / RADIUS_MM
        for n, w, s in zip(core.shape, where, head.spacing_mm, strict=True)
    ]
    points = np.array([axis[::3][w] for axis, w in zip(axes, where, strict=True)])
    field = fit_log_field(points, head.data[::3, ::3, ::3][where], degree=2)
    return Volume(head.data * np.exp(-field.on_grid(axes).clip(-0.7, 0.7)), head.affine)
