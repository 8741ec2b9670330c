import shutil

import numpy as np
import pydicom
import pytest
from pydicom.data import get_testdata_file

from core.imaging.formats.dicom_pixels import frame_pixels
from core.imaging.sources import find_scans
from core.imaging.volume import Volume
from tests.assertions import assert_same
from tests.commands import json_lines, run
from tests.dicom_files import PATIENT_ID, PATIENT_NAME, SYNTAXES, compress, write_enhanced, write_series
from tests.phantoms import phantom, pose, save_volume, with_contrast

HEAD = Volume(phantom(1, 0.6).data, pose((10, 5, -8)) @ phantom(1, 0.6).affine)
LOCALISER = Volume(HEAD.data[:, :, 40:43], HEAD.affine)


@pytest.fixture(scope="module")
def clean(tmp_path_factory, answer):
    return answer(save_volume(HEAD, tmp_path_factory.mktemp("clean") / "head.nii"))


def assert_reads_as(path, volume, tolerance=0.01):
    (source,) = find_scans([path])
    read = source.readers[0]().volume
    np.testing.assert_allclose(read.data, volume.data, atol=tolerance)
    np.testing.assert_allclose(read.affine, volume.affine, atol=1e-3)


def test_shuffled_bare_files_give_the_volume_with_its_geometry(tmp_path):
    oblong = Volume(HEAD.data, HEAD.affine @ np.diag([0.9, 1.1, 1.3, 1]))
    write_series(oblong, tmp_path)
    assert_reads_as(tmp_path, oblong)


def test_enhanced_multi_frame(tmp_path):
    assert_reads_as(write_enhanced(HEAD, tmp_path / "enhanced.dcm"), HEAD)


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.keyword)
def test_compressed_series(syntax, tmp_path):
    slab = Volume(HEAD.data[:, :, 40:54], HEAD.affine)
    for path in write_series(slab, tmp_path):
        compress(path, syntax)
    assert pydicom.dcmread(path).file_meta.TransferSyntaxUID.is_compressed
    assert_reads_as(tmp_path, slab, tolerance=0 if "Lossless" in syntax.keyword else 2)


@pytest.mark.parametrize("name", ["MR_small_RLE.dcm", "MR_small_jp2klossless.dcm", "MR_small_jpeg_ls_lossless.dcm"])
def test_files_from_other_encoders_decode_exactly(name):
    packed, plain = (pydicom.dcmread(get_testdata_file(own, download=False)) for own in (name, "MR_small.dcm"))
    np.testing.assert_array_equal(frame_pixels(packed, 0), plain.pixel_array)


def test_files_without_preamble(tmp_path):
    for path in write_series(HEAD, tmp_path):
        dataset = pydicom.dcmread(path)
        dataset.preamble, dataset.file_meta = None, pydicom.dataset.FileMetaDataset()
        dataset.save_as(path, implicit_vr=True, little_endian=True)
    assert_reads_as(tmp_path, HEAD)


def test_folder_zip_and_loose_files_give_the_same_answer(tmp_path, predictor, clean):
    paths = write_series(HEAD, tmp_path / "series")
    archive = shutil.make_archive(tmp_path / "series", "zip", tmp_path, "series")
    for inputs in ([tmp_path / "series"], [archive], paths):
        (prediction,) = predictor.predict_many(inputs)
        assert_same(prediction, clean)


def test_t1_is_chosen_among_series_and_named(tmp_path, answer, clean):
    write_series(LOCALISER, tmp_path, number=1, description="localizer")
    write_series(
        with_contrast(200, 110, 70), tmp_path / "other", number=2, description="t2_tse", echo_ms=90, repetition_ms=5000
    )
    write_series(HEAD, tmp_path, number=7)
    prediction = answer(tmp_path)
    assert_same(prediction, clean)
    assert "Of 3 DICOM series, series 7" in prediction.warnings[0]


def test_t1_is_chosen_by_its_contrast_when_headers_say_nothing(tmp_path, answer, clean):
    nothing = {"description": "", "echo_ms": None, "repetition_ms": None}
    write_series(with_contrast(200, 110, 70), tmp_path, number=2, **nothing)
    write_series(HEAD, tmp_path, number=3, **nothing)
    prediction = answer(tmp_path)
    assert_same(prediction, clean)
    assert "series 3" in prediction.warnings[0]


def test_t2_that_is_labelled_t1_is_refused(tmp_path, refusal):
    write_series(with_contrast(200, 110, 70).shrunk(2.0), tmp_path)
    assert "T2" in refusal(tmp_path)


def test_two_studies_are_a_batch(tmp_path, predictor):
    write_series(HEAD, tmp_path / "a", study="1.2.3")
    write_series(phantom(2), tmp_path / "b", study="1.2.4")
    assert [(p.input, p.status) for p in predictor.predict_many([tmp_path])] == [
        (str(tmp_path / n), "ok") for n in "ab"
    ]


def test_missing_slice_is_refused_naming_the_gap(tmp_path, refusal):
    write_series(HEAD, tmp_path)[40].unlink()
    assert "gap of 4.0 mm after slice 40" in refusal(tmp_path)


def test_copy_of_a_file_is_ignored(tmp_path):
    shutil.copyfile(write_series(HEAD, tmp_path)[3], tmp_path / "IM - Copy")
    assert_reads_as(tmp_path, HEAD)


def test_truncated_file_refuses_its_series(tmp_path, refusal):
    path = write_series(HEAD, tmp_path)[30]
    path.write_bytes(path.read_bytes()[:-500])
    assert "truncated" in refusal(tmp_path)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_nothing_from_the_headers_names_the_patient(tmp_path):
    write_series(LOCALISER, tmp_path / "good", number=1)
    write_series(HEAD, tmp_path / "good", description=f"T1 of {PATIENT_NAME}")
    write_series(HEAD, tmp_path / "bad", study=f"not a uid {PATIENT_ID}")[9].unlink()
    result = run(
        "deploy", "predict", "good", "bad", "--json", "--csv", "out/a.csv", "--save-aligned", "out", cwd=tmp_path
    )
    assert [line["status"] for line in json_lines(result)] == ["ok", "refused"]
    written = result.stdout + result.stderr + (tmp_path / "out/a.csv").read_text()
    assert "canary" not in written.lower()
