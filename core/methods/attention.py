"""A CNN with spatial attention, in 2D and 3D (Lakshmanan et al. 2026, doi:10.3389/fradi.2025.1698760).

The paper does not give its padding or its parameter count; the convolutions here keep their size.

Departures: one grey channel replaces three equal ones. The 3D network sees the model's grid at about 2 mm, not a head
resized to 128 cubed, which is out of a CPU's reach. The recipes are ours, and far shorter than the paper's 50 epochs.
"""

from itertools import pairwise

import torch
from torch import nn

from core.imaging.grid import InputSpec
from core.methods.method import Method, Recipe, require_slices

WIDTHS = (32, 64, 124)
SLICE_SIZE = 150
VOXEL_MM = 2.1


class AttentionNet(nn.Module):
    """`shrink` brings the input to the size that the network works at."""

    def __init__(self, shrink: nn.Module, axes: int, class_count: int) -> None:
        super().__init__()
        conv, norm, pool = ((nn.Conv2d, nn.BatchNorm2d, nn.MaxPool2d), (nn.Conv3d, nn.BatchNorm3d, nn.MaxPool3d))[
            axes - 2
        ]
        self.blocks = nn.Sequential(shrink)
        for before, after in pairwise((1, *WIDTHS)):
            self.blocks.extend([conv(before, after, 3, padding=1, bias=False), norm(after), nn.LeakyReLU(inplace=True)])
            # Pooling before the activation gives the same result with less work.
            self.blocks.extend(
                [conv(after, after, 3, padding=1, bias=False), norm(after), pool(2, ceil_mode=True), nn.LeakyReLU()]
            )
        self.attention = nn.Sequential(conv(WIDTHS[-1], 1, 1, bias=False), norm(1), nn.Sigmoid())
        self.head = nn.Sequential(nn.Linear(WIDTHS[-1], 512), nn.ReLU(), nn.Dropout(0.5), nn.Linear(512, class_count))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        features = self.blocks(images)
        return self.head((features * self.attention(features)).mean(dim=tuple(range(2, images.ndim))))


def build_2d(spec: InputSpec, class_count: int) -> nn.Module:
    require_slices("attention-2d", spec)
    return AttentionNet(nn.Upsample((SLICE_SIZE, SLICE_SIZE), mode="bilinear"), 2, class_count)


def build_3d(spec: InputSpec, class_count: int) -> nn.Module:
    factors = tuple(max(1, round(VOXEL_MM / spacing)) for spacing in spec.spacing_mm[::-1])
    return AttentionNet(nn.AvgPool3d(factors), 3, class_count)  # type: ignore[arg-type]


METHODS = [
    Method(
        name="attention-2d",
        build=build_2d,
        recipe=Recipe(epochs=8, batch_size=16, learning_rate=1e-3, weight_decay=0.05, samples_per_person=6, patience=4),
    ),
    Method(
        name="attention-3d",
        build=build_3d,
        recipe=Recipe(epochs=6, batch_size=4, learning_rate=1e-3, weight_decay=0.05, samples_per_person=1, patience=4),
        view="stack",
    ),
]
