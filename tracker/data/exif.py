"""Labels on a photo with an EXIF rotation belong either to the upright picture or to the stored one."""

import logging
from collections import Counter

import numpy as np

from tracker.arrays import Array
from tracker.data.annotations.entry import present
from tracker.data.annotations.formats import CODECS
from tracker.data.annotations.read import Label
from tracker.data.checks import lies_outside, unit

log = logging.getLogger(__name__)


def settle_rotations(labels: list[Label], count: int) -> list[Label]:
    """Keep each format's convention, except where the labels show that their tool followed the other.

    A label that shows nothing follows those of its format that do.
    """
    if all(label.otherwise is None for label in labels):
        return labels
    plain = [label.points for label in labels if label.otherwise is None and _is_whole(label.points, count)]
    upright = unit(np.array(plain)).mean(0) if plain else np.zeros(count)
    votes = [_vote(label, upright) for label in labels]
    totals: Counter[str] = Counter()
    for label, vote in zip(labels, votes, strict=True):
        totals[label.format] += vote
    settled = [
        label._replace(points=label.otherwise)
        if label.otherwise is not None and (vote or totals[label.format]) > 0
        else label
        for label, vote in zip(labels, votes, strict=True)
    ]
    if changed := [new.name for new, old in zip(settled, labels, strict=True) if new is not old]:
        log.info("Read %d labels by the other EXIF convention, as they fit it: %s", len(changed), changed[0])
    return settled


def _is_whole(points: Array, count: int) -> bool:
    return len(points) == count and bool(present(points).all()) and bool(np.ptp(points, axis=0).any())


def _vote(label: Label, upright: Array) -> int:
    """1 if only the other reading makes sense, -1 if only the format's own does, and otherwise 0."""
    if label.otherwise is None:
        return 0
    if vote := lies_outside(label.points, label.size) - lies_outside(label.otherwise, label.size):
        return vote
    # dlib and COCO have a convention, so a shape that lies on its side there really does.
    if not CODECS[label.format].sidecar or not _is_whole(label.points, len(upright)):
        return 0
    own, other = (unit(np.array([label.points, label.otherwise])) @ upright.conj()).real
    return int(other > 0.7 and own < 0.4) - int(own > 0.7 and other < 0.4)
