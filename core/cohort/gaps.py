"""Rejoin the pieces of one person's stack across runs of missing slices.

Four levels apart, two slices of one person are little more alike than strangers'. But few pieces end where others
begin, so weak evidence is often enough. Each join is weighed against its rivals, and made only if it is the likely one.
"""

import numpy as np

from core.cohort.levels import Stacks, appearance

LONGEST_GAP = 12
RIVALS = 8
LEAST_PROBABILITY = 0.6
EXAMPLE_STACKS = 100


def bridge_gaps(stacks: Stacks, prints: np.ndarray, thumbnails: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    chains, levels = stacks.chains, stacks.levels
    tops, bottoms = np.array([chain[-1] for chain in chains]), np.array([chain[0] for chain in chains])
    if len(chains) < 2 or levels[tops].min() >= levels[bottoms].max():
        return chains
    examples = sorted(chains, key=len, reverse=True)[:EXAMPLE_STACKS]
    evidence = _Evidence(stacks, prints, thumbnails, examples)
    present = min(0.9, sum(map(len, chains)) / sum(np.ptp(levels[chain]) + 1 for chain in chains))
    absent = max(1 - present, 0.3)

    starts = evidence.features(bottoms)
    candidates = []
    for lower, top in enumerate(tops):
        gaps = levels[bottoms] - levels[top]
        uppers = np.flatnonzero((gaps > 0) & (gaps <= LONGEST_GAP) & (labels[bottoms] == labels[top]))
        if len(uppers):
            odds = evidence.odds(evidence.features(tops[[lower]])[:, 0], starts[:, uppers], gaps[uppers])
            # Nearer neighbours would have been linked already.
            odds *= absent ** np.maximum(gaps[uppers] - 3, 0)
            candidates += [(lower, uppers[rival], odds[rival]) for rival in np.argsort(-odds)[:RIVALS]]
    if not candidates:
        return chains
    lowers, uppers, odds = map(np.array, zip(*candidates, strict=True))

    # A piece that stops short of the last level probably goes on; how probably, the rest of the set tells.
    whole = np.mean([np.ptp(levels[chain]) > 0.7 * len(stacks.typical) for chain in examples])
    floor = 0.02 if whole > 0.3 else 3.0
    stops = floor + 10 * absent ** (len(stacks.typical) - 1 - levels[tops])
    begins = floor + 10 * absent ** levels[bottoms]
    odds = odds / np.sqrt(stops[lowers] * begins[uppers])
    forward, backward = np.ones(len(odds)), np.ones(len(odds))
    for _ in range(50):  # Belief propagation for a one-to-one matching.
        weights = odds * backward
        forward = odds / (1 + np.maximum(np.bincount(lowers, weights)[lowers] - weights, 0))
        backward = 1 / (1 + np.maximum(np.bincount(uppers, forward)[uppers] - forward, 0))
    weights = odds * backward
    likely = weights / (1 + np.bincount(lowers, weights)[lowers]) > LEAST_PROBABILITY
    following = {lower: upper for upper, lower in dict(zip(uppers[likely], lowers[likely], strict=True)).items()}

    joined = []
    for first in sorted(set(range(len(chains))) - set(following.values())):
        pieces = [first]
        while pieces[-1] in following:
            pieces.append(following[pieces[-1]])
        joined.append(np.concatenate([chains[piece] for piece in pieces]))
    return joined


class _Evidence:
    """How alike two slices are, in gyri and in gross shape, and what that is worth at each gap, learnt from the set."""

    def __init__(self, stacks: Stacks, prints: np.ndarray, thumbnails: np.ndarray, examples: list[np.ndarray]) -> None:
        self.stacks, self.prints, self.thumbnails = stacks, prints, thumbnails
        known = np.concatenate(examples)
        near = np.abs(stacks.levels[known] - np.arange(len(stacks.typical))[:, None]) <= 1
        self.usual_prints = near @ prints[known].astype(np.float32) / (near.sum(axis=1, keepdims=True) + 10)
        features, owners = self.features(known), np.repeat(np.arange(len(examples)), list(map(len, examples)))
        same, strangers = [], []
        for owner in range(len(examples)):
            own, others = np.flatnonzero(owners == owner), np.flatnonzero(abs(owners - owner) <= 1)
            scores = (features[:, own] @ features[:, others].swapaxes(1, 2)).reshape(2, -1)
            gaps = (stacks.levels[known[others]] - stacks.levels[known[own], None]).ravel()
            kin = np.tile(owners[others] == owner, len(own))
            same.append(np.vstack([gaps, scores])[:, kin])
            strangers.append(scores[:, ~kin & (gaps > 0) & (gaps <= LONGEST_GAP)])
        pairs = np.hstack(same)
        self.stranger = _gaussian(np.hstack(strangers))
        # Pieces lie apart because they are less alike than usual, so wider gaps' scores count as well.
        self.kin = [_gaussian(pairs[1:, (pairs[0] >= gap) & (pairs[0] <= gap + 2)]) for gap in range(LONGEST_GAP + 1)]

    def features(self, indices: np.ndarray) -> np.ndarray:
        """(2, slices, length): unit vectors for what sets each slice apart from its level."""
        levels = self.stacks.levels[indices]
        gyri = self.prints[indices] - self.usual_prints[levels]
        shape = (appearance(self.thumbnails[indices]) - self.stacks.typical[levels]).clip(-0.25, 0.25)
        shape = (
            shape.reshape(len(indices), -1, 2, self.thumbnails.shape[2] // 2, 2).sum(axis=(2, 4)).reshape(gyri.shape)
        )
        both = np.array([gyri, shape], np.float32)
        return both / (np.linalg.norm(both, axis=2, keepdims=True) + 1e-9)

    def odds(self, end: np.ndarray, starts: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        scores = np.einsum("kl,knl->nk", end, starts)
        logs = [
            _log_density(s, *self.kin[gap]) - _log_density(s, *self.stranger)
            for s, gap in zip(scores, gaps, strict=True)
        ]
        return np.exp(np.clip(logs, -20, 20))


def _gaussian(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and precision of pairs of scores, or a stranger's usual ones if there are too few."""
    if scores.shape[1] < 10:
        return np.zeros(2), np.diag([0.06**-2, 0.12**-2])
    return scores.mean(axis=1), np.linalg.inv(np.cov(scores) + 2e-4 * np.eye(2))


def _log_density(score: np.ndarray, mean: np.ndarray, precision: np.ndarray) -> float:
    return float(np.log(np.linalg.det(precision)) - (score - mean) @ precision @ (score - mean)) / 2
