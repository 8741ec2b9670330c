import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage
from sklearn.datasets import load_sample_images

from core.imaging.formats.volume_file import read_volume_file
from core.imaging.volume import Volume
from tests.phantoms import sample_brain_mask, sample_head, sample_slice, save_picture, save_volume, with_contrast
from tests.real_data import DATA, kaggle_people, needs_data, oasis_rows

HEAD = sample_head()
RANDOM = np.random.default_rng(0)
# Fluid, grey matter and white matter. These are synthetic; the real scans are below.
CONTRASTS = {"T2": (250, 120, 80), "FLAIR": (20, 130, 100), "PD": (140, 150, 120), "CT": (5, 40, 30)}


def as_bytes(array):
    return ((array - array.min()) / np.ptp(array) * 255).astype(np.uint8)


@pytest.mark.parametrize("name", CONTRASTS)
def test_other_contrast_is_refused_as_a_volume_and_as_a_slice(name, tmp_path, refusal):
    volume = with_contrast(*CONTRASTS[name])
    assert name in refusal(save_volume(volume, tmp_path / "T1w.nii"))
    for level in (75, 85, 95):
        assert "T1-weighted" in refusal(save_picture(as_bytes(volume.data[:, :, level].T), tmp_path / "T1w.png"))


def ball():
    radius = np.linalg.norm((np.indices((90, 108, 90)).T - (45, 54, 45)) / (34, 42, 32), axis=-1).T
    return Volume(
        (100 * ((radius < 1) & (radius > 0.2)) + RANDOM.normal(0, 3, radius.shape)).astype(np.float32),
        np.diag([2, 2, 2, 1]),
    )


NOT_HEADS = {
    "noise": lambda: Volume(RANDOM.random((100, 100, 100), np.float32), np.diag([2, 2, 2, 1])),
    "hollow ball": ball,
    "mask": lambda: Volume(sample_brain_mask().astype(np.uint8), HEAD.affine),
    "texture in a brain's outline": lambda: Volume(
        as_bytes(ndimage.gaussian_filter(RANDOM.normal(size=HEAD.data.shape), 3)) * sample_brain_mask(), HEAD.affine
    ),
    "mouse-sized": lambda: Volume(HEAD.data, np.diag([0.1, 0.1, 0.1, 1])),
    "giant": lambda: Volume(HEAD.data, np.diag([2, 2, 2, 1])),
    "top only": lambda: Volume(HEAD.data[:, :, 105:], HEAD.affine),
    "base only": lambda: Volume(HEAD.data[:, :, :75], HEAD.affine),
    "thin slab": lambda: Volume(HEAD.data[:, :, 78:92], HEAD.affine),
    "one hemisphere": lambda: Volume(HEAD.data[:95], HEAD.affine),
    "front blanked": lambda: Volume(HEAD.data * (np.arange(217) < 140)[:, None].astype(np.uint8), HEAD.affine),
    "slab blanked": lambda: Volume(HEAD.data * (np.abs(np.arange(181) - 85) > 9).astype(np.uint8), HEAD.affine),
}


@pytest.mark.parametrize("name", NOT_HEADS)
def test_volume_that_is_not_a_whole_brain_is_refused(name, tmp_path, refusal):
    assert refusal(save_volume(NOT_HEADS[name](), tmp_path / "T1w.nii"))


def chart():
    image = Image.new("L", (400, 300), 255)
    draw = ImageDraw.Draw(image)
    draw.pieslice((80, 30, 320, 270), 0, 250, fill=90)
    draw.pieslice((80, 30, 320, 270), 250, 360, fill=170)
    return np.asarray(image)


def cartoon():
    image = Image.new("L", (190, 220))
    draw = ImageDraw.Draw(image)
    draw.ellipse((27, 25, 163, 195), fill=190)
    for left in (80, 96):
        draw.ellipse((left, 80, left + 14, 140), fill=30)
    return ndimage.gaussian_filter(np.asarray(image), 4)


BRAIN = HEAD.data * sample_brain_mask()
NOT_SLICES = {
    "temple": lambda: load_sample_images().images[0],
    "flower": lambda: load_sample_images().images[1],
    "noise": lambda: as_bytes(RANDOM.random((208, 176))),
    "chart": chart,
    "cartoon": cartoon,
    "blank": lambda: np.zeros((208, 176), np.uint8),
    "silhouette": lambda: as_bytes((sample_slice() > 0) * 1.0),
    "negative": lambda: 255 - sample_slice(),
    "thumbnail": lambda: sample_slice()[::8, ::8],
    "half a slice": lambda: sample_slice()[:, :92],
    "sagittal": lambda: HEAD.data[80].T[::-1],
    "sagittal brain": lambda: BRAIN[65].T[::-1],
    "coronal": lambda: HEAD.data[:, 110].T[::-1],
    "coronal brain": lambda: BRAIN[:, 85].T[::-1],
    "too high": lambda: sample_slice(55),
    "too low": lambda: sample_slice(-35),
}


@pytest.mark.parametrize("name", NOT_SLICES)
def test_picture_that_is_not_an_axial_t1_slice_is_refused(name, tmp_path, refusal):
    assert refusal(save_picture(np.ascontiguousarray(NOT_SLICES[name]()), tmp_path / "T1w.png"))


def test_photo_cut_with_the_training_mask_is_refused(tmp_path, refusal, predictor):
    photo = np.asarray(Image.fromarray(load_sample_images().images[1]).convert("L").resize((176, 208)))
    assert refusal(save_picture((photo // 2 + 60) * predictor.bundle.reference.mask[..., 16].T, tmp_path / "cut.png"))


@needs_data
def test_every_real_wrong_scan_is_refused(predictor):
    assert [prediction.status for prediction in predictor.predict_many([DATA / "wrong"])] == ["refused"] * 5


@needs_data
def test_no_slice_of_a_real_t2_is_staged(tmp_path, refusal):
    for image in read_volume_file(DATA / "wrong/openms_patient01_T2W.nii.gz").volume.data.T:
        assert refusal(save_picture(image, tmp_path / "slice.png"))


@needs_data
def test_every_real_t1_is_accepted(predictor):
    predictions = list(predictor.predict_many([DATA / "heads", DATA / "dicom/studyforrest_t1.zip"]))
    assert [prediction.reason for prediction in predictions] == [None] * 12


@needs_data
def test_thick_slices_across_the_models_plane_are_refused(refusal):
    assert "resolves only 4.8 mm" in refusal(DATA / "dicom/siemens_t1_thick_slices.zip")


@needs_data
def test_no_slice_of_the_most_atrophied_brains_is_refused(predictor):
    people = sorted(kaggle_people(), key=lambda person: float(oasis_rows()[person]["nWBV"]))[:10]
    people += [person for person in kaggle_people() if oasis_rows()[person]["CDR"] == "2"]
    paths = [path for person in people for path in kaggle_people()[person]]
    assert [prediction.reason for prediction in predictor.predict_many(paths)] == [None] * 12 * 32
