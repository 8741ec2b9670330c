"""Harris + HOG on a whole scan, beside scikit-image. Only ours also makes the orientation-shift comparisons."""

from timeit import repeat

from core.bundle.shipped import SAMPLE_SCAN
from core.imaging.harris_hog import harris_hog
from deploy import Predictor
from tests.harris_peer import peer_descriptors, peer_points, peer_smoothed


def peer(slices):
    return [peer_descriptors(image, peer_points(image)) for image in map(peer_smoothed, slices)]


if __name__ == "__main__":
    slices = Predictor().predict(SAMPLE_SCAN).prepared.slices
    theirs, ours = (1000 * min(repeat(lambda run=run: run(slices), number=1, repeat=7)) for run in (peer, harris_hog))
    print(f"scikit-image {theirs:.0f} ms; BrainStage {ours:.1f} ms; {theirs / ours:.1f}x")
