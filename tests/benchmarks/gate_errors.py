"""Both error rates of the quality gate. The Kaggle slices are judged by a reference fitted to other people."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import ndimage

from core.cohort.records import Visit
from core.cohort.reference_fitting import fit_reference
from core.errors import InputError
from core.imaging.formats.archive import files_under, unpacked
from core.imaging.formats.dicom_frames import read_frames
from core.imaging.formats.dicom_series import _pixels
from core.imaging.formats.picture_file import read_picture_file
from core.imaging.formats.volume_file import read_volume_file
from core.imaging.head_alignment import align_upright
from core.imaging.prepare import prepare
from core.imaging.rough_brain import rough_head
from core.imaging.scan import Scan
from core.imaging.sources import picture_source
from core.imaging.volume import Volume
from deploy import Predictor
from tests.phantoms import save_picture
from tests.real_data import DATA, HEADS, kaggle_people, oasis_rows

STEEP_DEGREES = 15


def refused(scan, reference, limits):
    try:
        prepare(scan, reference, limits)
    except InputError:
        return True
    return False


def held_out_kaggle():
    people = sorted(kaggle_people(), key=lambda person: float(oasis_rows()[person]["nWBV"]))
    counts = {}
    for half in (0, 1):
        visits = [
            Visit(picture_source(person, kaggle_people()[person]), person, "", pictures=True)
            for person in people[half::2]
        ]
        gate = fit_reference(visits, "axial")
        counts |= {
            p: sum(refused(read_picture_file(path), *gate) for path in kaggle_people()[p])
            for p in people[1 - half :: 2]
        }
    ranks = {people.index(person) + 1: count for person, count in counts.items() if count}
    print(
        f"Held-out Kaggle slices refused: {sum(counts.values())} of {32 * len(people)}; "
        f"by rank of atrophy (1 = most): {ranks}"
    )


def cuts(volume, pose, brain):
    """Slices in the scan's own geometry, with and without skull, by what they are."""
    outline = ndimage.binary_fill_holes(ndimage.binary_closing(brain.data > 0.3, iterations=3))
    mask = Volume(outline.view(np.uint8), brain.affine).resampled(volume.data.shape, volume.affine).data > 0.3
    to_voxels = np.linalg.inv(volume.affine) @ pose
    normal = np.linalg.inv(to_voxels)[2, :3] / volume.spacing_mm
    steep = np.degrees(np.arccos(normal[2] / np.linalg.norm(normal))) > STEEP_DEGREES
    places = {
        f"axial, tilted {'over' if steep else 'under'} {STEEP_DEGREES} degrees": (2, (0, 8, 16, 24)),
        "axial, 20 mm or more outside the slab": (2, (-40, -25, 50, 60)),
        "coronal": (1, (-60, -40, -15, 15)),
        "sagittal": (0, (-3, 12, 30)),
    }
    for kind, (axis, positions) in places.items():
        for position in positions:
            point = np.array([0, -15, 10, 1.0])
            point[axis] = position
            index = np.clip(round((to_voxels @ point)[axis]), 0, volume.data.shape[axis] - 1)
            for skull, data in (("with skull", volume.data), ("masked", volume.data * mask)):
                image = data.take(index, axis).astype(np.float32)
                yield kind, skull, Scan(slices=(Volume(image, np.diag([*np.delete(volume.spacing_mm, axis), 1])),))


def main():
    predictor = Predictor()
    gate = predictor.bundle.reference, predictor.bundle.card.quality_limits
    results = defaultdict(list)
    for name, folders in (
        ("T1 scans", ("heads", "dicom/studyforrest_t1.zip")),
        ("wrong volumes", ("wrong",)),
    ):
        results[name] = [p.status == "refused" for p in predictor.predict_many(DATA / folder for folder in folders)]
    for path in HEADS:
        volume = read_volume_file(path).volume
        fit, brain = align_upright(rough_head(volume))
        for kind, skull, scan in cuts(volume, fit.poses[0], brain):
            results[f"T1 slices, {kind}" + f", {skull}" * ("tilted" in kind)].append(refused(scan, *gate))
    with unpacked(DATA / "wrong/head_ct_dicom.zip", None) as folder, tempfile.TemporaryDirectory() as scratch:
        stacks = {"CT": _pixels([frame for path in files_under(folder) for frame in read_frames(path)]).clip(0, 80)}
        stacks |= {
            name: read_volume_file(DATA / f"wrong/openms_patient01_{name}.nii.gz").volume.data.T
            for name in ("FLAIR", "T2W")
        }
        for name, stack in stacks.items():
            paths = [save_picture(image.astype(np.uint16), Path(scratch, f"{n}.png")) for n, image in enumerate(stack)]
            results[f"{name} slices"] = [p.status == "refused" for p in predictor.predict_many(paths)]
    for name, archive, stride in (
        ("OASIS coronal pictures", "oasis1_coronal.zip", 10),
        ("augmented Kaggle pictures", "kaggle_augmented_sample.zip", 1),
    ):
        with unpacked(DATA / archive, None) as folder:
            results[name] = [p.status == "refused" for p in predictor.predict_many(files_under(folder)[::stride])]
    for name, own in results.items():
        print(f"{name:56}{sum(own):4} of {len(own):3} refused")
    held_out_kaggle()


if __name__ == "__main__":
    main()
