"""Find a brain's pose in template space, from any usual head position."""

from functools import cache
from itertools import permutations, product

import numpy as np

from core.imaging.morphology import grow
from core.imaging.registration import Fits, Freedom, Target, make_target, register
from core.imaging.rough_brain import RoughHead
from core.imaging.template import load_template
from core.imaging.volume import Volume

BRAIN_CENTRE_MM = np.array([0.0, -21.0, 10.0])
TYPICAL_SCALE = 0.88  # The template is larger than most living brains.
COARSE_SIGMA_MM = 5.0
MEDIUM_SIGMA_MM = 2.0


def align_upright(head: RoughHead) -> tuple[Fits, Volume]:
    """The best pose of a head that lies roughly as its header says, and its brain alone."""
    return _search(head, [_pitch(degrees) for degrees in (-30, 0, 30)], heights_mm=(0, 25), keep=3)


def align_any_way(head: RoughHead) -> tuple[Fits, Volume]:
    """The best pose over all 24 ways of lying along the axes. Mirror images cannot be told apart, so none is tried."""
    turns = [np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)]
    rotations = [turn @ _pitch(degrees) for turn in turns if np.linalg.det(turn) > 0 for degrees in (-15, 15)]
    return _search(head, rotations, heights_mm=(5,), keep=8)


def _search(
    head: RoughHead, rotations: list[np.ndarray], heights_mm: tuple[float, ...], keep: int
) -> tuple[Fits, Volume]:
    """`heights_mm` are guesses at how far the brain lies above the centre of mass, which a piece of neck pulls down."""
    coarse, medium, fine = _targets()
    small = head.first_brain.shrunk(4.0)
    centre = small.positions(small.data >= small.data.max() / 3).mean(axis=1)
    starts = np.tile(np.eye(4), (len(rotations) * len(heights_mm), 1, 1))
    for pose, (rotation, height) in zip(starts, product(rotations, heights_mm), strict=True):
        pose[:3, :3] = rotation * TYPICAL_SCALE
        pose[:3, 3] = centre + rotation[:, 2] * height - pose[:3, :3] @ BRAIN_CENTRE_MM
    fits = register(
        small.smoothed(COARSE_SIGMA_MM), coarse, starts, Freedom(30, 0.4, 0.07, 0.04, 0.01), steps=10, evidence=100
    )
    poses = fits.poses[fits.ranking()[:keep]]
    fits = register(
        small.smoothed(MEDIUM_SIGMA_MM), medium, poses, Freedom(10, 0.2, 0.05, 0.05, 0.02), steps=8, evidence=300
    )
    poses = fits.poses[fits.ranking()[:1]]
    brain = head.brain_at(poses[0])
    return register(brain, fine, poses, Freedom(10, 0.2, 0.08, 0.08, 0.04), steps=8, evidence=1500), brain


def _pitch(degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])


@cache
def _targets() -> tuple[Target, Target, Target]:
    template = load_template()
    middle, ageing = template.brain, template.ageing
    small, small_ageing, inside = middle.shrunk(4.0), ageing.shrunk(4.0), template.mask.shrunk(4.0).data > 0.5

    def blurred(sigma_mm: float, margin: int, points: int) -> Target:
        variations = [small_ageing.smoothed(sigma_mm).data[None]]
        return make_target(
            [small.smoothed(sigma_mm)], [grow(inside, margin)], points=points, gain_degree=1, variations=variations
        )

    fine = make_target(
        [middle], [grow(template.mask.data > 0.5, 1)], points=8000, gain_degree=2, variations=[ageing.data[None]]
    )
    return blurred(COARSE_SIGMA_MM, 3, 800), blurred(MEDIUM_SIGMA_MM, 1, 2500), fine
