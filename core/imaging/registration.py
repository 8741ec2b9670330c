"""Affine registration in 2D and 3D, from many starting poses at once.

The image, sampled at a target's points, is regressed on the target's values (times a low-order polynomial, for the bias
field) and on their derivatives with respect to each motion. The motion coefficients, divided by the gain, are a
Gauss-Newton step. Since the derivatives are the target's, a step costs one interpolation per point.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from scipy import ndimage

from core.imaging.bias import monomials
from core.imaging.volume import Volume, transform

RADIUS_MM = 80.0


@dataclass(frozen=True)
class Freedom:
    """Prior standard deviations of each kind of motion away from the starting pose."""

    shift_mm: float
    rotation: float
    scale: float
    stretch: float
    shear: float

    def deviations(self, axes: int) -> np.ndarray:
        pairs = axes * (axes - 1) // 2
        counts = [axes, pairs, 1, axes, pairs]
        return np.repeat([self.shift_mm, self.rotation, self.scale, self.stretch, self.shear], counts)


@dataclass(frozen=True)
class Target:
    """What an aligned image should look like at a set of points.

    Attributes:
        points_mm: (axes, points).
        weights: (1 or poses, points); how far each point is trusted.
        design: (1 or poses, terms, points): the values, the other appearance terms, then one term per motion.
        motions: (motions, axes + 1, axes + 1) generators, about the centre of the points.
    """

    points_mm: np.ndarray
    weights: np.ndarray
    design: np.ndarray
    motions: np.ndarray

    def thinned(self, stride: int) -> "Target":
        return Target(self.points_mm[:, ::stride], self.weights[:, ::stride], self.design[..., ::stride], self.motions)

    def take(self, rows: np.ndarray) -> "Target":
        """One target for each pose, from a stack of targets that share their points."""
        return Target(self.points_mm, self.weights[rows], self.design[rows], self.motions)


@dataclass(frozen=True)
class Fits:
    """Poses (matrices from target millimetres to image millimetres), with each one's correlation and coverage."""

    poses: np.ndarray
    correlations: np.ndarray
    coverages: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        """Correlation, marked down where part of the target lies outside the image: few points fit too easily."""
        return self.correlations * np.minimum(1, self.coverages + 0.25)

    def ranking(self) -> np.ndarray:
        return np.argsort(-self.scores, kind="stable")


def make_target(
    images: list[Volume], weights: list[np.ndarray], *, points: int, gain_degree: int, variations: list[np.ndarray]
) -> Target:
    """Sample images on one grid at up to `points` fixed voxels of positive weight.

    Each image's `variations`, shaped (count, *grid), are ways in which anatomy may differ from it without any motion.
    """
    first = images[0]
    candidates = np.flatnonzero(np.any(weights, axis=0))
    chosen = np.sort(np.random.default_rng(0).permutation(candidates)[:points])
    where = np.unravel_index(chosen, first.data.shape)
    points_mm = transform(first.affine, np.array(where))
    centre = points_mm.mean(axis=1)
    motions = _motions(centre)
    movement = transform(motions, points_mm).astype(np.float32)
    gains = monomials((points_mm - centre[:, None]) / RADIUS_MM, gain_degree)[1:]
    to_mm = np.linalg.inv(first.affine[:-1, :-1]).T
    designs = []
    for image, changes in zip(images, variations, strict=True):
        values = image.data[where]
        slopes = (to_mm @ [slope[where] for slope in np.gradient(image.data)]).astype(np.float32)
        anatomy = [change[where] for change in changes]
        designs.append([values, np.ones_like(values), *(values * gains), *anatomy, *(movement * slopes).sum(axis=1)])
    return Target(points_mm, np.array([w[where] for w in weights], np.float32), np.array(designs, np.float32), motions)


def register(
    image: Volume, target: Target, poses: np.ndarray, freedom: Freedom, *, steps: int, evidence: float
) -> Fits:
    """Improve each of `poses`, shaped (count, axes + 1, axes + 1).

    `evidence` is the number of independent observations that the target's points are worth against the prior.
    """
    moving = len(target.motions)
    precision = freedom.deviations(image.data.ndim) ** -2.0
    travelled = np.zeros((len(poses), moving))
    to_indices = np.linalg.inv(image.affine)
    for remaining in range(steps, -1, -1):
        indices = transform(to_indices @ poses, target.points_mm).swapaxes(0, 1)
        values = ndimage.map_coordinates(image.data, indices, order=1, cval=np.nan)
        weights = target.weights * ~np.isnan(values)
        values = np.nan_to_num(values)
        coverages = weights.sum(axis=1) / target.weights.sum(axis=1)
        weights /= weights.sum(axis=1, keepdims=True) + 1e-9
        weighted = target.design * weights[:, None]
        normal = (weighted @ target.design.swapaxes(1, 2)).astype(float)
        normal += np.eye(normal.shape[1]) * 1e-7
        moments = (weighted @ values[..., None]).astype(float)

        appearance = np.linalg.solve(normal[:, :-moving, :-moving], moments[:, :-moving])
        power = (weights * values**2).sum(axis=1)
        variance = power - moments[:, 1, 0] ** 2 + 1e-9
        residual = np.clip(power - (appearance * moments[:, :-moving]).sum(axis=(1, 2)), 1e-9, variance)
        if not remaining:
            break
        # Without a floor, a pose that barely resembles the target would divide by nearly nothing and leap away.
        gain = np.maximum(
            appearance[:, 0, 0], 0.5 * np.sqrt(variance / np.maximum(normal[:, 0, 0] - normal[:, 0, 1] ** 2, 1e-6))
        )
        prior = (residual / evidence / gain**2)[:, None] * precision
        normal[:, -moving:, -moving:] += prior[:, None] * np.eye(moving)
        moments[:, -moving:, 0] -= prior * travelled * gain[:, None]
        step = np.linalg.solve(normal, moments)[:, -moving:, 0] / gain[:, None]
        travelled += step
        half = np.tensordot(step, target.motions, 1) / 2
        identity = np.eye(poses.shape[1])
        poses = poses @ np.linalg.solve(identity + half, identity - half)
    resemblance = moments[:, 0, 0] - normal[:, 0, 1] * moments[:, 1, 0]
    return Fits(poses, np.sign(resemblance) * np.sqrt(1 - residual / variance), coverages)


@cache
def _generators(axes: int) -> np.ndarray:
    """Unit motions in the order of `Freedom.deviations`."""
    unit = np.eye(axes + 1)
    pairs = [np.outer(unit[a], unit[b]) for a, b in combinations(range(axes), 2)]
    stretches = [np.outer(unit[a], unit[a]) for a in range(axes)]
    shifts = [np.outer(unit[a], unit[-1]) for a in range(axes)]
    return np.array([*shifts, *(p - p.T for p in pairs), sum(stretches), *stretches, *(p + p.T for p in pairs)])


def _motions(centre: np.ndarray) -> np.ndarray:
    motions = _generators(len(centre)).copy()
    motions[:, :-1, -1] -= motions[:, :-1, :-1] @ centre
    return motions
