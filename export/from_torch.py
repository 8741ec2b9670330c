"""Write a PyTorch network as the ONNX graph that bundles hold."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from core.bundle.folder import INPUT_NAME, OUTPUT_NAME
from core.imaging.intensity import WHITE_BYTE
from export.parity import check_parity

OPSET = 17  # The newest that every TensorRT on a Jetson parses.


class FromBytes(nn.Module):
    """Bytes are a quarter as much to copy to a GPU as floats."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.network(images.float() * (1 / WHITE_BYTE))


def write_onnx(network: nn.Module, batch: np.ndarray, path: Path) -> np.ndarray:
    """Export a network on the CPU, and check the file against it on `batch`. Returns PyTorch's logits."""
    module, images, stream = FromBytes(network).eval(), torch.from_numpy(batch), io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter cannot write opset 17.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            module,
            (images[:2],),
            stream,  # type: ignore[arg-type]
            input_names=[INPUT_NAME],
            output_names=[OUTPUT_NAME],
            dynamic_axes={INPUT_NAME: {0: "batch"}, OUTPUT_NAME: {0: "batch"}},
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(stream.getvalue())
    _store_halves(model.graph)
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)
    with torch.no_grad():
        logits = module(images).numpy()
    check_parity(path, batch, logits)
    return logits


def _store_halves(graph: onnx.GraphProto) -> None:
    """Store in half precision each large weight that loses nothing by it. Runtimes widen them once, as they load."""
    for weight in graph.initializer:
        values = numpy_helper.to_array(weight)
        if values.dtype == np.float32 and values.size >= 256 and np.array_equal(values, values.astype(np.float16)):
            graph.node.insert(0, helper.make_node("Cast", [f"{weight.name}.half"], [weight.name], to=TensorProto.FLOAT))
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{weight.name}.half"))
