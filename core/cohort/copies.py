"""Notice when the groups found in a set of pictures are still pieces of the same people.

Flipped or zoomed copies, and slices that lie far apart, escape the recovery of people. A split of such groups leaks.
"""

import numpy as np
from scipy import ndimage

from core.imaging.fingerprint import SAME_PERSON, THUMBNAIL, fingerprint, foreground

SAMPLE = 500
MOST_COPIES = 0.05
MOST_EXCESS_AGREEMENT = 0.35
ADVICE = "Supply the original, unaugmented scans, or a table with a file column and a person column (--labels)."


def why_people_are_unknown(groups: np.ndarray, prints: np.ndarray, thumbnails: np.ndarray, labels: np.ndarray) -> str:
    """Empty if each group does seem to be another person."""
    chosen = np.random.default_rng(0).permutation(len(groups))[:SAMPLE]
    if len(set(groups[chosen])) < 2:
        return ""
    strangers = groups[chosen, None] != groups[chosen]
    upright = [_standard_pose(thumbnails[index] / np.float32(255)) for index in chosen]
    flips = (np.s_[:, :], np.s_[::-1, :], np.s_[:, ::-1], np.s_[::-1, ::-1])
    flipped = np.array([[fingerprint(picture[flip]) for picture in upright] for flip in flips])
    copies = np.mean(((flipped[0] @ flipped.swapaxes(1, 2)).max(axis=0) * strangers).max(axis=1) > SAME_PERSON + 0.04)
    if copies > MOST_COPIES:
        return (
            f"The people cannot be recovered: {copies:.0%} of the pictures tried are flipped, zoomed or shifted copies "
            f"of slices from another group, as in an augmented set. {ADVICE}"
        )

    # Strangers' gyri say next to nothing about the stage. If they predict it, they are not strangers.
    chosen = np.array([np.flatnonzero(groups == group)[0] for group in np.unique(groups[chosen])])
    pool = np.random.default_rng(0).permutation(len(groups))[: 16 * SAMPLE]
    centre = prints[pool].mean(axis=0, dtype=np.float32)
    scores = (prints[chosen] - centre) @ (prints[pool] - centre).T
    nearest = pool[np.where(groups[chosen, None] != groups[pool], scores, -1).argmax(axis=1)]
    chance = np.mean(labels[chosen, None] == labels[pool])
    agreement = np.mean(labels[nearest] == labels[chosen])
    if len(chosen) >= 60 and agreement - chance > MOST_EXCESS_AGREEMENT * (1 - chance) + 1 / np.sqrt(len(chosen)):
        return (
            f"The people cannot be recovered: the closest match in another group has the same label {agreement:.0%} "
            f"of the time ({chance:.0%} by chance), so the groups are pieces of the same people. {ADVICE}"
        )
    return ""


def _standard_pose(picture: np.ndarray) -> np.ndarray:
    """The picture with its outline centred and stretched to a fixed size."""
    inside = np.array(np.nonzero(foreground(picture)))
    if inside.shape[1] < 100:
        return picture
    scale = inside.std(axis=1) * 5 / THUMBNAIL
    offset = inside.mean(axis=1) - scale * (np.array(THUMBNAIL) - 1) / 2
    return ndimage.affine_transform(picture, np.diag(scale), offset, order=1, cval=picture[0, 0])
