import gzip

import nibabel as nib
import numpy as np
import pytest

from core.imaging.volume import Volume
from tests.assertions import assert_same
from tests.phantoms import moved, pose, sample_brain_mask, sample_head, save_volume

HEAD = sample_head()


def nifti(data=HEAD.data, affine=HEAD.affine, kind=nib.Nifti1Image):
    return kind(data, affine)


def scaled():
    image = nifti(HEAD.data.astype(np.int16) * -3 + 500)
    image.header.set_slope_inter(-1 / 3, 500 / 3)
    return image


def big_endian():
    image = nib.Nifti1Image(HEAD.data.astype(">i2"), HEAD.affine, nib.Nifti1Header(endianness=">"))
    image.set_data_dtype(">i2")
    return image


def in_metres():
    image = nifti(affine=np.diag([1e-3, 1e-3, 1e-3, 1]) @ HEAD.affine)
    image.header.set_xyzt_units("meter")
    return image


def sheared():
    shear = np.eye(4)
    shear[1, 2] = 0.15
    affine = shear @ HEAD.affine
    return nifti(HEAD.resampled(HEAD.data.shape, affine).data, affine)


def with_shoulders():
    data = np.pad(HEAD.data, ((60, 60), (0, 0), (140, 0)))
    data[:, 40:180, :90] = data[110:190, 60:140, 90:140] = 75
    return nifti(data)


TWINS = {
    "shoulders.nii": with_shoulders,
    "reordered.nii": lambda: nifti().as_reoriented([[2, -1], [0, -1], [1, 1]]),
    "oblique.nii": lambda: nifti(affine=pose((15, -10, 20)) @ HEAD.affine),
    "far_origin.nii": lambda: nifti(affine=pose((0, 0, 0), (5000, -3000, 900)) @ HEAD.affine),
    "sheared.nii": sheared,
    "trailing_axis.nii": lambda: nifti(HEAD.data[..., None]),
    "big_endian.nii": big_endian,
    "nifti2.nii": lambda: nifti(kind=nib.Nifti2Image),
    "freesurfer.mgz": lambda: nifti(kind=nib.MGHImage),
    "pair.hdr": lambda: nifti(kind=nib.Nifti1Pair),
    "pair.img.gz": lambda: nifti(kind=nib.Nifti1Pair),
    "UPPER.NII.GZ": nifti,
    "scaled.nii": scaled,
    "float64.nii": lambda: nifti(HEAD.data * 1000.0),
    "tiny_values.nii": lambda: nifti(HEAD.data * np.float32(1e-6)),
    "offset.nii": lambda: nifti(HEAD.data.astype(np.int16) - 1024),
    "nan_background.nii": lambda: nifti(np.where(HEAD.data == 0, np.nan, HEAD.data).astype(np.float32)),
    "metres.nii": in_metres,
}


@pytest.mark.parametrize("name", TWINS)
def test_awkward_file_gives_the_same_answer(name, tmp_path, answer, sample_answer):
    nib.save(TWINS[name](), tmp_path / name)
    assert_same(answer(tmp_path / name), sample_answer)


def test_content_counts_and_not_the_name(tmp_path, answer, sample_answer):
    assert_same(answer(save_volume(HEAD, tmp_path / "a.nii.gz").rename(tmp_path / "scan (1).nii")), sample_answer)


def test_sform_wins_over_a_different_qform_with_a_warning(tmp_path, answer, sample_answer):
    image = nifti()
    image.set_qform(np.diag([-1, 1, 1, 1]) @ HEAD.affine, code=1, update_affine=False)
    nib.save(image, tmp_path / "both.nii")
    prediction = answer(tmp_path / "both.nii")
    assert_same(prediction, sample_answer)
    assert "qform and sform disagree" in prediction.warnings[0]


def test_oasis_analyze_stored_asl_equals_its_upright_twin(tmp_path, answer, sample_answer):
    asl = HEAD.data[::-1].transpose(1, 2, 0)[..., None].astype(">i2")
    nib.save(nib.AnalyzeImage(asl, None, nib.AnalyzeHeader(endianness=">"), dtype=">i2"), tmp_path / "raw.img")
    for name in ("raw.hdr", "raw.img", ""):
        assert_same(prediction := answer(tmp_path / name), sample_answer)
    assert "turned upright" in prediction.warnings[0]


@pytest.mark.parametrize("background", ["zero", "nan", "z-scored"])
def test_brain_without_skull_is_answered(background, tmp_path, answer, sample_answer):
    mask, data = sample_brain_mask(), HEAD.data.astype(np.float32)
    if background == "z-scored":
        data = (data - data[mask].mean()) / data[mask].std()
    stripped = Volume(np.where(mask, data, np.float32("nan" if background == "nan" else 0)), HEAD.affine)
    assert_same(answer(save_volume(stripped, tmp_path / "brain.nii")), sample_answer, least_correlation=0.93)


def test_head_that_lies_otherwise_in_the_scanner_gives_the_same_picture(tmp_path, answer, sample_answer):
    assert_same(
        answer(save_volume(moved(HEAD, (20, 10, -15), (8, -6, 10)), tmp_path / "a.nii")),
        sample_answer,
        least_correlation=0.96,
    )


@pytest.mark.parametrize("hole", [np.s_[:, :, 80:90], np.s_[40:90, 90:130], np.s_[::2, ::2, ::2], np.s_[:]])
def test_nan_across_the_brain_is_refused(hole, tmp_path, refusal):
    data = HEAD.data.astype(np.float32)
    data[hole] = np.nan
    assert "NaN" in refusal(save_volume(Volume(data, HEAD.affine), tmp_path / "holed.nii"))


def flipped_bit(content):
    return content[: len(content) // 2] + bytes([content[len(content) // 2] ^ 1]) + content[len(content) // 2 + 1 :]


BROKEN = {
    "empty.nii": (lambda: b"", "empty"),
    "text.nii": (lambda: b"not a scan at all" * 50, "not a NIfTI"),
    "lonely.img": (lambda: HEAD.data.tobytes(), ".hdr file is missing"),
    "lonely.hdr": (lambda: nib.AnalyzeHeader().binaryblock, ".img file is missing"),
    "cut.nii.gz": (lambda: gzip.compress(nifti().to_bytes(), 1)[:900_000], "truncated"),
    "flipped_bit.nii.gz": (lambda: flipped_bit(gzip.compress(nifti().to_bytes(), 1)), "damaged"),
    "cut.nii": (lambda: nifti().to_bytes()[:-10], "truncated"),
    "header_only.nii": (lambda: nifti().to_bytes()[:200], "header"),
    "zeros.nii": (lambda: nifti(np.zeros_like(HEAD.data)).to_bytes(), "blank"),
    "4d.nii": (lambda: nifti(np.stack([HEAD.data] * 2, axis=-1)).to_bytes(), "2 volumes"),
    "complex.nii": (lambda: nifti(np.ones((9, 9, 9), np.complex64)).to_bytes(), "complex"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_file_is_refused_with_its_cause(name, tmp_path, refusal):
    content, cause = BROKEN[name]
    (tmp_path / name).write_bytes(content())
    assert cause in refusal(tmp_path / name)


def test_saved_aligned_scan_can_be_answered_again(tmp_path, answer, sample_answer):
    again = answer(save_volume(sample_answer.prepared.on_grid(32), tmp_path / "aligned.nii.gz"))
    assert again.impairment == pytest.approx(sample_answer.impairment, abs=0.05)
