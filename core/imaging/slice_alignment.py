"""Align one picture to a stack of reference slices: find which way it is turned, its level, and a 2D affine."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from core.imaging.reference import Reference
from core.imaging.registration import Freedom, register
from core.imaging.rough_slice import RoughSlice

CONVINCING = 0.85
TURNS = [np.eye(2)[order] * signs for order in ([0, 1], [1, 0]) for signs in product((1, -1), repeat=2)]


@dataclass(frozen=True)
class SliceFit:
    """`pose` takes millimetres in the reference's plane to the rough slice's."""

    rough: RoughSlice
    pose: np.ndarray
    level: int
    correlation: float

    @property
    def handedness(self) -> int:
        return int(np.sign(np.linalg.det(self.pose)))


def align_slice(readings: list[RoughSlice], reference: Reference, handedness: int = 0) -> SliceFit:
    """The best level and pose. A picture does not say which side is left, so the better-fitting mirror image wins.

    A `handedness` of 1 or -1, taken from another slice of the same scan, settles that choice.
    """
    fit = _align(readings[0], reference, handedness)
    if fit.correlation < CONVINCING:
        fit = max([fit, *(_align(rough, reference, handedness) for rough in readings[1:])], key=lambda f: f.correlation)
    return fit


def _align(rough: RoughSlice, reference: Reference, handedness: int) -> SliceFit:
    target, image = reference.slice_target, rough.brain.smoothed(1.2)
    count = reference.spec.shape[2]
    stride = max(1, round(6 / reference.spec.spacing_mm[2]))
    candidates = [
        (level, pose)
        for level in range(min(stride, count) // 2, count, stride)
        for pose in _starts(rough, reference, level)
        if np.linalg.det(pose) * handedness >= 0
    ]
    levels, poses = map(np.array, zip(*candidates, strict=True))
    fits = register(
        image, target.thinned(4).take(levels), poses, Freedom(5, 0.15, 0.05, 0.05, 0.02), steps=3, evidence=100
    )
    best = fits.ranking()[:4]
    freedom = Freedom(3, 0.1, 0.04, 0.04, 0.02)
    fits = register(image, target.take(levels[best]), fits.poses[best], freedom, steps=4, evidence=200)
    winner = fits.ranking()[0]
    levels = np.flatnonzero(np.abs(np.arange(count) - levels[best][winner]) <= stride + 1)
    fits = register(image, target.take(levels), fits.poses[[winner] * len(levels)], freedom, steps=3, evidence=200)
    winner = fits.ranking()[0]
    return SliceFit(rough, fits.poses[winner], int(levels[winner]), float(fits.correlations[winner]))


def _starts(rough: RoughSlice, reference: Reference, level: int) -> list[np.ndarray]:
    """Poses that lay the level's outline over the picture's: along the picture's edges, and along its own long axis."""
    centre, spread = _moments(rough.brain.positions(rough.outline))
    inside = np.array(np.nonzero(reference.mask[::4, ::4, level])) * 4 * reference.spec.spacing_mm[:2, None]
    reference_centre, reference_spread = _moments(inside)
    widths = np.sqrt(np.diag(reference_spread))
    matrices = [np.sqrt(np.diag(spread))[:, None] * turn / widths for turn in TURNS]
    variances, axes = np.linalg.eigh(spread)
    if np.abs(axes).min() > 0.1:
        upright = TURNS[:4] if widths[0] < widths[1] else TURNS[4:]
        matrices += [axes * np.sqrt(variances) @ turn / widths for turn in upright]
    return [np.vstack([np.column_stack([m, centre - m @ reference_centre]), [0, 0, 1]]) for m in matrices]


def _moments(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if points.shape[1] < 3:
        return np.zeros(2), np.eye(2)
    return points.mean(axis=1), np.cov(points) + np.eye(2)
