"""What a model expects to see on its grid: the average brain of its training data, and how brains differ from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.imaging.grid import InputSpec
from core.imaging.morphology import grow, shrink
from core.imaging.registration import Target, make_target
from core.imaging.template import load_template
from core.imaging.volume import Volume

WORKING_MM = 3.0


@dataclass(frozen=True, eq=False)
class Reference:
    """Arrays indexed (column, row, level), in normalised intensities.

    `spread` and `variations` lie on the working grid, which has every level but pixels of about 3 mm.

    Attributes:
        mask: where brain can be. Everything else is set to zero.
        spread: the standard deviation between people that the variations leave unexplained.
        variations: (count, *working grid): the main ways in which brains differ, such as the size of the ventricles.
    """

    spec: InputSpec
    mean: np.ndarray
    mask: np.ndarray
    spread: np.ndarray
    variations: np.ndarray

    @classmethod
    def from_template(cls, spec: InputSpec) -> "Reference":
        template = load_template()
        brain, ageing, inside = (
            layer.resampled(spec.shape, spec.affine).data for layer in (template.brain, template.ageing, template.mask)
        )
        variations = working(ageing, spec).data[None]
        return cls(spec, brain, inside > 0.1, np.full(variations.shape[1:], 0.15, np.float32), variations)

    @cached_property
    def axes(self) -> tuple[int, ...]:
        """The axes that are processed together: those of one slice, or all three for a volume model."""
        return (0, 1, 2) if self.spec.plane == "volume" else (0, 1)

    @cached_property
    def inner(self) -> np.ndarray:
        """The mask less a margin that may hold skull."""
        return shrink(self.mask, self.pixels(4), self.axes)

    @cached_property
    def cortex(self) -> np.ndarray:
        return self.inner & ~shrink(self.inner, self.pixels(14), self.axes)

    @cached_property
    def substantial(self) -> np.ndarray:
        """Which levels hold enough brain to judge a scan's quality by."""
        areas = self.inner.sum(axis=(0, 1))
        return areas >= 0.4 * areas.max()

    @cached_property
    def packed_masks(self) -> np.ndarray:
        """Each level's mask as a row of bits."""
        return np.array([np.packbits(level) for level in np.moveaxis(self.mask, 2, 0)])

    @cached_property
    def working_mean(self) -> Volume:
        return working(self.mean, self.spec)

    @cached_property
    def working_mask(self) -> np.ndarray:
        return working(self.mask, self.spec).data > 0.99

    @cached_property
    def working_cortex(self) -> np.ndarray:
        """Far enough from the brain's edge that the edge itself adds no detail."""
        return working(self.cortex & shrink(self.inner, self.pixels(4), self.axes), self.spec).data > 0.99

    @cached_property
    def trust(self) -> np.ndarray:
        return 1 / (self.spread**2 + np.float32(0.005))

    @cached_property
    def volume_target(self) -> Target:
        weights = self.trust * self.working_mask
        return make_target([self.working_mean], [weights], points=12000, gain_degree=2, variations=[self.variations])

    @cached_property
    def slice_affine(self) -> np.ndarray:
        """From a slice's (column, row) to millimetres in its plane."""
        return np.diag([*self.spec.spacing_mm[:2], 1])

    @cached_property
    def slice_target(self) -> Target:
        """One target for each level."""
        to_working = np.linalg.inv(self.spec.affine) @ self.working_mean.affine
        affine = self.slice_affine @ to_working[np.ix_([0, 1, 3], [0, 1, 3])]
        # A common set of points makes the levels' correlations comparable.
        near = grow(self.working_mask.max(axis=2), 2)
        images = [Volume(level, affine) for level in np.moveaxis(self.working_mean.data, 2, 0)]
        variations = list(np.moveaxis(self.variations, 3, 0))
        return make_target(images, [near] * len(images), points=2000, gain_degree=1, variations=variations)

    def pixels(self, length_mm: float) -> int:
        return max(1, round(length_mm / self.spec.spacing_mm[0]))


def working(stack: np.ndarray, spec: InputSpec) -> Volume:
    """Some or all levels of a grid, on its working grid."""
    volume = Volume(stack, spec.affine)
    return volume.binned(np.array([*volume.bin_sizes(WORKING_MM + 0.3)[:2], 1]))
