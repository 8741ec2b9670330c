import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from core.bundle.shipped import SAMPLE_SCAN, shipped_names
from core.imaging.grid import InputSpec, standard_grid
from dashboard.figures import upright
from deploy import Predictor
from tests.dicom_files import write_series
from tests.phantoms import phantom, save_volume
from tests.real_data import ROOT


@pytest.fixture
def app():
    app = AppTest.from_file(ROOT / "dashboard/app.py", default_timeout=60).run()
    assert not app.exception
    return app


def upload(app, files):
    app.file_uploader[0].set_value(
        [(name, content, "application/octet-stream") for name, content in files.items()]
    ).run()
    assert not app.exception


def shown(app):
    return {metric.label: metric.value for metric in app.metric}


def test_it_opens_on_the_sample_with_the_models_metrics(app, sample_answer, predictor):
    assert shown(app)["Probability of any impairment"] == f"{sample_answer.impairment:.0%}"
    assert shown(app)["AUC for any impairment"] == f"{predictor.bundle.metrics['person_auc']:.2f}"
    assert len(app.get("plotly_chart")) == 3


def test_upload_is_answered_once_and_outlives_sliders_and_page_changes(app, tmp_path, answer, monkeypatch):
    path = save_volume(phantom(3, 1.0), tmp_path / "a.nii.gz")
    expected = f"{answer(path).impairment:.0%}"
    assert shown(app)["Probability of any impairment"] != expected
    upload(app, {"**bold** <b>.nii.gz": path.read_bytes()})
    assert app.text[0].value == "**bold** <b>.nii.gz"
    monkeypatch.delattr(Predictor, "predict_many")
    app.slider[0].set_value(3).run()
    assert not app.switch_page("app_pages/metrics.py").run().exception
    assert shown(app.switch_page("app_pages/scan.py").run())["Probability of any impairment"] == expected


@pytest.mark.parametrize("name", shipped_names())
def test_every_shipped_model_shows_on_both_pages(name, app):
    assert not app.sidebar.selectbox[0].set_value(name).run().exception
    expected = Predictor(name).predict(SAMPLE_SCAN)
    assert shown(app)["Most probable stage"] == ("Inconclusive" if expected.inconclusive else expected.stage)
    assert not app.switch_page("app_pages/metrics.py").run().exception


def test_loose_dicom_files_are_one_scan(app, tmp_path):
    upload(app, {path.name: path.read_bytes() for path in write_series(phantom(3), tmp_path)})
    assert app.text[0].value == "90 files"
    assert "Most probable stage" in shown(app)


def test_refusal_shows_the_reason_and_no_stage_and_stays_in_its_session(app):
    upload(app, {"../../scan.nii": b"not a scan"})
    assert "not a NIfTI" in app.error[0].value
    assert not app.metric
    assert not AppTest.from_file(ROOT / "dashboard/app.py", default_timeout=60).run().error


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_slices_show_the_forehead_up_and_the_right_side_on_the_left(order, signs):
    affine = standard_grid("axial").affine[:, [*order, 2, 3]] * [*signs, 1, 1]
    rows, columns = np.indices((5, 5))
    x, y = (affine[axis, 0] * columns + affine[axis, 1] * rows for axis in (0, 1))
    image, sides = upright(x + y, InputSpec.from_affine("axial", (5, 5, 2), affine))
    assert (image.argmax(), sides) == (0, "RL")
