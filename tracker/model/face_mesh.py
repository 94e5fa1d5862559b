"""The 3D head behind every model with iBUG's 68 points.

Lengths are in mm, in the head's axes: x to the subject's left, y down and z backwards, from the centre of the
68 points. Triangles run anticlockwise as seen from outside.
"""

from dataclasses import dataclass
from functools import cache

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.model.file import bundled_model, read_part
from tracker.model.provenance import Provenance

POINTS, JAW, SHAPES = 68, 17, 52
MAX_YAW, MAX_PITCH = 90.0, 60.0
"""The views in `Landmarks.jaw` are evenly spaced up to these angles, either way."""


def _check(name: str, array: Array, *shape: int | None, below: int | None = None) -> None:
    """None stands for any size. With `below`, the array holds indices."""
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        raise TrackerError(f"the mesh's {name} cannot have the shape {array.shape}")
    if below is not None and not (array.dtype.kind in "iu" and ((array >= 0) & (array < below)).all()):
        raise TrackerError(f"the mesh's {name} must be indices below {below}")


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The 68 points in 3D: `mean` + b @ `modes` + blendshapes @ `shapes`, where each b has unit variance.

    The jaw's points lie on the outline, so they slide over the cheeks as the head turns. `jaw` is
    (yaws, pitches, 17, 3): how far from `mean` they are in each view. `noise` is each point's deviation.
    """

    mean: Array
    modes: Array
    shapes: Array
    jaw: Array
    noise: Array

    def __post_init__(self) -> None:
        _check("mean landmarks", self.mean, POINTS, 3)
        _check("landmark modes", self.modes, None, POINTS, 3)
        _check("landmark shapes", self.shapes, SHAPES, POINTS, 3)
        _check("jaw", self.jaw, None, None, JAW, 3)
        _check("noise", self.noise, POINTS)
        if min(self.jaw.shape[:2]) < 2 or not (self.noise > 0).all():
            raise TrackerError("the mesh's landmarks need two views each way, and positive noise")


@dataclass(frozen=True, eq=False)
class Bust:
    """The whole head, for drawing. Its first vertices are the face's, and the rest are these.

    They are the skull, neck, brows, teeth, tongue and eyeballs. `triangles` and the RGB `colours` cover all
    vertices. `eyes` is (2, E): each eyeball's vertices, the right first, which turn about `eye_centres`.
    """

    neutral: Array
    shapes: Array
    triangles: Array
    colours: Array
    eyes: Array
    eye_centres: Array

    def __post_init__(self) -> None:
        _check("bust", self.neutral, None, 3)
        _check("bust's shapes", self.shapes, SHAPES, len(self.neutral), 3)
        _check("colours", self.colours, None, 3)
        _check("bust's triangles", self.triangles, None, 3, below=len(self.colours))
        _check("eyes", self.eyes, 2, None, below=len(self.colours))
        _check("eye centres", self.eye_centres, 2, 3)


@dataclass(frozen=True, eq=False)
class FaceMesh:
    """A face is `neutral` + a @ `identity` + blendshapes @ `shapes`, where each a has unit variance.

    `uv` is each vertex's texture coordinates, with v upwards. Points 17 to 67 each lie midway between the
    two vertices in their row of `anchors`.
    """

    neutral: Array
    identity: Array
    shapes: Array
    triangles: Array
    uv: Array
    anchors: Array
    landmarks: Landmarks
    bust: Bust
    provenance: Provenance

    def __post_init__(self) -> None:
        _check("vertices", self.neutral, None, 3)
        count = len(self.neutral)
        _check("identity modes", self.identity, None, count, 3)
        _check("shapes", self.shapes, SHAPES, count, 3)
        _check("triangles", self.triangles, None, 3, below=count)
        _check("texture coordinates", self.uv, count, 2)
        _check("anchors", self.anchors, POINTS - JAW, 2, below=count)
        _check("colours", self.bust.colours, count + len(self.bust.neutral), 3)


@cache
def bundled_mesh() -> FaceMesh:
    mesh = read_part(bundled_model().with_suffix(".mesh"), FaceMesh)
    for shared in mesh.triangles, mesh.uv:  # users are handed these
        shared.flags.writeable = False
    return mesh
