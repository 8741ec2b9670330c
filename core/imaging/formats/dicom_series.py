"""Stack the frames of one DICOM series into a volume."""

from collections import defaultdict
from math import prod
from pathlib import Path

import numpy as np
import pydicom

from core.errors import InputError
from core.imaging.formats.dicom_frames import Frame, quiet_pydicom
from core.imaging.formats.dicom_pixels import frame_pixels
from core.imaging.limits import MOST_DICOM_FILES, check_pixel_count, check_volume_shape
from core.imaging.scan import Scan
from core.imaging.volume import Volume

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
OTHER_MODALITIES = {"CT": "CT", "PT": "PET", "US": "ultrasound", "CR": "X-ray", "DX": "X-ray", "NM": "nuclear medicine"}


def read_series(frames: list[Frame], warnings: tuple[str, ...] = ()) -> Scan:
    first = frames[0]
    if modality := OTHER_MODALITIES.get(first.acquisition.modality):
        raise InputError(f"it is a {modality} image, not MRI. Choose a T1-weighted MRI.")
    if len(frames) > MOST_DICOM_FILES:
        raise InputError(f"its series has {len(frames):,} images; the limit is {MOST_DICOM_FILES:,} per series.")
    spacing = np.array(first.spacing_mm or (1.0, 1.0))[::-1]
    if not (np.isfinite(spacing).all() and spacing.min() > 1e-3):
        raise InputError("its DICOM header is damaged: the pixel size is impossible.")
    if len(frames) == 1 or any(frame.position is None or frame.orientation is None for frame in frames):
        check_pixel_count(len(frames) * prod(first.acquisition.shape))
        slices = (Volume(image.T, np.diag([*spacing, 1])) for image in _pixels(frames))
        return Scan(slices=tuple(slices), warnings=warnings)

    check_volume_shape((*first.acquisition.shape, len(frames)))
    across, down = np.reshape(first.orientation or (), (2, 3))
    positions = np.array([frame.position for frame in frames])
    heights = positions @ np.cross(across, down)
    order = np.argsort(heights)
    _check_steps(np.diff(heights[order]))
    affine = np.eye(4)
    step = (positions[order[-1]] - positions[order[0]]) / (len(frames) - 1)
    affine[:3] = np.column_stack([across * spacing[0], down * spacing[1], step, positions[order[0]]])
    if not np.isfinite(affine).all() or np.linalg.cond(affine[:3, :3]) > 100:
        raise InputError("its DICOM header is damaged: the slice positions or orientation are impossible.")
    data = _pixels([frames[index] for index in order])
    return Scan(volume=Volume(data.T, LPS_TO_RAS @ affine).canonical(), warnings=warnings)


def _check_steps(steps: np.ndarray) -> None:
    if (steps < 0.01).any():
        raise InputError("its series has several images at one position, so it is 4D. Choose the T1-weighted series.")
    usual = np.percentile(steps, 25)
    if (gaps := np.flatnonzero(steps > 1.5 * usual)).size:
        raise InputError(
            f"a slice is missing: there is a gap of {steps[gaps[0]]:.1f} mm after slice {gaps[0] + 1}, "
            f"where slices are {usual:.1f} mm apart. Export the whole series again."
        )


def _pixels(frames: list[Frame]) -> np.ndarray:
    """(frame, row, column). Each file is opened once."""
    shape = frames[0].acquisition.shape
    rescaled = any((frame.slope, frame.intercept) != (1, 0) for frame in frames)
    data = np.empty((len(frames), *shape), np.float32 if rescaled else np.uint16)
    places: dict[Path, list[int]] = defaultdict(list)
    for place, frame in enumerate(frames):
        places[frame.path].append(place)
    for path, own in places.items():
        with quiet_pydicom("the pixels of one of its DICOM files are truncated, damaged or in a rare compression."):
            dataset = pydicom.dcmread(path, force=True)
            for place in own:
                frame = frames[place]
                image = frame_pixels(dataset, frame.index)
                # Most series fit in half the memory of floats.
                if data.dtype == np.uint16 and (image.dtype.kind == "f" or image.min() < 0 or image.max() >= 2**16):
                    data = data.astype(np.float32)
                data[place] = image * frame.slope + frame.intercept if rescaled else image
    return data
