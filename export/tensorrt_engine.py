"""Build a TensorRT engine from a bundle's ONNX file."""

from pathlib import Path
from typing import Any

from core.bundle.folder import INPUT_NAME
from core.errors import BrainStageError
from core.imaging.grid import InputSpec
from export.tensorrt_library import Library

WORKSPACE_BYTES = 2**30  # A Jetson shares its memory with the system.


def build_engine(library: Library, network_path: Path, spec: InputSpec) -> bytes:
    """An FP32 engine for any batch from one slice to a whole scan."""
    trt, messages = library.module, list[str]()

    # TensorRT reports failure by returning None or False, and gives the reason only to its logger.
    class Logger(trt.ILogger):  # type: ignore[name-defined]
        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(trt.ILogger.Severity.ERROR):
                messages.append(message)

    def failure(what: str) -> BrainStageError:
        return BrainStageError(" ".join([f"{library} {what}.", *messages[-3:]]))

    if not hasattr(trt.NetworkDefinitionCreationFlag, "STRONGLY_TYPED"):
        raise failure("is too old: version 10.3 (JetPack 6.1) or later is needed")
    logger = Logger()
    try:
        builder = trt.Builder(logger)
    except TypeError as error:
        raise failure("cannot start: it needs an NVIDIA GPU, and a driver for its CUDA version") from error
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(network_path.read_bytes()):
        messages += [str(parser.get_error(index)) for index in range(parser.num_errors)]
        raise failure("cannot read the network")

    config = builder.create_builder_config()
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
    if hasattr(trt.BuilderFlag, "TF32"):
        config.clear_flag(trt.BuilderFlag.TF32)  # It is on by default, and is not FP32.
    whole_scan = 1 if spec.stacked else spec.shape[2]
    profile = builder.create_optimization_profile()
    profile.set_shape(INPUT_NAME, *((batch, 1, *spec.sample_shape) for batch in (1, whole_scan, whole_scan)))
    config.add_optimization_profile(profile)
    if (engine := builder.build_serialized_network(network, config)) is None:
        raise failure("could not build the engine")
    return bytes(engine)
