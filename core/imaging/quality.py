"""Measure how much a prepared scan looks like the training data, and refuse what cannot be judged."""

from dataclasses import astuple, dataclass

import numpy as np
from scipy import ndimage

from core.imaging.grid import Plane
from core.imaging.intensity import GREY
from core.imaging.reference import Reference, working

DETAIL_SIGMA = 4  # Working pixels. Anything smoother is shared by every bright oval.
VARIATION_PRIOR = 30.0
LEAST_FOLDING = 0.045


@dataclass(frozen=True)
class Quality:
    """Each slice is compared with the reference, after that has been given this brain's ventricles and atrophy.

    Attributes:
        alignment: the correlation of anatomical detail, up to 1.
        contrast: the correlation within solid tissue. It is positive when white matter is brighter than grey, as in T1.
        distance: the root mean square difference, in standard deviations of the training people. About 1 is typical.
        folding: how much the cortex typically changes in 3 mm along its outline, relative to white matter.
    """

    alignment: float
    contrast: float
    distance: float
    folding: float

    @classmethod
    def pooled(cls, slices: list["Quality"]) -> "Quality":
        return cls(*np.mean([astuple(quality) for quality in slices], axis=0).tolist())


@dataclass(frozen=True)
class QualityLimits:
    least_alignment: float
    least_contrast: float
    most_distance: float

    @classmethod
    def around(cls, training: list[Quality]) -> "QualityLimits":
        """Limits in proportion to the median training scan, so that a few bad ones do not open the gate.

        A small cohort resembles its own average more than new people will, so the limits are never stricter than those
        that a large one gives.
        """
        alignment, contrast, distance, _ = np.median([astuple(quality) for quality in training], axis=0).tolist()
        return cls(
            round(min(0.68 * alignment, 0.52), 3),
            round(min(0.33 * contrast, 0.2), 3),
            round(2 * max(distance, 0.95), 3),
        )

    def objection(self, quality: Quality, plane: Plane, *, whole_head: bool) -> str | None:
        """Why a scan of this quality must not be staged, if it must not."""
        weak_contrast = quality.contrast < self.least_contrast
        if not quality.alignment >= self.least_alignment:
            figure = f"alignment {quality.alignment:.2f}, at least {self.least_alignment:.2f} needed"
            expected = "brain" if whole_head else f"{plane} brain slice at the levels this model knows"
            causes = "another contrast (T2, FLAIR, PD or CT), " * weak_contrast
            causes += "a damaged scan, or not a head" if whole_head else "another plane, another level, or not a brain"
            return f"it could not be aligned as a T1-weighted {expected} ({figure}). It may be {causes}."
        if weak_contrast:
            figure = f"contrast {quality.contrast:.2f}, at least {self.least_contrast:.2f} needed"
            return (
                f"it is not T1-weighted: white matter is not brighter than grey matter ({figure}). "
                "It may be T2, FLAIR, PD or CT. Choose the T1-weighted scan."
            )
        if quality.folding < LEAST_FOLDING:
            figure = f"folding {quality.folding:.3f}, at least {LEAST_FOLDING} needed"
            return f"it has the outline of a brain, but no gyri ({figure}). It may be a drawing, a phantom or scalp."
        if quality.distance > self.most_distance:
            figure = f"distance {quality.distance:.2f}, at most {self.most_distance:.2f} allowed"
            return f"it is too unlike the training scans ({figure}). Look for artefacts, lesions or missing tissue."
        return None


def measure_quality(stack: np.ndarray, reference: Reference, levels: np.ndarray) -> list[Quality]:
    """The quality of each slice of a normalised stack, indexed (column, row, slice)."""
    seen = working(stack, reference.spec).data
    mask, trust = reference.working_mask[..., levels], reference.trust[..., levels]
    expected = reference.working_mean.data[..., levels]
    count = len(reference.variations)
    for index, level in enumerate(levels):
        inside = mask[..., index]
        variations = reference.variations[..., level][:, inside]
        weighted = variations * trust[..., index][inside]
        normal = weighted @ variations.T + np.eye(count) * VARIATION_PRIOR
        expected[..., index][inside] += (
            np.linalg.solve(normal, weighted @ (seen - expected)[..., index][inside]) @ variations
        )

    def blurred(image: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter(image * mask, DETAIL_SIGMA, axes=(0, 1), truncate=2.5, output=np.float32)

    cover = blurred(np.ones_like(seen)) + 1e-6
    alignment = _correlations(seen - blurred(seen) / cover, expected - blurred(expected) / cover, mask)
    contrast = _correlations(seen, expected, mask & (seen > GREY))
    distance = np.sqrt(_means((seen - expected) ** 2 * trust, mask))
    # Any layered oval changes from the outside in. Only gyri make it change along the outline too.
    inwards, slopes = np.gradient(cover, axis=(0, 1)), np.gradient(seen, axis=(0, 1))
    folds = np.abs(slopes[0] * inwards[1] - slopes[1] * inwards[0]) / (np.hypot(*inwards) + 1e-6)
    zones = zip(folds.T, reference.working_cortex[..., levels].T, strict=True)
    folding = [np.median(own[zone]) if zone.any() else 0 for own, zone in zones]
    return [Quality(*row) for row in np.column_stack([alignment, contrast, distance, folding]).tolist()]


def _means(stack: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return (stack * mask).sum(axis=(0, 1)) / np.maximum(mask.sum(axis=(0, 1)), 1)


def _correlations(first: np.ndarray, second: np.ndarray, mask: np.ndarray) -> np.ndarray:
    first, second = first - _means(first, mask), second - _means(second, mask)
    return _means(first * second, mask) / np.sqrt(_means(first**2, mask) * _means(second**2, mask) + 1e-10)
