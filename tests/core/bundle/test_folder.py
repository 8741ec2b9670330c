import json
import shutil

import pytest

from core.bundle.folder import REQUIRED_FILES, Bundle, BundleError
from core.bundle.shipped import MODELS, open_model, shipped_names


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(open_model().folder, tmp_path / "model")


@pytest.mark.parametrize("name", [*REQUIRED_FILES, "card.json"])
def test_damaged_or_missing_file_is_named(name, copy):
    (copy / name).write_bytes((copy / name).read_bytes()[:-20])
    with pytest.raises(BundleError, match=f"{name} is damaged"):
        Bundle.open(copy)
    (copy / name).unlink()
    with pytest.raises(BundleError, match=name):
        Bundle.open(copy)


def test_unknown_format_is_refused(copy):
    (copy / "card.json").write_text(json.dumps(json.loads((copy / "card.json").read_text()) | {"format": 99}))
    with pytest.raises(BundleError, match="format 99"):
        Bundle.open(copy)


def test_shipped_models_state_their_data_and_fit_the_budget():
    assert all("OASIS" in open_model(name).card.data["terms"] for name in shipped_names())
    assert 0 < sum(path.stat().st_size for path in MODELS.rglob("*.*")) < 40e6
