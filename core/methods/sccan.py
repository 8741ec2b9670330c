"""SCCAN: a stacked CNN with channel attention (Hassan et al. 2025, doi:10.1038/s41598-025-85703-x).

The paper leaves the layer sizes to its figures and code. As that code describes it, the network has 1,248,471
parameters for colour input and four classes; the paper says 1,241,140.

Departures: one grey channel replaces three equal ones. Rows and columns that cannot reach the output are cropped first,
which changes no result. The recipe is ours, made for people it has not seen: AdamW and augmentation in place of SGD and
SMOTE-Tomek, whose blends of the two moderate people would only teach the network who they are.
"""

from itertools import pairwise

import torch
from torch import nn

from core.errors import UsageError
from core.imaging.grid import InputSpec
from core.methods.method import Method, Recipe, require_slices

WIDTHS = (16, 32, 64, 128, 256)
SHRINK = 2 ** len(WIDTHS)
MARGIN = 4 * (SHRINK - 1)  # Pixels that the five unpadded convolutions consume.


class ChannelAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Linear(channels, channels // 5), nn.ReLU(), nn.Linear(channels // 5, channels), nn.Sigmoid()
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features * self.gate(features.mean(dim=(2, 3)))[:, :, None, None]


class Sccan(nn.Module):
    def __init__(self, shape: tuple[int, ...], class_count: int, channels: int = 1) -> None:
        super().__init__()
        if min(shape) < MARGIN + SHRINK:
            raise UsageError(
                f"sccan needs 2D slices of at least {MARGIN + SHRINK} pixels a side. Choose another --plane."
            )
        rows, columns = ((size - MARGIN) // SHRINK for size in shape)
        self.rows, self.columns = rows * SHRINK + MARGIN, columns * SHRINK + MARGIN
        self.blocks = nn.Sequential()
        for before, after in pairwise((channels, *WIDTHS)):
            convolution = nn.Conv2d(before, after, 5)
            nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
            self.blocks.extend([convolution, nn.ReLU(inplace=True), nn.AvgPool2d(2)])
        self.attention = ChannelAttention(WIDTHS[-1])
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.Dropout(0.3),
            nn.Linear(WIDTHS[-1] * rows * columns, 256),
            nn.ReLU(),
            nn.Linear(256, class_count),
        )

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.head(self.attention(self.blocks(images[:, :, : self.rows, : self.columns])))


def build(spec: InputSpec, class_count: int) -> nn.Module:
    require_slices("sccan", spec)
    return Sccan(spec.sample_shape, class_count)


METHODS = [
    Method(
        name="sccan",
        build=build,
        recipe=Recipe(
            epochs=16, batch_size=32, learning_rate=5e-4, weight_decay=0.05, samples_per_person=12, patience=5
        ),
    )
]
