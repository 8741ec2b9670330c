"""Keep the grid of a picture set that was cut with one fixed mask, and find that grid's place in the template."""

from dataclasses import replace

import numpy as np

from core.cohort.levels import Stacks
from core.cohort.pictures import survey_pictures
from core.cohort.records import Visit
from core.errors import InputError
from core.imaging.formats.picture_file import read_picture_file
from core.imaging.grid import InputSpec, Plane, standard_grid
from core.imaging.native_slice import MOST_MISMATCH, outline, resized
from core.imaging.prepare import clean
from core.imaging.reference import Reference
from core.imaging.registration import Fits, Freedom, register
from core.imaging.rough_slice import rough_slices
from core.imaging.slice_alignment import align_slice
from core.imaging.template import load_template
from core.imaging.volume import Volume

STACKS = 40
FEWEST_LEVELS = 4
SMALLEST_SIDE = 160
PIXEL_MM = 1.05  # One millimetre of a living brain, in the larger template.
SLICE_STEPS_MM = (1.05, 2.1, 3.2)


def native_reference(visits: list[Visit], plane: Plane) -> Reference | None:
    """A first reference on the pictures' own grid; None unless they share one grid and one mask."""
    if not (averaged := _average_stack(visits)):
        return None
    mean, mask = averaged
    middle = mean.shape[2] // 2
    standard = Reference.from_template(standard_grid(plane))
    try:
        fit = align_slice(rough_slices(Volume(mean[..., middle], np.eye(3))), standard)
    except InputError:
        return None
    pixel_to_rough = np.diag([*(fit.rough.picture.spacing_mm * fit.rough.picture.data.shape / mean.shape[:2]), 1])
    in_plane = np.linalg.inv(fit.pose @ standard.slice_affine) @ pixel_to_rough

    spacing = np.linalg.norm(in_plane[:2, :2], axis=0) * standard.spec.spacing_mm[:2]
    if np.abs(np.log(spacing / PIXEL_MM)).max() > 0.2:
        shape = tuple((np.round(mean.shape[:2] * spacing / PIXEL_MM / 16) * 16).astype(int))
        in_plane = in_plane @ np.diag([*np.divide(mean.shape[:2], shape), 1])
        mean, mask = _average_stack(visits, shape) or (mean[:0], mask)
    if min(mean.shape[:2]) < SMALLEST_SIDE:
        return None

    candidates = []
    for step in (*SLICE_STEPS_MM, *np.negative(SLICE_STEPS_MM)):
        to_standard = np.eye(4)
        to_standard[np.ix_([0, 1], [0, 1, 3])] = in_plane[:2]
        to_standard[2, 2:] = (levels := step / standard.spec.spacing_mm[2]), fit.level - middle * levels
        affine = standard.spec.affine @ to_standard
        # Pictures do not say which side is left. The radiological convention is assumed.
        affine[0] *= -1 if plane != "sagittal" and affine[0, np.abs(affine[0, :2]).argmax()] > 0 else 1
        blank = replace(Reference.from_template(InputSpec.from_affine(plane, mean.shape, affine)), mask=mask)
        reference = replace(blank, mean=clean(mean, blank, np.arange(mean.shape[2])))
        candidates.append((_template_fit(reference).scores[0], reference))
    return placed_in_template(max(candidates, key=lambda candidate: candidate[0])[1])


def placed_in_template(reference: Reference) -> Reference:
    """Move the grid so that the template, were it a scan, would need no adjustment against this reference."""
    spec = reference.spec
    return replace(
        reference, spec=InputSpec.from_affine(spec.plane, spec.shape, _template_fit(reference).poses[0] @ spec.affine)
    )


def _template_fit(reference: Reference) -> Fits:
    freedom = Freedom(shift_mm=8, rotation=0.1, scale=0.05, stretch=0.01, shear=0.01)
    return register(load_template().brain, reference.volume_target, np.eye(4)[None], freedom, steps=20, evidence=500)


def _average_stack(visits: list[Visit], shape: tuple[int, ...] | None = None) -> tuple[np.ndarray, np.ndarray] | None:
    """The mean and the mask, indexed (column, row, level), of the longest stacks."""
    longest = sorted(visits, key=lambda visit: -len(visit.source.files))[:STACKS]
    if not all(visit.pictures for visit in visits) or len(longest[len(longest) // 2].source.files) < FEWEST_LEVELS:
        return None
    pictures = survey_pictures([path for visit in longest for path in visit.source.files])
    chains = np.split(np.arange(len(pictures.paths)), np.cumsum([len(visit.source.files) for visit in longest])[:-1])
    stacks = Stacks.from_chains(chains, pictures.prints, pictures.thumbnails)
    if not stacks.common_grid:
        return None
    means, masks, mismatches = [], [], []
    for level in np.unique(stacks.levels):
        images = [
            read_picture_file(pictures.paths[index]).slices[0].data for index in np.flatnonzero(stacks.levels == level)
        ]
        shape = shape or images[0].shape
        images = [resized(image - image.min(), shape).clip(0) for image in images]
        outlines = np.array([outline(image) for image in images])
        masks.append(outlines.mean(axis=0) >= 0.5)
        mismatches += list((outlines != masks[-1]).sum(axis=(1, 2)) / max(masks[-1].sum(), 1))
        means.append(
            np.mean(
                [image / np.percentile(image[own], 90) for image, own in zip(images, outlines, strict=True)], axis=0
            )
        )
    if np.percentile(mismatches, 90) > MOST_MISMATCH:
        return None
    return np.array([mean.T for mean in means], np.float32).T, np.array([mask.T for mask in masks]).T
