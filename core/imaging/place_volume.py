"""Lay a 3D scan on a model's grid."""

import numpy as np

from core.errors import InputError
from core.imaging.head_alignment import align_any_way, align_upright
from core.imaging.placement import Placement
from core.imaging.reference import Reference
from core.imaging.registration import Freedom, register
from core.imaging.rough_brain import rough_head
from core.imaging.volume import Volume

CONVINCING = (
    0.62  # Correctly aligned heads correlate with the template at about 0.7, and wrongly turned ones below 0.6.
)
# The whole brain fixes a pose better than a slab can, so the model's reference may only adjust it.
ADJUSTMENT = Freedom(shift_mm=0.5, rotation=0.004, scale=0.005, stretch=0.003, shear=0.002)
PLAUSIBLE_SCALES = (0.6, 1.25)
MOST_NAN = 0.02
THICK_MM = 2.5
COARSEST_PIXEL_MM = 4


def place_volume(volume: Volume, reference: Reference, *, oriented: bool) -> Placement:
    _check_extent(volume)
    volume, missing = _on_dark_background(volume)
    head = rough_head(volume)
    if not head.core.any():
        raise InputError("no T1-weighted brain tissue was found in it." + _nan_hint(missing))
    (fit, brain), warnings = align_upright(head), []
    if not oriented or fit.scores[0] < CONVINCING:
        turned, turned_brain = align_any_way(head)
        if turned.scores[0] > fit.scores[0] + 0.03:
            fit, brain = turned, turned_brain
            warnings.append("The head does not lie as the header says; it was turned upright. Check left and right.")
    if (thickness := volume.spacing_mm.max()) > THICK_MM:
        warnings.append(
            f"Its slices are {thickness:.1f} mm thick. Such scans blur the sulci, so the answer is less sure."
        )
    pose = register(brain, reference.volume_target, fit.poses, ADJUSTMENT, steps=4, evidence=500).poses[0]
    affine = pose @ reference.spec.affine

    if missing is not None:
        solid = reference.inner & ~reference.cortex & (reference.mean > 0.7)
        if Volume(missing, volume.affine).resampled(reference.spec.shape, affine).data[solid].mean() > MOST_NAN:
            raise InputError(
                "it has missing values (NaN) across the brain. Use the scan from before they were introduced."
            )
    scales = np.linalg.svd(pose[:3, :3], compute_uv=False)
    if not PLAUSIBLE_SCALES[0] < scales.min() <= scales.max() < PLAUSIBLE_SCALES[1]:
        raise InputError(
            "it could not be aligned: nothing in it has the size and shape of a whole brain. "
            "It may be another contrast (T2, FLAIR, PD or CT), not a head, or have a wrong voxel size."
            + _nan_hint(missing)
        )
    in_plane = affine[:3, :2] / np.linalg.norm(affine[:3, :2], axis=0)
    if (pixel_mm := np.abs(volume.affine[:3, :3].T @ in_plane).max()) > COARSEST_PIXEL_MM:
        raise InputError(
            f"its slices are too thick: in the plane that this model looks at, it resolves only {pixel_mm:.1f} mm, and "
            f"sulci need {COARSEST_PIXEL_MM} mm or finer. Choose a 3D T1-weighted scan."
        )
    if (volume.bin_sizes(spacing := reference.spec.spacing_mm.min()) > 1).any():
        volume = volume.shrunk(spacing)
    return Placement(_cut_out(volume, affine, reference), np.arange(reference.spec.shape[2]), affine, tuple(warnings))


def _check_extent(volume: Volume) -> None:
    extent = volume.spacing_mm * volume.data.shape
    if extent.min() < 20 or np.median(extent) < 100 or min(volume.data.shape) < 8:
        raise InputError(f"it covers only {' x '.join(f'{mm:.0f}' for mm in extent)} mm, too little of a head.")
    if volume.spacing_mm.max() > 8:
        raise InputError(f"its voxels are {volume.spacing_mm.max():.3g} mm long; at most 8 mm can be judged.")


def _on_dark_background(volume: Volume) -> tuple[Volume, np.ndarray | None]:
    """Darken a background of NaN, or the zero around a z-scored brain. Also returns where values were missing."""
    data = volume.data
    missing = None
    if data.dtype.kind == "f" and not np.isfinite([data.min(), data.max()]).all():
        missing = ~np.isfinite(data)
        if missing.all():
            raise InputError("it holds nothing but missing values (NaN).")
        data = np.where(missing, data.min(where=~missing, initial=np.inf), data)
    sparse = data[::4, ::4, ::4]
    if sparse.min() == sparse.max():
        raise InputError("it is blank: its voxels all have the same value." + _nan_hint(missing))
    corner = data[0, 0, 0]
    if np.mean(sparse == corner) > 0.3 and np.mean(sparse[sparse != corner] < corner) > 0.25:
        data = np.where(data == corner, np.percentile(sparse[sparse != corner], 0.1, method="lower"), data)
    return Volume(data, volume.affine), None if missing is None else missing.view(np.uint8)


def _nan_hint(missing: np.ndarray | None) -> str:
    return "" if missing is None else " It has missing values (NaN), which may cover the brain."


def _cut_out(volume: Volume, affine: np.ndarray, reference: Reference) -> np.ndarray:
    """Resample only the box around the mask."""
    columns, rows = (np.flatnonzero(reference.mask.any(axis=axes)) for axes in ((1, 2), (0, 2)))
    stack = np.full(reference.spec.shape, np.nan, np.float32, order="F")
    box = stack[columns[0] : columns[-1] + 1, rows[0] : rows[-1] + 1]
    shift = np.eye(4)
    shift[:2, 3] = columns[0], rows[0]
    box[:] = volume.resampled(box.shape, affine @ shift, outside=np.nan).data
    return stack
