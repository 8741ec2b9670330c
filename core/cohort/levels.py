"""Number the levels of stacks that share a grid, when slices may be missing from any of them."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.optimize import linear_sum_assignment

SEED_STACKS = 24


@dataclass(frozen=True)
class Stacks:
    """
    Attributes:
        chains: indices of pictures, by ascending level.
        levels: the level of every picture.
        typical: the mean flattened thumbnail of each level.
        common_grid: whether the stacks really lie on one grid. If not, levels mean nothing.
    """

    chains: list[np.ndarray]
    levels: np.ndarray
    typical: np.ndarray
    common_grid: bool

    @classmethod
    def from_chains(cls, chains: list[np.ndarray], prints: np.ndarray, thumbnails: np.ndarray) -> "Stacks":
        """`chains` are in slice order, but each may run either way. Level 0 is the end with more brain."""
        lengths = np.array(list(map(len, chains)))
        # A few overlong stacks, such as two scans of one person, must not set the number of levels.
        usual = np.percentile(np.repeat(lengths, lengths), 90, method="lower")
        seeds = sorted((chain for chain in chains if 2 <= len(chain) <= max(2, 1.4 * usual)), key=len, reverse=True)[
            :SEED_STACKS
        ]
        typical = _typical_levels(
            [appearance(thumbnails[chain]) for chain in seeds], [prints[chain] for chain in seeds]
        )
        if (typical[-1] > 0.5).sum() > (typical[0] > 0.5).sum():
            typical = typical[::-1]

        levels, overlaps = np.zeros(len(thumbnails), int), []
        for chain in chains:
            own = appearance(thumbnails[chain])
            levels[chain] = _levels(own, typical)
            inside, expected = own > 0.5, typical[levels[chain]] > 0.5
            overlaps.append((inside & expected).sum() / max((inside | expected).sum(), 1))
        ordered = [chain if levels[chain[0]] <= levels[chain[-1]] else chain[::-1] for chain in chains]
        return cls(ordered, levels, typical, bool(np.median(overlaps) > 0.95))


def appearance(thumbnails: np.ndarray) -> np.ndarray:
    """Flattened byte thumbnails with 1 added inside the outline, which says most about the level."""
    flat = thumbnails.reshape(len(thumbnails), -1).astype(np.float32)
    return (flat > 16) + flat / (4 * np.maximum(np.percentile(flat[:, ::7], 90, axis=1, keepdims=True), 1)).astype(
        np.float32
    )


def _typical_levels(seeds: list[np.ndarray], prints: list[np.ndarray]) -> np.ndarray:
    """The mean appearance of each level, from the longest stacks."""
    typical = seeds[0]
    if np.mean([len(own) == len(typical) for own in seeds]) <= 0.5 or len(seeds) < 3:
        # Even the longest stack may lack slices. Start from one of the widest, with its gaps filled in.
        places = [_places(own) for own in prints]
        spans = [own[-1] for own in places]
        widest = spans.index(np.percentile(spans, 80, method="higher"))
        typical = make_interp_spline(places[widest], seeds[widest], k=1)(np.arange(spans[widest] + 1)).astype(
            np.float32
        )
    for _ in range(3):
        levels = [_levels(own, typical) for own in seeds]
        members = np.bincount(np.concatenate(levels), minlength=len(typical))
        typical = _averaged(typical, seeds, levels)[members >= 0.3 * np.median(members)]
    return typical


def _places(prints: np.ndarray) -> np.ndarray:
    """Each slice's distance from the first, in slices. Similarity falls off like exp(-distance ** 1.6)."""
    steps = (-np.log(np.sum(prints[1:] * prints[:-1], axis=1, dtype=float).clip(0.05, 0.99))) ** (1 / 1.6)
    return np.cumsum([0, *np.maximum(np.round(steps / np.percentile(steps, 35)), 1).astype(int)])


def _averaged(typical: np.ndarray, seeds: list[np.ndarray], levels: list[np.ndarray]) -> np.ndarray:
    members = (np.concatenate(levels) == np.arange(len(typical))[:, None]).astype(np.float32)
    return (members @ np.concatenate(seeds) + typical * 1e-3) / (members.sum(axis=1, keepdims=True) + 1e-3)


def _costs(own: np.ndarray, typical: np.ndarray) -> np.ndarray:
    return (typical**2).sum(axis=1) - 2 * own @ typical.T


def _levels(own: np.ndarray, typical: np.ndarray) -> np.ndarray:
    costs = _costs(own, typical)
    levels = linear_sum_assignment(costs)[1] if len(own) <= len(typical) else costs.argmin(axis=1)
    ascending = np.dot(levels - levels.mean(), np.arange(len(levels))) >= 0
    return np.sort(levels) if ascending else np.sort(levels)[::-1]
