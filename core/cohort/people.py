"""Recover who is who, and the order of each person's slices, from pixels alone."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from core.cohort.gaps import bridge_gaps
from core.cohort.levels import Stacks
from core.imaging.fingerprint import SAME_PERSON, chain_order

BLOCK = 2048


def recover_people(prints: np.ndarray, thumbnails: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """Each person's slices as indices, all running the same way through the head."""
    chains = [
        own[chain_order(similarities(prints[own], prints[own]))] if len(own) <= BLOCK else own for own in link(prints)
    ]
    lengths = np.array(list(map(len, chains)))
    if (
        lengths[lengths > 1].sum() < len(prints) / 2
        or not 4 <= np.percentile(np.repeat(lengths, lengths), 90) <= max(lengths) <= BLOCK
    ):
        return chains
    stacks = Stacks.from_chains(chains, prints, thumbnails)
    return bridge_gaps(stacks, prints, thumbnails, labels) if stacks.common_grid else chains


def link(prints: np.ndarray, threshold: float = SAME_PERSON) -> list[np.ndarray]:
    """Groups joined by chains of similar fingerprints. Only one block of the similarity matrix exists at a time."""
    count = len(prints)
    groups = np.arange(count)
    for first in range(0, count, BLOCK):
        for second in range(first, count, BLOCK):
            rows, columns = np.nonzero(
                similarities(prints[first : first + BLOCK], prints[second : second + BLOCK]) > threshold
            )
            edges = sparse.coo_array(
                (np.ones(len(rows), bool), (groups[first + rows], groups[second + columns])), (count, count)
            )
            groups = connected_components(edges, directed=False)[1][groups]
    order = np.argsort(groups, kind="stable")
    return sorted(np.split(order, np.flatnonzero(np.diff(groups[order])) + 1), key=min)


def similarities(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.astype(np.float32) @ second.astype(np.float32).T
