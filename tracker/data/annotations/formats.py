"""What sets the formats apart."""

from collections.abc import Callable
from typing import NamedTuple

from tracker.data.annotations import asf, coco, dlib, ljson, pts
from tracker.data.annotations.entry import Entry
from tracker.model.scheme import Scheme


class Codec(NamedTuple):
    """A `sidecar` belongs to the photo of the same name. `relative` points are fractions of the photo's
    sides. `stored` points belong to the picture as it is stored, before its EXIF rotation."""

    parse: Callable[[bytes], list[Entry]]
    dump: Callable[[list[Entry], Scheme], str]
    sidecar: bool = False
    relative: bool = False
    stored: bool = False


CODECS = {
    "pts": Codec(pts.parse, pts.dump, sidecar=True),
    "asf": Codec(asf.parse, asf.dump, sidecar=True, relative=True),
    "ljson": Codec(ljson.parse, ljson.dump, sidecar=True),
    "dlib": Codec(dlib.parse, dlib.dump, stored=True),
    "coco": Codec(coco.parse, coco.dump),
}
