"""From the logits of a scan's slices to one set of probabilities."""

from dataclasses import dataclass

import numpy as np

SLICES_FOR_A_WHOLE_SCAN = 8


@dataclass(frozen=True)
class Scaling:
    """`softmax(gain * logits + offsets)`."""

    gain: float
    offsets: tuple[float, ...]

    def apply(self, logits: np.ndarray) -> np.ndarray:
        return self.gain * logits + self.offsets


@dataclass(frozen=True)
class Calibration:
    """One slice is weaker evidence than a whole scan, so each has its own scaling. A few slices get a blend."""

    single_slice: Scaling
    whole_scan: Scaling

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """Pool logits shaped (slices, classes)."""
        mean = logits.mean(axis=0, dtype=float)
        whole = min(1, (len(logits) - 1) / (SLICES_FOR_A_WHOLE_SCAN - 1))
        scaled = whole * self.whole_scan.apply(mean) + (1 - whole) * self.single_slice.apply(mean)
        odds = np.exp(scaled - scaled.max())
        return odds / odds.sum()
