import tempfile
import zipfile

import pytest

from core.bundle.shipped import SAMPLE_SCAN
from core.errors import UsageError
from core.imaging.sources import find_scans
from tests.assertions import assert_same
from tests.phantoms import phantom, save_volume
from tests.real_data import copy_slices, kaggle_people, needs_data


def write_zip(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def test_litter_and_wrapper_folder_in_a_zip_change_nothing(tmp_path, answer, sample_answer):
    litter = dict.fromkeys(
        ["__MACOSX/wrap/._scan.nii.gz", "wrap/.DS_Store", "wrap/Thumbs.db", "wrap/notes.txt"], b"\0\5\x16\7"
    )
    path = write_zip(tmp_path / "scan.zip", {"wrap/scan.nii.gz": SAMPLE_SCAN.read_bytes(), **litter})
    assert_same(prediction := answer(path), sample_answer)
    assert prediction.input == str(path)


def test_zip_entries_cannot_leave_the_scratch_folder(tmp_path, monkeypatch, predictor):
    (scratch := tmp_path / "deep/er/scratch").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    names = ["../../up.nii.gz", str(tmp_path / "absolute.nii.gz"), "..\\..\\back.nii.gz"]
    path = write_zip(tmp_path / "escape.zip", dict.fromkeys(names, SAMPLE_SCAN.read_bytes()))
    assert [p.status for p in predictor.predict_many([path])] == ["ok"] * 3
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


def test_folder_of_scans_is_a_batch_in_natural_order(tmp_path, predictor):
    for name in ("10.nii", "2.nii", "more/1.hdr"):
        save_volume(phantom(0), tmp_path / name)
    (tmp_path / "3.nii.gz").write_text("broken")
    found = [(p.input.removeprefix(f"{tmp_path}/"), p.status) for p in predictor.predict_many([tmp_path])]
    assert found == [("2.nii", "ok"), ("3.nii.gz", "refused"), ("10.nii", "ok"), ("more/1.hdr", "ok")]
    with pytest.raises(UsageError, match="several scans"):
        predictor.predict(tmp_path)


def test_paths_without_a_scan_are_refused(tmp_path, refusal):
    assert "no scans" in refusal(tmp_path)
    assert "no such file" in refusal(tmp_path / "absent.nii")
    whole = write_zip(tmp_path / "a.zip", {"a.nii.gz": SAMPLE_SCAN.read_bytes()})
    whole.write_bytes(whole.read_bytes()[:5000])
    assert "truncated" in refusal(whole)


@needs_data
@pytest.mark.parametrize("levels", [range(32), range(0, 32, 2), range(10, 14), [*range(12), *range(14, 32)]])
def test_folder_of_one_persons_slices_is_one_scan(levels, tmp_path, answer):
    assert answer(copy_slices("OAS1_0019_MR1", tmp_path, levels)).prepared.levels.tolist() == list(levels)


@needs_data
@pytest.mark.parametrize("levels", [[16], range(32)])
def test_slices_of_different_people_are_never_one_scan(levels, tmp_path):
    people = list(kaggle_people().values())[: 40 if len(levels) == 1 else 2]
    for number, path in enumerate(files[level] for files in people for level in levels):
        (tmp_path / f"{number}.jpg").write_bytes(path.read_bytes())
    assert [len(source.files) for source in find_scans([tmp_path])] == [1] * len(people) * len(levels)
