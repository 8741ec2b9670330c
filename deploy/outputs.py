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

QUALITIES = ("alignment", "contrast", "distance", "folding")


def describe(prediction: Prediction) -> str:
    if not (prediction.probabilities and prediction.quality):
        return printable(f"{prediction.input}: refused. {prediction.reason}")
    quality = prediction.quality
    lines = [
        f"{prediction.input}: most probably {prediction.stage}; any impairment {prediction.impairment:.0%}",
        ", ".join(f"{name} {probability:.0%}" for name, probability in prediction.probabilities.items()),
        f"alignment {quality.alignment:.2f}, distance from the training data {quality.distance:.2f}",
        *prediction.warnings,
    ]
    return printable("\n  ".join(lines))


def csv_header(classes: tuple[str, ...]) -> list[str]:
    return [
        "input",
        "status",
        "reason",
        "model",
        "backend",
        "stage",
        *(f"p_{name}" for name in classes),
        *QUALITIES,
        "warnings",
        "total_ms",
    ]


def csv_row(prediction: Prediction, classes: tuple[str, ...]) -> list[object]:
    content = prediction.to_json()
    return [
        *(content[name] for name in ("input", "status", "reason", "model", "backend", "stage")),
        *((prediction.probabilities or {}).get(name) for name in classes),
        *((content["quality"] or {}).get(name) for name in QUALITIES),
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
