from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from core.errors import UsageError
from core.imaging.grid import PLANES, standard_grid
from core.methods.hog import NearestNeighbour, Svm
from core.methods.lightweight import Lightweight
from core.methods.method import Method
from core.methods.registry import all_methods
from core.methods.sccan import Sccan
from export.from_torch import write_onnx
from export.tensorrt_engine import build_engine
from export.tensorrt_library import find_library


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda: Sccan((208, 176), 4, channels=3), 1_248_471),
        (lambda: Lightweight(4, channels=3), 6_582_098),
        (lambda: Lightweight(2, channels=3), 6_581_645),
    ],
    ids=["sccan", "lightweight", "lightweight binary"],
)
def test_parameter_count_is_the_authors(build, count):
    assert sum(parameter.numel() for parameter in build().parameters()) == count


def test_sccans_crop_changes_nothing():
    network, images = Sccan((208, 176), 4).eval(), torch.rand(2, 1, 208, 176)
    torch.testing.assert_close(network(images), network.head(network.attention(network.blocks(images))))


@pytest.mark.parametrize("name", all_methods())
@pytest.mark.parametrize(("plane", "classes"), list(zip(PLANES, (4, 2, 5, 3), strict=True)))
def test_every_method_exports_for_every_grid_or_says_why_not(name, plane, classes, tmp_path):
    method = all_methods()[name]
    spec = replace(standard_grid(plane), view=method.view)
    batch = np.random.default_rng(0).integers(
        200, size=(1 if spec.stacked else 6, 1, *spec.sample_shape), dtype=np.uint8
    )
    if not isinstance(method, Method):
        network = method.fit(batch / np.float32(200), np.arange(6) % classes, classes)
    elif plane == "volume" and name in ("sccan", "lightweight", "attention-2d"):
        with pytest.raises(UsageError, match="--plane"):
            method.build(spec, classes)
        return
    else:
        network = method.build(spec, classes)
    assert write_onnx(network, batch, tmp_path / "model.onnx").shape == (len(batch), classes)
    if plane == "volume" and find_spec("tensorrt_rtx"):
        assert build_engine(find_library(), tmp_path / "model.onnx", spec)


def test_svm_and_neighbour_modules_match_scikit_learn():
    random = np.random.default_rng(0)
    labels = np.arange(90) % 3
    features, new = (
        random.random((count, 1, 256), np.float32)
        + np.float32(0.03) * np.arange(count, dtype="f4")[:, None, None] % 0.09
        for count in (90, 40)
    )
    svm, neighbour = Svm(features, labels, 3), NearestNeighbour(features, labels, 3)
    known, asked = svm.distances.samples.numpy(), svm.distances.standardised(torch.from_numpy(new)).numpy()
    expected = [SVC(gamma=1 / 256).fit(known, labels == label).decision_function(asked) for label in range(3)]
    np.testing.assert_allclose(svm(torch.from_numpy(new)), np.transpose(expected), atol=1e-5)
    np.testing.assert_array_equal(
        neighbour(torch.from_numpy(new)).argmax(dim=1), KNeighborsClassifier(1).fit(known, labels).predict(asked)
    )
