"""Check that an ONNX file computes what PyTorch did."""

from pathlib import Path

import numpy as np

from core.errors import BrainStageError
from deploy.backends.onnx_runtime import OnnxRuntime

MOST_LOGIT_DIFFERENCE = 1e-3


def check_parity(path: Path, batch: np.ndarray, expected: np.ndarray) -> float:
    """The largest difference in any logit. Raises if it is more than rounding explains."""
    difference = float(np.abs(OnnxRuntime(path).logits(batch) - expected).max())
    if not difference <= MOST_LOGIT_DIFFERENCE:
        raise BrainStageError(
            f"The ONNX network differs from PyTorch by {difference:.3g} in a logit, and at most "
            f"{MOST_LOGIT_DIFFERENCE} is allowed. Nothing was exported."
        )
    return difference
