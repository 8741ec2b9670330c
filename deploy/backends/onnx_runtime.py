"""ONNX Runtime on the CPU."""

import os
from pathlib import Path

import numpy as np

from core.bundle.folder import INPUT_NAME, OUTPUT_NAME

# ONNX Runtime starts its telemetry as it is imported, so this must come first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

CHUNK = 4  # Slices at a time. Their feature maps then stay in the processor's cache, and memory stays small.


class OnnxRuntime:
    name = "onnxruntime"

    def __init__(self, path: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise spin, and take a core from the preparation of the next scan.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])

    def logits(self, batch: np.ndarray) -> np.ndarray:
        chunks = (batch[start : start + CHUNK] for start in range(0, len(batch), CHUNK))
        return np.concatenate([self._session.run([OUTPUT_NAME], {INPUT_NAME: chunk})[0] for chunk in chunks])
