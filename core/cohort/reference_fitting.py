"""Learn a model's grid, reference and quality limits from its training cohort. Labels play no part."""

from dataclasses import replace
from functools import partial

import numpy as np

from core.cohort.native_grid import native_reference, placed_in_template
from core.cohort.records import Visit
from core.errors import InputError
from core.imaging.grid import PLANES, InputSpec, Plane, standard_grid
from core.imaging.intensity import WHITE_BYTE
from core.imaging.loading import load
from core.imaging.prepare import Prepared
from core.imaging.quality import QualityLimits
from core.imaging.reference import Reference, working
from core.imaging.sources import picture_source
from core.jobs import run_jobs

MOST_PEOPLE = 200
MOST_VARIATIONS = 12
PEOPLE_PER_VARIATION = 8
# Against the bare template, T1 scans score lower than against their own cohort, but T2, CT and failures lower still.
FIRST_LIMITS = QualityLimits(least_alignment=0.3, least_contrast=0.05, most_distance=3.0)


def fit_reference(visits: list[Visit], plane: Plane | None) -> tuple[Reference, QualityLimits]:
    """By default, pictures keep their own plane and 3D scans are cut into axial slices."""
    one_each = list({visit.person: visit for visit in visits}.values())
    sample = [one_each[index] for index in np.random.default_rng(0).permutation(len(one_each))[:MOST_PEOPLE]]
    plane = plane or (_plane_of(sample) if sample[0].pictures else "axial")
    native = native_reference(sample, plane) if plane != "volume" else None
    seed = native or Reference.from_template(standard_grid(plane))
    reference = _averaged(_prepare_all(sample, seed, "Averaging scans"), seed, keep_grid=native is not None)
    if native:
        reference = placed_in_template(reference)
    return reference, QualityLimits.around(
        [scan.quality for scan in _prepare_all(sample[:24], reference, "Setting limits")]
    )


def _plane_of(visits: list[Visit]) -> Plane:
    middles = [picture_source("", [visit.source.files[len(visit.source.files) // 2]]) for visit in visits[:8]]

    def score(plane: Plane) -> float:
        reference = Reference.from_template(standard_grid(plane))
        outcomes = [load(source, reference, FIRST_LIMITS).outcome for source in middles]
        return sum(outcome.quality.alignment for outcome in outcomes if isinstance(outcome, Prepared))

    return max((plane for plane in PLANES if plane != "volume"), key=score)


def _prepare_all(visits: list[Visit], reference: Reference, description: str) -> list[Prepared]:
    job = partial(load, reference=replace(reference), limits=FIRST_LIMITS)
    outcomes = [loaded.outcome for loaded in run_jobs(job, [visit.source for visit in visits], description)]
    if not (scans := [outcome for outcome in outcomes if isinstance(outcome, Prepared)]):
        raise InputError(
            f"None of the {len(visits)} scans tried can be used. {visits[0].source.files[0].name}: {outcomes[0]}"
        )
    return scans


def _averaged(scans: list[Prepared], seed: Reference, *, keep_grid: bool) -> Reference:
    """The seed counts as two more scans, so that levels with few slices stay usable."""
    total, counts = 2 * seed.mean.T, np.zeros(seed.spec.shape[2])
    for scan in scans:
        total[scan.levels] += scan.slices / np.float32(WHITE_BYTE)
        counts[scan.levels] += 1
    mean = (total / (counts[:, None, None] + 2)).T.astype(np.float32)

    small_mean = working(mean, seed.spec).data
    deviations = np.zeros((len(scans), *small_mean.shape), np.float32)
    for deviation, scan in zip(deviations, scans, strict=True):
        deviation[..., scan.levels] = working(scan.slices.T, seed.spec).data / WHITE_BYTE - small_mean[..., scan.levels]
    flat = deviations.reshape(len(scans), -1)
    whole = flat[[len(scan.levels) > (counts > 0).sum() / 2 for scan in scans]]
    variations = seed.variations
    if count := min(MOST_VARIATIONS, len(whole) // PEOPLE_PER_VARIATION):
        components = np.linalg.eigh(whole @ whole.T)[1][:, ::-1][:, :count].T @ whole
        units = components / (np.linalg.norm(components, axis=1, keepdims=True) + 1e-9)
        deviations = (flat - flat @ units.T @ units).reshape(deviations.shape)
        variations = (components / np.sqrt(len(whole))).reshape(count, *small_mean.shape)
    spread = np.sqrt(((deviations**2).sum(axis=0) + 4 * seed.spread**2) / (counts + 4)).astype(np.float32)

    # A model must not answer for levels that it was never shown.
    seen = np.flatnonzero(counts >= (0 if keep_grid else 0.1 * counts.max()))
    kept = slice(max(0, min(seen[0], len(counts) - 2)), max(seen[-1] + 1, seen[0] + 2))
    shift = np.eye(4)
    shift[2, 3] = kept.start
    spec = InputSpec.from_affine(seed.spec.plane, mean[..., kept].shape, seed.spec.affine @ shift)
    return Reference(spec, mean[..., kept], seed.mask[..., kept], spread[..., kept], variations[..., kept])
