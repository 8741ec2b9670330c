"""Answers as text, CSV rows and aligned NIfTI files."""

import re
from itertools import count
from pathlib import Path

import nibabel as nib

from core.files import replacing
from core.imaging.grid import InputSpec
from core.imaging.prepare import Prepared
from core.progress import printable
from deploy.prediction import Prediction

PLAIN = ("input", "status", "reason", "model", "backend", "stage", "inconclusive")
QUALITIES = ("alignment", "contrast", "distance", "folding")


def describe(prediction: Prediction) -> str:
    quality, atrophy = prediction.quality, prediction.atrophy
    if not (prediction.probabilities and quality and atrophy):
        return printable(f"{prediction.input}: refused. {prediction.reason}")
    verdict = "inconclusive" if prediction.inconclusive else f"most probably {prediction.stage}"
    lines = [
        f"{prediction.input}: {verdict}; any impairment {prediction.impairment:.0%}",
        ", ".join(f"{name} {probability:.0%}" for name, probability in prediction.probabilities.items()),
        f"fluid {atrophy.fluid:.1%}, against {atrophy.controls_mean:.1%} in training controls ({atrophy.z:+.1f} SD)",
        f"alignment {quality.alignment:.2f}, distance from the training data {quality.distance:.2f}",
        *prediction.warnings,
    ]
    return printable("\n  ".join(lines))


def csv_header(classes: tuple[str, ...]) -> list[str]:
    return [*PLAIN, *(f"p_{name}" for name in classes), "fluid", "fluid_z", *QUALITIES, "warnings", "total_ms"]


def csv_row(prediction: Prediction, classes: tuple[str, ...]) -> list[object]:
    content = prediction.to_json()
    groups = {"probabilities": classes, "atrophy": ("fluid", "z"), "quality": QUALITIES}
    return [
        *(content[name] for name in PLAIN),
        *((content[group] or {}).get(name) for group, names in groups.items() for name in names),
        " ".join(prediction.warnings),
        prediction.timing_ms["total"],
    ]


def save_aligned(prepared: Prepared, name: str, spec: InputSpec, folder: Path) -> Path:
    """Write NAME_aligned.nii.gz. Scans often share a name, so an existing file is never replaced: a number is added."""
    stem = re.sub(r"\.\w{2,4}(\.gz)?$", "", Path(name).resolve().name, flags=re.IGNORECASE)[:150]
    paths = (folder / f"{stem}_aligned{f'_{number}' * (number > 1)}.nii.gz" for number in count(1))
    path = next(path for path in paths if not path.exists())
    volume = prepared.on_grid(spec.shape[2])
    image = nib.Nifti1Image(volume.data, volume.affine)
    image.header.set_xyzt_units("mm")
    with replacing(path) as temporary:
        image.to_filename(temporary)
    return path
