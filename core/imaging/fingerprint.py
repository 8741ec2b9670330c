"""Recognise a person by the fine pattern of their gyri, which neighbouring slices share and strangers do not."""

from functools import cache

import numpy as np
from PIL import Image
from scipy import ndimage

from core.imaging.morphology import grow, shrink

THUMBNAIL = (88, 104)
LENGTH = THUMBNAIL[0] * THUMBNAIL[1] // 4
# Slices 1 mm apart score above 0.75 and those 2 mm apart about 0.65. Strangers on one grid stay below 0.4.
SAME_PERSON = 0.46


def thumbnail(picture: np.ndarray) -> np.ndarray:
    """A picture indexed (column, row), at about 2 mm, from 0 to 1."""
    image = Image.fromarray(np.nan_to_num(picture.astype(np.float32), posinf=0, neginf=0))
    small = np.asarray(image.resize(THUMBNAIL[::-1], Image.Resampling.BILINEAR))
    return (small - small.min()) / max(np.ptp(small), 1e-30)


def foreground(small: np.ndarray) -> np.ndarray:
    return shrink(grow(np.abs(small - small[0, 0]) > 0.08, 3), 3)


def fingerprint(small: np.ndarray) -> np.ndarray:
    """A unit vector for a thumbnail; the dot product of two is their similarity. All zeros for a blank picture."""
    # Outlines are much alike in everyone.
    inside = shrink(foreground(small), 2)
    if inside.sum() < 100:
        return np.zeros(LENGTH, np.float32)
    detail = (small - ndimage.gaussian_filter(small, 1.0)) * inside
    # Evening out its strength keeps a few sharp edges, such as the skull's, from deciding the result.
    detail /= np.sqrt(ndimage.uniform_filter(detail**2, 7).clip(0) + 0.2 * np.mean(detail[inside] ** 2) + 1e-12)
    folded = (detail.ravel() * _signs()).reshape(4, LENGTH).sum(axis=0)
    return folded / max(np.linalg.norm(folded), 1e-12)


def chain_order(similarity: np.ndarray) -> np.ndarray:
    """The order of one person's slices from one end of the stack to the other, by spectral seriation."""
    if len(similarity) < 3:
        return np.arange(len(similarity))
    weights = similarity.clip(0.01).astype(float) ** 3
    return np.argsort(np.linalg.eigh(np.diag(weights.sum(axis=1)) - weights)[1][:, 1])


@cache
def _signs() -> np.ndarray:
    """Random signs make the folding of four pixels into one preserve dot products on average."""
    return np.random.default_rng(0).choice(np.array([-1, 1], np.float32), 4 * LENGTH)
