from functools import partial

import nibabel as nib
import numpy as np
import pytest
from scipy import stats

from core.imaging.formats.volume_file import read_volume_file
from core.imaging.volume import Volume
from deploy import Predictor
from tests.assertions import answered, assert_same
from tests.phantoms import moved, save_picture, save_volume, with_bias, with_noise
from tests.real_data import DATA, TWINS, copy_slices, kaggle_stack, needs_data, oasis_rows

pytestmark = needs_data
MASKED = {
    "OAS1_0002_MR1_orig.mgz": "masks/OAS1_0002_MR1_brainmask.mgz",
    "aomic_sub-0001_orig.mgz": "masks/aomic_sub-0001_brainmask.mgz",
    "ds002748_sub-68_T1w_stripped.nii.gz": "heads/ds002748_sub-68_T1w_stripped.nii.gz",
}


@pytest.fixture(scope="module", params=["sccan", "regional"])
def answer(request):
    """The models for which stability is promised."""
    return partial(answered, Predictor(request.param))


@pytest.fixture(scope="module")
def twins(tmp_path_factory, answer):
    return {
        person: (answer(head), answer(copy_slices(person, tmp_path_factory.mktemp(person))))
        for person, head in TWINS.items()
    }


def test_raw_heads_land_on_their_own_kaggle_slices(twins, predictor):
    mask = predictor.bundle.reference.mask.T
    correlations = [
        np.corrcoef(head.prepared.slices[mask], kaggle_stack(person)[mask])[0, 1] for person, (head, _) in twins.items()
    ]
    assert np.median(correlations) >= 0.85
    assert min(correlations) >= 0.78


def test_raw_heads_get_the_intensities_of_training_slices(twins, predictor):
    mask = predictor.bundle.reference.mask.T
    for head, slices in twins.values():
        assert stats.wasserstein_distance(head.prepared.slices[mask], slices.prepared.slices[mask]) < 4


def test_raw_heads_get_the_answers_of_their_kaggle_slices(twins):
    for head, slices in twins.values():
        assert head.impairment == pytest.approx(slices.impairment, abs=0.10)


def test_fluid_share_follows_the_published_brain_volume(twins):
    by_fluid = sorted(twins, key=lambda person: twins[person][0].atrophy.fluid)
    assert by_fluid == sorted(twins, key=lambda person: -float(oasis_rows()[person]["nWBV"]))
    assert twins[by_fluid[0]][0].atrophy.z < 0 < twins[by_fluid[-1]][0].atrophy.z


def test_repeat_scans_agree(twins, answer):
    repeat = answer(DATA / "heads/OAS1_0019_MR1_mpr-2_anon.nii.gz")
    assert repeat.impairment == pytest.approx(twins["OAS1_0019_MR1"][0].impairment, abs=0.08)


DISTURBANCES = {
    "nodded": lambda head: moved(head, (30, 0, 0)),
    "turned and shifted": lambda head: moved(head, (-17, 17, 17), (15, -10, 12)),
    "noisy": lambda head: with_noise(head, 0.08),
    "biased": lambda head: with_bias(head, 0.5),
}


@pytest.mark.parametrize("name", DISTURBANCES)
@pytest.mark.parametrize("person", ["OAS1_0179_MR1", "OAS1_0352_MR1"])
def test_disturbed_head_keeps_its_answer(person, name, twins, tmp_path, answer):
    disturbed = DISTURBANCES[name](read_volume_file(TWINS[person]).volume)
    assert answer(save_volume(disturbed, tmp_path / "head.nii")).impairment == pytest.approx(
        twins[person][0].impairment, abs=0.08
    )


def test_raw_analyze_as_oasis_ships_it(twins, tmp_path, answer):
    asl = read_volume_file(TWINS["OAS1_0179_MR1"]).volume.data[::-1].transpose(1, 2, 0)
    image = nib.AnalyzeImage(asl[..., None], None, nib.AnalyzeHeader(endianness=">"), dtype=">i2")
    image.header.set_zooms((1, 1, 1.25, 1))
    nib.save(image, tmp_path / "raw.hdr")
    assert_same(answer(tmp_path / "raw.hdr"), twins["OAS1_0179_MR1"][0])


@pytest.mark.parametrize("name", list(MASKED)[:2])
def test_what_is_kept_is_what_freesurfer_calls_brain(name, answer):
    prepared, mask = answer(DATA / "heads" / name).prepared, read_volume_file(DATA / MASKED[name]).volume
    inside = (
        Volume((mask.data > 0).view(np.uint8), mask.affine)
        .resampled(prepared.slices.shape[::-1], prepared.affine)
        .data.T
        > 0.5
    )
    tissue = prepared.slices > 60
    assert inside[tissue].mean() > 0.995
    assert (prepared.slices[inside] > 0).mean() > 0.88


@pytest.mark.parametrize("name", MASKED)
def test_masked_slices_in_their_own_geometry_are_answered(name, tmp_path, answer):
    whole = answer(DATA / "heads" / name)
    head, mask = read_volume_file(DATA / "heads" / name).volume, read_volume_file(DATA / MASKED[name]).volume
    for level in (6, 16, 26):
        index = round((np.linalg.inv(head.affine) @ whole.prepared.affine @ [88, 104, level, 1])[2])
        picture = (head.data * (mask.data > 0))[:, ::-1, index].T
        prediction = answer(save_picture((picture / picture.max() * 255).astype(np.uint8), tmp_path / "slice.png"))
        assert abs(prediction.prepared.levels[0] - level) <= 5
        assert prediction.impairment == pytest.approx(whole.impairment, abs=0.15)
