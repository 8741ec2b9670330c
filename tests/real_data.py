"""The reference data, which lies beside the checkout and is not part of the project."""

import csv
import os
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("BRAINSTAGE_DATA", ROOT.parent / "shared" / "data"))
HEADS = sorted((DATA / "heads").glob("*"))
# The people who have both a raw head and Kaggle slices.
TWINS = {
    "OAS1_0002_MR1": DATA / "heads/OAS1_0002_MR1_orig.mgz",
    **{f"OAS1_{n}_MR1": DATA / f"heads/OAS1_{n}_MR1_mpr-1_anon.nii.gz" for n in ("0019", "0179", "0352")},
}

needs_data = pytest.mark.skipif(
    not DATA.is_dir() and not os.environ.get("CI"), reason=f"the reference data is not at {DATA}"
)


@cache
def kaggle_people():
    """Each person's Kaggle files, from the lowest level up."""
    people = {}
    with (DATA / "tables/kaggle_people.csv").open() as table:
        for row in sorted(csv.DictReader(table), key=lambda row: (row["ID"], int(row["level"]))):
            people.setdefault(row["ID"], []).append(DATA / "kaggle" / row["path"])
    return people


@cache
def oasis_rows():
    with (DATA / "tables/oasis_cross-sectional.csv").open() as table:
        return {row["ID"]: row for row in csv.DictReader(table)}


def kaggle_stack(person):
    return np.array([np.asarray(Image.open(path)) for path in kaggle_people()[person]])


def copy_slices(person, folder, levels=range(32)):
    """A folder of one person's slices, under names that say nothing of their order."""
    folder.mkdir(parents=True, exist_ok=True)
    for level in levels:
        shutil.copyfile(kaggle_people()[person][level], folder / f"{level * 13 % 32}.jpg")
    return folder
