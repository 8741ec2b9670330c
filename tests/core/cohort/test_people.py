import csv
import shutil
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from core.cohort.people import link
from tests.cohorts import inspected
from tests.commands import run
from tests.real_data import DATA, kaggle_people, needs_data


def groups_of(rows):
    groups = {}
    for row in rows:
        groups.setdefault(row["person"], []).append(row["path"])
    return sorted(groups.values())


@needs_data
def test_inspect_finds_the_200_kaggle_people_with_their_slices_in_order(tmp_path):
    result = run("core", "inspect", DATA / "kaggle", "--out", tmp_path / "files.csv")
    assert "200 of 200 people are in both train/ and test/" in result.stdout
    with (tmp_path / "files.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert list(rows[0]) == ["path", "person", "label", "status", "reason"]
    truth = [[path.relative_to(DATA / "kaggle").as_posix() for path in paths] for paths in kaggle_people().values()]
    assert groups_of(rows) == sorted(truth)


COPIES = {
    "two people": (2, (176, 208), 95, lambda random: range(32)),
    "shrunk and recompressed": (30, (128, 128), 60, lambda random: range(32)),
    "a fifth missing": (30, (176, 208), 90, lambda random: np.flatnonzero(random.random(32) > 0.2)),
    "every other slice": (30, (176, 208), 90, lambda random: range(0, 32, 2)),
    "one slice each, at one level": (200, (176, 208), 90, lambda random: [16]),
    "one slice each, at any level": (200, (128, 128), 90, lambda random: [random.integers(32)]),
}


@needs_data
@pytest.mark.parametrize("name", COPIES)
def test_people_are_recovered_from_a_renamed_copy(name, tmp_path):
    count, size, quality, levels = COPIES[name]
    random, truth = np.random.default_rng(1), []
    for paths in list(kaggle_people().values())[-count:]:
        (tmp_path / paths[0].parent.name).mkdir(exist_ok=True)
        truth.append([])
        for level in levels(random):
            truth[-1].append(f"{paths[0].parent.name}/{random.bytes(6).hex()}.jpg")
            Image.open(paths[level]).resize(size).save(tmp_path / truth[-1][-1], quality=quality)
    assert groups_of(inspected(tmp_path)[0].values()) == sorted(truth)


@needs_data
def test_augmented_copies_are_never_called_people(tmp_path):
    shutil.unpack_archive(DATA / "kaggle_augmented_sample.zip", tmp_path)
    (tmp_path / "AugmentedAlzheimerDataset").rename(tmp_path / "data")
    rows, _, text = inspected(tmp_path / "data")
    assert {row["person"] for row in rows.values()} == {""}
    assert "cannot be recovered" in text
    for command in (("train", "--method", "sccan", "--out", tmp_path / "model"), ("evaluate",)):
        result = run("core", *command, tmp_path / "data")
        assert (result.returncode, result.stdout) == (1, "")
        assert "Supply the original" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@needs_data
def test_slices_too_far_apart_to_link_are_not_taken_for_strangers(tmp_path):
    for paths in kaggle_people().values():
        (tmp_path / paths[0].parent.name).mkdir(exist_ok=True)
        for path in paths[::4]:
            shutil.copyfile(path, tmp_path / path.parent.name / f"{path.parts[-3]}{path.name}")
    assert "pieces of the same people" in inspected(tmp_path)[2]


def test_memory_for_linking_does_not_grow_with_the_square():
    def peak(count):
        prints = np.random.default_rng(0).normal(size=(count // 2, 256)).astype(np.float32).repeat(2, axis=0) / 16
        tracemalloc.start()
        assert len(link(prints)) == count // 2
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(16000) < 2 * peak(4000)
