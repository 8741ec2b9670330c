"""A quick brain extraction that needs no alignment, made only to guide alignment.

An atrophied brain resembles a template less than its own scalp does, so a fit to the whole head drifts outwards.
"""

import numpy as np

from core.imaging.bias import fit_log_field
from core.imaging.intensity import BRIGHTEST
from core.imaging.morphology import grow, largest_part, shrink
from core.imaging.registration import RADIUS_MM
from core.imaging.volume import Volume

LARGEST_CORE_ML = 1600


def rough_brain(volume: Volume) -> Volume:
    """The brain at about 2 mm with its bias field flattened: white matter near 1, zero outside."""
    head = _cropped_and_scaled(volume.shrunk(2.0))
    for _ in range(2):
        head = _flattened(head, _core(head)[0])
    brain, tissue = _core(head)
    for _ in range(4):
        brain = grow(brain, 1) & tissue
    return Volume(np.clip(head.data, 0, BRIGHTEST) * grow(brain, 2), head.affine)


def _cropped_and_scaled(head: Volume) -> Volume:
    small = head.shrunk(6.0)
    low, high = np.percentile(small.data, [2, 99.5])
    body = largest_part(small.data >= low + 0.12 * (high - low))
    points, values = small.positions(body), small.data[body]
    # The brain lies in the thickest part of the body, however long the neck and whichever way up the head is.
    thickness = Volume(body.astype(np.float32), small.affine).smoothed(25, empty_outside=True).data[body]
    white = np.percentile(values[thickness >= np.percentile(thickness, 80)], 85)
    head = head.cropped(points, margin_mm=12)
    return Volume((head.data - np.float32(low)) / np.float32(max(white - low, 1e-30)), head.affine)


def _core(head: Volume) -> tuple[np.ndarray, np.ndarray]:
    """The largest thick lump of tissue, and all tissue less its outer voxels."""
    for darkest in (0.45, 0.55, 0.65, 0.75):
        tissue = shrink((head.data > darkest) & (head.data < BRIGHTEST), 1)
        thick = largest_part(grow(shrink(tissue, 1), 1)[::2, ::2, ::2])
        if thick.sum() * 8 * head.spacing_mm.prod() < LARGEST_CORE_ML * 1000:
            break
    core = np.zeros_like(tissue)
    core[::2, ::2, ::2] = thick
    return grow(core, 2) & tissue, tissue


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
