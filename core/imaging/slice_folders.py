"""Decide whether the pictures in a folder are one person's stack or a batch of different people."""

from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components

from core.errors import InputError
from core.imaging.fingerprint import LENGTH, SAME_PERSON, chain_order, fingerprint, thumbnail
from core.imaging.formats.picture_file import read_picture_file

MOST_SLICES = 512
LEAST_SHARE = 0.7


def one_persons_slices(paths: list[Path]) -> list[Path]:
    """The pictures that form one person's stack, in order, if they are most of the folder; otherwise none."""
    if not 2 <= len(paths) <= MOST_SLICES:
        return []
    prints = np.array([_fingerprint_of(path) for path in paths])
    similarity = prints @ prints.T
    _, groups = connected_components(similarity > SAME_PERSON)
    chains = [np.flatnonzero(groups == group) for group in np.argsort(-np.bincount(groups), kind="stable")]
    chains = [chain[chain_order(similarity[np.ix_(chain, chain)])] for chain in chains]
    stack, others = chains[0], chains[1:]
    while joins := [
        (index, joined) for index, chain in enumerate(others) if (joined := _join(stack, chain, similarity)).size
    ]:
        index, stack = joins[0]
        del others[index]
    # Copies of one picture are a batch. The noisy pictures at the ends of a whole head's export belong to it.
    if len(stack) < 2 or similarity[np.ix_(stack, stack)].min() > 0.98:
        return []
    if len(stack) >= 64 and all(len(chain) < 16 for chain in others):
        return paths
    return [paths[index] for index in stack] if len(stack) >= LEAST_SHARE * len(paths) else []


def _join(first: np.ndarray, second: np.ndarray, similarity: np.ndarray) -> np.ndarray:
    """Two runs as one, if only missing slices part them: they are alike at their ends, and less so further in."""
    across = similarity[np.ix_(first, second)]
    row, column = np.unravel_index(across.argmax(), across.shape)
    ends = row in (0, len(first) - 1) and column in (0, len(second) - 1)
    fades = len(second) >= 3 and np.median(across.max(axis=0)) < 0.5 * across.max()
    if len(first) < 3 or not ends or across.max() < (0.2 if fades else 0.36):
        return first[:0]
    return np.concatenate([first if row else first[::-1], second[::-1] if column else second])


def _fingerprint_of(path: Path) -> np.ndarray:
    try:
        return fingerprint(thumbnail(read_picture_file(path).slices[0].data))
    except InputError:
        return np.zeros(LENGTH, np.float32)
