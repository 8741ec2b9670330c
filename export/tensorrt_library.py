"""Find the TensorRT library to build with."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from core.errors import BrainStageError

INSTALL = (
    'In the BrainStage folder, run pip install ".[tensorrt]" on a machine with an NVIDIA GPU, or '
    'pip install ".[tensorrt-rtx]", which builds without one. On a Jetson, use the TensorRT that JetPack installs.'
)


@dataclass(frozen=True)
class Library:
    """`module` is `tensorrt` or `tensorrt_rtx`; the calls that we use are the same in both."""

    module: Any
    rtx: bool

    def __str__(self) -> str:
        return f"{'TensorRT-RTX' if self.rtx else 'TensorRT'} {self.module.__version__}"

    @property
    def runs_on(self) -> str:
        if self.rtx:
            return f"RTX GPUs (Ampere or later) under {self}; not on a Jetson, and not under standard TensorRT"
        return f"this machine's GPU model under {self}; build it again for any other GPU or version"


def find_library() -> Library:
    """Standard TensorRT where installed, otherwise TensorRT-RTX. A broken install is reported, not passed over."""
    for name in ("tensorrt", "tensorrt_rtx"):
        if find_spec(name):
            try:
                return Library(import_module(name), rtx=name == "tensorrt_rtx")
            except (ImportError, OSError) as error:
                raise BrainStageError(f"{name} is installed, but does not load: {error}. {INSTALL}") from error
    raise BrainStageError(f"Neither TensorRT nor TensorRT-RTX is installed. {INSTALL}")
