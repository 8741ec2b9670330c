"""Lay one picture on a level of a model's grid."""

import numpy as np

from core.errors import InputError
from core.imaging.native_slice import match_native
from core.imaging.placement import Placement
from core.imaging.reference import Reference
from core.imaging.rough_slice import rough_slices
from core.imaging.slice_alignment import align_slice
from core.imaging.volume import Volume


def place_slice(picture: Volume, reference: Reference, handedness: int = 0) -> tuple[Placement, int]:
    """The placement, and the handedness that keeps the scan's other slices from being mirrored against this one."""
    finite = np.isfinite(picture.data)
    low = picture.data.min(where=finite, initial=np.inf)
    data = np.where(finite, picture.data, low)
    if not finite.any() or data.max() == low:
        raise InputError("it is blank: its pixels all have the same value.")
    data = (data - low) / (data.max() - low)
    if native := match_native(data, reference):
        image, level = native
    else:
        fit = align_slice(rough_slices(Volume(data, picture.affine)), reference, handedness)
        affine = fit.pose @ reference.slice_affine
        image = fit.rough.picture.resampled(reference.spec.shape[:2], affine, outside=np.nan).data
        level, handedness = fit.level, fit.handedness
    return Placement(image[..., None], np.array([level]), reference.spec.affine), handedness
