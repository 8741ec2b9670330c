"""Sizes above any real scan. They are checked from headers, before anything is decoded."""

from math import prod

from core.errors import InputError

MOST_VOXELS_PER_AXIS = 1024
MOST_VOXELS = 2**28
MOST_PIXELS = 64_000_000
MOST_DICOM_FILES = 5000
MOST_UPLOAD_BYTES = 2**30
MOST_UNPACKED_BYTES = 4 * 2**30


def check_volume_shape(shape: tuple[int, ...]) -> None:
    declared = " x ".join(map(str, shape))
    if max(shape) > MOST_VOXELS_PER_AXIS:
        raise InputError(f"it declares {declared} voxels; the limit is {MOST_VOXELS_PER_AXIS:,} per axis.")
    if prod(shape) > MOST_VOXELS:
        raise InputError(f"it declares {declared} voxels; the limit is {MOST_VOXELS:,} (2^28) in all.")


def check_pixel_count(pixels: int) -> None:
    if pixels > MOST_PIXELS:
        raise InputError(f"it declares {pixels / 1e6:,.0f} megapixels; the limit is {MOST_PIXELS // 10**6} megapixels.")
