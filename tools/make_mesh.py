"""Make the bundled 3D head from ICT-FaceKit alone.

python -m tools.make_mesh ICT_FOLDER trained_models/face68.mesh
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from tools.geometry import Y_UP_TO_CAMERA, Array
from tools.heads.template import Template
from tools.mesh import features, skin
from tools.mesh.landmarks import frontal, landmarks
from tracker.files import check_writable
from tracker.model.face_mesh import Bust, FaceMesh
from tracker.model.file import write_part
from tracker.model.provenance import Provenance, Source

IDENTITY_MODES = 30
TO_HEAD_AXES = 10 * Y_UP_TO_CAMERA
PROVENANCE = Provenance("MIT", (Source("ICT-FaceKit", "USC Institute for Creative Technologies", "MIT"),))


def face_uv(path: Path) -> Array:
    """Each vertex's texture coordinates in the face's own chart, where a seam gives it two."""
    with np.load(path) as file:
        triangles = file["triangles"]
        inside = triangles.max(1) < skin.REGION_STARTS[0]
        uv = np.zeros((skin.REGION_STARTS[0], 2), np.float32)
        uv[triangles[inside]] = file["uv"][file["uv_triangles"][inside]]
    return uv


def make_mesh(path: Path) -> FaceMesh:
    head = Template(path)
    identity, shapes = head.identity * TO_HEAD_AXES, head.shapes * TO_HEAD_AXES
    centre = frontal(head.markup, head.neutral * TO_HEAD_AXES, shapes)[0].mean(0)

    def placed(vertices: Array) -> Array:
        return (vertices * TO_HEAD_AXES - centre).astype(np.float32)

    triangles, regions = skin.decimated(head)
    kept = np.unique(triangles)  # ICT numbers the face first
    face = np.unique(triangles[regions == skin.FACE])
    rest = kept[len(face) :]
    face_triangles = kept.searchsorted(triangles[regions == skin.FACE])

    pieces = [*features.brows(head), *features.mouth(head), *features.eyeballs()]
    starts = np.cumsum([len(kept), *(len(piece.vertices) for piece in pieces)])
    renumbered = [piece.triangles + start for piece, start in zip(pieces, starts[:-1], strict=True)]
    moves = np.concatenate([head.shapes[:, rest], *(piece.shapes for piece in pieces)], axis=1)
    bust = Bust(
        placed(np.vstack([head.neutral[rest], *(piece.vertices for piece in pieces)])),
        (moves * TO_HEAD_AXES).astype(np.float16),
        np.vstack([kept.searchsorted(triangles), *renumbered]).astype(np.uint16),
        np.vstack([skin.colours(head)[kept], *(piece.colours for piece in pieces)]).round().astype(np.uint8),
        np.arange(starts[-3], starts[-1], dtype=np.int32).reshape(2, -1),
        placed(features.EYE_CENTRES),
    )
    blends = head.markup.vertices[:, :2]
    return FaceMesh(
        placed(head.neutral[face]),
        identity[:IDENTITY_MODES, face].astype(np.float16),
        shapes[:, face].astype(np.float16),
        np.vstack([face_triangles, skin.caps(head.neutral[face], face_triangles)]).astype(np.int32),
        face_uv(path)[face],
        face.searchsorted(np.where(head.markup.weights[:, :2] > 0, blends, blends[:, :1])).astype(np.int32),
        landmarks(head.markup, placed(head.neutral), identity, shapes),
        bust,
        PROVENANCE,
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("ict", type=Path, help="the folder that tools.pack_ict wrote")
    parser.add_argument("output", type=Path)
    parser.add_argument("--force", action="store_true", help="replace the output")
    args = parser.parse_args()
    check_writable(args.output, force=args.force)
    mesh = make_mesh(args.ict / "ict_facekit.npz")
    write_part(mesh, args.output, force=args.force)
    print(
        f"{len(mesh.neutral)} vertices and {len(mesh.triangles)} triangles; {len(mesh.bust.colours)} in all"
    )


if __name__ == "__main__":
    main()
