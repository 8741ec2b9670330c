"""Recognise a picture that was cut with the model's own mask. It is on the grid already, and needs no fit."""

import numpy as np
from PIL import Image

from core.imaging.reference import Reference

MOST_MISMATCH = 0.02  # Of the mask's area.


def outline(picture: np.ndarray) -> np.ndarray:
    """Where a masked T1 picture is brighter than compression noise; even fluid is."""
    low = picture.min()
    return picture > low + 0.047 * (picture.max() - low)


def resized(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    image = Image.fromarray(picture.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))


def match_native(picture: np.ndarray, reference: Reference) -> tuple[np.ndarray, int] | None:
    """The picture turned and resized to the grid, and the level whose mask it has; None if it has none."""
    shape = reference.spec.shape[:2]
    masks = reference.packed_masks
    best: tuple[np.ndarray, np.ndarray] | None = None
    for turned in (picture, picture.T):
        if (turned.shape[0] - turned.shape[1]) * (shape[0] - shape[1]) < 0 or min(turned.shape) < min(shape) / 2:
            continue
        fitted = turned if turned.shape == shape else resized(turned, shape)
        inside = outline(np.maximum(fitted, picture.min()))
        for flip in (np.s_[:, :], np.s_[::-1, :], np.s_[:, ::-1], np.s_[::-1, ::-1]):
            mismatch = np.bitwise_count(masks ^ np.packbits(inside[flip])).sum(axis=1) / max(inside.sum(), 1)
            if best is None or mismatch.min() < best[1].min():
                best = fitted[flip], mismatch
    return (best[0], int(best[1].argmin())) if best and best[1].min() < MOST_MISMATCH else None
