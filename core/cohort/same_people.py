"""Find aligned scans that show one person under two IDs, so that a split cannot leak through them."""

from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from core.cohort.cache import CachedScan
from core.cohort.people import link
from core.imaging.fingerprint import fingerprint, thumbnail

# Above the threshold for pictures, since a false link here would merge people whose IDs say that they differ.
SAME_BRAIN = 0.6


def person_numbers(scans: list[CachedScan]) -> np.ndarray:
    """A number for each scan's person: equal where the IDs are equal, or where the brains are."""
    by_id = defaultdict(list)
    for index, scan in enumerate(scans):
        by_id[scan.visit.person].append(index)
    middle = np.median(np.concatenate([scan.levels for scan in scans]))
    prints = np.array(
        [fingerprint(thumbnail(scan.slices()[np.abs(scan.levels - middle).argmin()].T)) for scan in scans]
    )
    groups = [*map(np.array, by_id.values()), *link(prints, SAME_BRAIN)]
    firsts, members = np.repeat([group[0] for group in groups], list(map(len, groups))), np.concatenate(groups)
    edges = sparse.coo_array((np.ones(len(members), bool), (firsts, members)), (len(scans), len(scans)))
    return connected_components(edges, directed=False)[1]
