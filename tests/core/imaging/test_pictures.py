import nibabel as nib
import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.assertions import assert_same
from tests.phantoms import sample_slice, save_picture

SLICE = sample_slice()


@pytest.fixture(scope="module")
def clean(tmp_path_factory, answer):
    return answer(save_picture(SLICE, tmp_path_factory.mktemp("clean") / "slice.png"))


ENCODINGS = {
    "rgb.png": np.dstack([SLICE] * 3),
    "rgba.png": np.dstack([SLICE] * 3 + [np.full_like(SLICE, 255)]),
    "transparent.png": np.dstack(
        [np.where(SLICE, SLICE, 255).astype(np.uint8)] * 3 + [(SLICE > 0).astype(np.uint8) * 255]
    ),
    "sixteen_bit.png": SLICE.astype(np.uint16) * 257,
    "twelve_bit.tif": SLICE.astype(np.uint16) * 16,
    "float.tiff": SLICE / np.float32(255),
    "bitmap.bmp": SLICE,
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_every_encoding_of_a_slice_gives_the_same_answer(name, tmp_path, answer, clean):
    assert_same(answer(save_picture(ENCODINGS[name], tmp_path / name)), clean)


@pytest.mark.parametrize("data", [SLICE, SLICE.T[..., None], SLICE[::-1, None, :]], ids=["2d", "xy1", "x1z"])
def test_slice_as_nifti_gives_the_same_answer(data, tmp_path, answer, clean):
    nib.save(nib.Nifti1Image(data, np.eye(4)), tmp_path / "slice.nii.gz")
    assert_same(answer(tmp_path / "slice.nii.gz"), clean, least_correlation=0.9)


def lettered():
    image = Image.fromarray(np.pad(SLICE, 30))
    ImageDraw.Draw(image).text((4, 4), "Slice 85 of 181  W 255", fill=255)
    return np.asarray(image)


PIPELINES = {
    "larger": lambda: np.asarray(Image.fromarray(SLICE).resize((724, 868), Image.Resampling.BICUBIC)),
    "squashed": lambda: np.asarray(Image.fromarray(SLICE).resize((128, 128))),
    "tight crop": lambda: np.asarray((image := Image.fromarray(SLICE)).crop(image.getbbox())),
    "wide margins": lambda: np.pad(SLICE, ((20, 200), (150, 40))),
    "forehead down": lambda: SLICE[::-1],
    "on its side": lambda: np.rot90(SLICE),
    "tilted": lambda: np.asarray(Image.fromarray(SLICE).rotate(25, Image.Resampling.BICUBIC, expand=True)),
    "grey background": lambda: np.where(SLICE, SLICE, 90).astype(np.uint8),
    "raised black": lambda: SLICE // 2 + 100,
    "white frame": lambda: np.pad(SLICE, 25, constant_values=255),
    "brighter": lambda: (255 * (SLICE / SLICE.max()) ** 0.6).astype(np.uint8),
    "darker": lambda: (255 * (SLICE / SLICE.max()) ** 1.5).astype(np.uint8),
    "with skull": lambda: sample_slice(masked=False),
    "lettering": lettered,
}


@pytest.mark.parametrize("name", PIPELINES)
def test_slice_from_another_pipeline_is_aligned_and_answered(name, tmp_path, answer, clean):
    prediction = answer(save_picture(PIPELINES[name](), tmp_path / "slice.png"))
    assert abs(prediction.prepared.levels[0] - clean.prepared.levels[0]) <= 2
    assert prediction.impairment == pytest.approx(clean.impairment, abs=0.08)
    seen, expected = prediction.prepared.slices[0], clean.prepared.slices[0]
    assert max(np.corrcoef(image.ravel(), expected.ravel())[0, 1] for image in (seen, seen[:, ::-1])) > 0.92


def test_level_of_a_slice_is_found(tmp_path, answer, predictor):
    spec = predictor.bundle.card.input
    for z_mm in (0, 8, 16, 24):
        level = answer(save_picture(sample_slice(z_mm), tmp_path / "slice.png")).prepared.levels[0]
        assert (spec.affine @ [88, 104, level, 1])[2] == pytest.approx(z_mm, abs=4)


def test_folder_with_a_whole_heads_slices_is_one_scan(tmp_path, answer, sample_answer):
    for z_mm in range(-60, 100):
        save_picture(sample_slice(z_mm), tmp_path / f"{z_mm + 60}.png")
    prediction = answer(tmp_path)
    assert len(prediction.prepared.levels) >= 12
    assert prediction.impairment == pytest.approx(sample_answer.impairment, abs=0.08)


def test_truncated_picture_is_refused(tmp_path, refusal):
    path = save_picture(SLICE, tmp_path / "slice.jpg")
    path.write_bytes(path.read_bytes()[:2000])
    assert "truncated" in refusal(path)
