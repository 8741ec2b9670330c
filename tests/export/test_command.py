import json
import shutil
from importlib.util import find_spec

import onnx
import pytest

from core.bundle.shipped import open_model, shipped_names
from core.errors import BrainStageError
from export.tensorrt_engine import build_engine
from export.tensorrt_library import find_library
from tests.commands import run, without

needs_rtx = pytest.mark.skipif(not find_spec("tensorrt_rtx"), reason="TensorRT-RTX has no build for this platform")


def test_onnx_is_checked_and_has_an_opset_that_jetsons_parse(tmp_path):
    result = run("export", "--target", "onnx", "--out", tmp_path, before=without("torch"))
    (path,) = tmp_path.iterdir()
    onnx.checker.check_model(model := onnx.load(path), full_check=True)
    assert ([opset.version for opset in model.opset_import], model.ir_version) == ([17], 8)
    assert "of PyTorch's" in result.stdout


def test_network_that_differs_from_pytorch_is_not_exported(tmp_path):
    card_path = shutil.copytree(open_model().folder, tmp_path / "model") / "card.json"
    card = json.loads(card_path.read_text())
    card["probe_logits"][3][1] += 0.01
    card_path.write_text(json.dumps(card))
    result = run("export", "--target", "onnx", "--model", card_path.parent, "--out", tmp_path / "out")
    assert (result.returncode, (tmp_path / "out").exists()) == (1, False)
    assert "differs from PyTorch" in result.stderr


@needs_rtx
def test_engine_is_built_with_no_other_argument(tmp_path):
    result = run("export", "--target", "tensorrt", cwd=tmp_path, before=without("tensorrt", "torch"))
    (engine,) = tmp_path.glob("exported/*.engine")
    assert engine.stat().st_size > open_model().network_path.stat().st_size
    assert "built with TensorRT-RTX" in result.stdout
    assert "not on a Jetson" in result.stdout


@needs_rtx
@pytest.mark.parametrize("name", shipped_names())
def test_every_shipped_model_builds(name):
    bundle = open_model(name)
    assert len(build_engine(find_library(), bundle.network_path, bundle.card.input)) > 10_000


def test_without_tensorrt_the_onnx_file_stays_and_the_command_is_named(tmp_path):
    result = run("export", "--target", "tensorrt", "--out", tmp_path, before=without("tensorrt", "tensorrt_rtx"))
    assert (result.returncode, [path.suffix for path in tmp_path.iterdir()]) == (1, [".onnx"])
    assert 'pip install ".[tensorrt-rtx]"' in result.stderr


@needs_rtx
def test_failed_build_gives_the_librarys_reason(tmp_path):
    model = onnx.load(open_model().network_path)
    model.graph.node[-1].op_type = "NoSuchOperator"
    onnx.save(model, tmp_path / "bad.onnx")
    with pytest.raises(BrainStageError, match="NoSuchOperator"):
        build_engine(find_library(), tmp_path / "bad.onnx", open_model().card.input)
