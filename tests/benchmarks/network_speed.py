"""Each shipped network on a whole scan, beside a plain colour export of SCCAN, all in ONNX Runtime."""

import io
import warnings
from timeit import repeat

import numpy as np
import torch

from core.bundle.shipped import SAMPLE_SCAN, shipped_names
from core.imaging.views import network_input
from core.methods.sccan import Sccan
from deploy import Predictor
from deploy.backends.onnx_runtime import onnxruntime


def milliseconds(function, *arguments):
    return 1000 * np.median(repeat(lambda: function(*arguments), number=1, repeat=40))


def plain_sccan(batch):
    network, images = Sccan((208, 176), 4, channels=3).eval(), np.repeat(batch / np.float32(255), 3, axis=1)
    network.rows, network.columns = 208, 176
    with warnings.catch_warnings(category=DeprecationWarning, action="ignore"):
        torch.onnx.export(network, (torch.from_numpy(images),), stream := io.BytesIO(), input_names=["x"], dynamo=False)
    return milliseconds(onnxruntime.InferenceSession(stream.getvalue()).run, None, {"x": images})


if __name__ == "__main__":
    scan = Predictor().predict(SAMPLE_SCAN).prepared
    print(f"{'plain SCCAN':14}{(plain := plain_sccan(scan.slices[:, None])):7.1f} ms")
    for name in shipped_names():
        predictor = Predictor(name)
        own = milliseconds(
            predictor.backend.logits, network_input(scan.slices, scan.levels, predictor.bundle.card.input)
        )
        print(f"{name:14}{own:7.1f} ms{plain / own:7.2f}x")
