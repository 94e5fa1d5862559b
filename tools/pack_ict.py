"""Pack ICT-FaceKit's meshes and Live Link Face takes into the two files that render_heads reads."""

import argparse
from pathlib import Path

import numpy as np

from tools import table
from tools.geometry import Array

NEUTRAL = "generic_neutral_mesh"


def records(obj: Path, kind: str) -> list[list[str]]:
    return [line.split()[1:] for line in obj.read_text().splitlines() if line.startswith(f"{kind} ")]


def pack_model(folder: Path) -> table.Table:
    """Every mesh but the neutral one is a whole head, and becomes offsets from it."""
    path = folder / f"{NEUTRAL}.obj"
    neutral = np.array(records(path, "v"), np.float32)
    fans = [(face[0], *face[at : at + 2]) for face in records(path, "f") for at in range(1, len(face) - 1)]
    corners = np.array([[corner.split("/")[:2] for corner in fan] for fan in fans], np.int32) - 1
    meshes = sorted(obj.stem for obj in folder.glob("*.obj") if obj != path)
    identities = [name for name in meshes if name.startswith("identity")]
    expressions = [name for name in meshes if name not in identities]

    def offsets(names: list[str]) -> Array:
        heads = [np.array(records(folder / f"{name}.obj", "v"), np.float32) for name in names]
        return (np.array(heads) - neutral).astype(np.float16)

    return {
        "neutral": neutral,
        "identity": offsets(identities),
        "expression": offsets(expressions),
        "names": np.array(expressions),
        "triangles": corners[..., 0],
        "uv": np.array(records(path, "vt"), np.float32),
        "uv_triangles": corners[..., 1],
    }


def pack_motion(folder: Path) -> table.Table:
    """A take's first two columns are its timecode and the count of the 61 that follow."""
    return {
        path.stem: np.loadtxt(path, np.float16, delimiter=",", skiprows=1, usecols=range(2, 63))
        for path in sorted(folder.glob("*.csv"))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="ICT-FaceKit's FaceXModel folder")
    parser.add_argument("takes", type=Path, help="a folder of Live Link Face's CSV files")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    table.write(arguments.output / "ict_facekit.npz", pack_model(arguments.model))
    table.write(arguments.output / "arkit_motion.npz", pack_motion(arguments.takes))


if __name__ == "__main__":
    main()
