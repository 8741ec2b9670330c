"""Mutate small files of every format, and report each that raises anything but a refusal."""

import gzip
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import click
import nibabel as nib
import numpy as np
import openpyxl

from core.cohort.tables import read_table
from core.errors import InputError
from core.imaging.sources import find_scans
from core.imaging.volume import Volume
from tests.dicom_files import SYNTAXES, compress, write_enhanced, write_series
from tests.phantoms import sample_head, sample_slice, save_picture

EXTREMES = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f", b"\0\0\x80\x7f", b"\0\x80", b"\1\0"]


def write_seeds(folder):
    small = sample_head().shrunk(12)
    volume = Volume(small.data.astype(np.int16), small.affine)
    for kind, name in (
        (nib.Nifti1Image, "one.nii"),
        (nib.Nifti2Image, "two.nii"),
        (nib.MGHImage, "a.mgh"),
        (nib.AnalyzeImage, "a.hdr"),
    ):
        nib.save(kind(volume.data, volume.affine), folder / name)
    (folder / "one.nii.gz").write_bytes(gzip.compress((folder / "one.nii").read_bytes(), mtime=0))
    for suffix in ("png", "jpg", "tif", "gif", "bmp", "webp"):
        save_picture(sample_slice()[::4, ::4], folder / f"a.{suffix}")
    write_enhanced(volume, folder / "enhanced.dcm")
    paths = write_series(volume, folder / "series")
    for path, syntax in zip(paths[5:], SYNTAXES, strict=False):
        compress(shutil.copyfile(path, folder / f"{syntax.keyword}.dcm"), syntax)
    shutil.make_archive(folder / "series", "zip", folder / "series")
    (folder / "a.csv").write_text('ID,Age,CDR\n"a",70,0.5\nb,80,0\n')
    book = openpyxl.Workbook()
    book.active.append(["ID", "CDR"])
    book.save(folder / "a.xlsx")
    return [*sorted(path for path in folder.iterdir() if path.is_file()), paths[3]]


def mutated(content, random):
    content = bytearray(content)
    for _ in range(random.integers(1, 5)):
        at = random.integers(min(len(content), random.choice([120, 400, 1200, 10**6])))
        extreme = EXTREMES[random.integers(len(EXTREMES))]
        change = extreme if random.random() < 0.5 else random.bytes(1)
        content[at : at + len(change)] = change
    return content[: random.integers(len(content))] if random.random() < 0.1 else content


def read(path):
    if path.suffix in (".csv", ".xlsx"):
        read_table(path)
        return
    for source in find_scans([path.parent if path.parent.name == "series" else path]):
        if source.problem:
            raise InputError(source.problem)
        source.readers[0]()


@click.command()
@click.option("--cases", default=30000)
@click.option("--seed", default=0)
def main(cases, seed):
    random, outcomes = np.random.default_rng(seed), Counter()
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        seeds = write_seeds(Path(folder))
        for case in range(cases):
            path = seeds[case % len(seeds)]
            original = path.read_bytes()
            path.write_bytes(mutated(original, random))
            try:
                read(path)
                outcomes["read"] += 1
            except InputError:
                outcomes["refused"] += 1
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                outcomes[f"FAULT {path.name}: {type(error).__name__} in {place.name}: {str(error)[:40]}"] += 1
            path.write_bytes(original)
    print(f"{cases} cases", *(f"{count} {outcome}" for outcome, count in outcomes.items()), sep="\n")
    sys.exit(any(outcome.startswith("FAULT") for outcome in outcomes))


if __name__ == "__main__":
    main()
