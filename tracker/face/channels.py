"""The table of what is measured of a face. Every recording format, replay and the panels follow it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tracker.arrays import Array
from tracker.face.blendshapes import ACTION_UNITS, NAMES, ActionUnits, Blendshapes
from tracker.face.camera import recover_camera
from tracker.face.face import Expression, Face, Gaze, Pose, gaze_angles
from tracker.face.rotation import rotation_matrix

POINTS = -1
"""In a shape: the number of landmarks."""


@dataclass(frozen=True)
class Channel:
    name: str
    """The key in `read_recording` and NPZ."""
    path: tuple[str, ...]
    """The attributes that lead to it from a `Face`, which are also its keys in JSON Lines."""
    unit: str
    decimals: int
    """Its precision in CSV. With 0, it is a flag or a count."""
    shape: tuple[int, ...] = ()
    columns: tuple[str, ...] = ()
    """Its CSV columns, by default its name. One with `{}` stands for a column for each landmark."""
    scale: float = 1.0
    """From its own unit to the CSV's."""
    keys: tuple[str, ...] = ()
    """Its values' names, if it is a mapping."""
    label: str = ""
    """Its name in the window's panel, if it is shown there."""

    def sizes(self, count: int) -> tuple[int, ...]:
        return tuple(count if size == POINTS else size for size in self.shape)

    def column_names(self, count: int) -> list[str]:
        if POINTS in self.shape:
            return [column.format(point) for column in self.columns for point in range(count)]
        return list(self.columns or [self.name])

    def of(self, face: Face) -> Any:
        """Its value, or None if it was not measured."""
        value: Any = face
        for attribute in self.path:
            if (value := getattr(value, attribute)) is None:
                break
        return value


def _angle(name: str, column: str) -> Channel:
    return Channel(name, ("pose", name), "degrees", 5, columns=(column,), scale=math.pi / 180, label=name)


def _expression(name: str, label: str) -> Channel:
    return Channel(name, ("expression", name), "0 to 1", 4, label=label)


def _gaze(name: str, attribute: str, unit: str, axes: str) -> Channel:
    return Channel(name, ("gaze", attribute), unit, 5, (len(axes),), tuple(f"{name}_{axis}" for axis in axes))


def _units(name: str, unit: str, decimals: int, suffix: str) -> Channel:
    columns = tuple(f"{each}_{suffix}" for each in ACTION_UNITS)
    return Channel(name, (name,), unit, decimals, (len(columns),), columns, keys=tuple(ACTION_UNITS))


CHANNELS = (
    Channel("position", ("pose", "position"), "mm", 2, (3,), ("pose_Tx", "pose_Ty", "pose_Tz")),
    _angle("pitch", "pose_Rx"),
    _angle("yaw", "pose_Ry"),
    _angle("roll", "pose_Rz"),
    Channel("points", ("points",), "pixels", 3, (POINTS, 2), ("x_{}", "y_{}")),
    Channel("points3d", ("points3d",), "mm", 2, (POINTS, 3), ("X_{}", "Y_{}", "Z_{}")),
    _expression("eye_left", "left eye"),
    _expression("eye_right", "right eye"),
    _expression("mouth_open", "mouth"),
    _expression("smile", "smile"),
    _expression("brow_left", "left brow"),
    _expression("brow_right", "right brow"),
    Channel("blink", ("expression", "blink"), "0 or 1", 0),
    Channel("visibility", ("visibility",), "0 to 1", 2, (POINTS,), ("visibility_{}",)),
    Channel("pupils", ("pupils",), "pixels", 3, (2, 2), ("pupil_0_x", "pupil_1_x", "pupil_0_y", "pupil_1_y")),
    Channel("gaze_yaw", ("gaze", "yaw"), "degrees", 3),
    Channel("gaze_pitch", ("gaze", "pitch"), "degrees", 3),
    _gaze("gaze_0", "direction", "unit vector", "xyz"),
    _gaze("gaze_1", "direction", "unit vector", "xyz"),
    _gaze("gaze_angle", "angles", "radians", "xy"),
    Channel("blendshapes", ("blendshapes",), "0 to 1", 3, (len(NAMES),), NAMES, keys=NAMES),
    _units("action_units", "0 to 5", 2, "r"),
    _units("action_units_present", "0 or 1", 0, "c"),
)
"""In the CSV's order. A new one goes last."""

_COMPOSITES: dict[str, Any] = {
    "pose": lambda position, **angles: Pose(**angles, position=position, rotation=rotation_matrix(**angles)),
    "expression": Expression,
    "gaze": lambda direction, **_: Gaze(*gaze_angles(*direction.tolist())),
}
_MAPPINGS = {"blendshapes": Blendshapes, "action_units": ActionUnits}


def recorded_face(row: Mapping[str, Array]) -> Face:
    """The face in one row of a recording. A field with any part missing is None."""
    fields: dict[str, Any] = {}
    missing = {channel.path[0] for channel in CHANNELS if np.isnan(row[channel.name]).any()}
    for channel in CHANNELS:
        if (field := channel.path[0]) not in missing:
            value: Any = row[channel.name]
            value = value if channel.shape else float(value) if channel.decimals else bool(value)
            fields[field] = fields.get(field, {}) | {channel.path[1]: value} if channel.path[1:] else value
    fields |= {name: build(**fields[name]) for name, build in _COMPOSITES.items() if name in fields}
    fields |= {name: build(fields[name]) for name, build in _MAPPINGS.items() if name in fields}
    fields = {name: fields[name] for name in fields.keys() & Face.__dataclass_fields__} | {
        "points": row["points"]
    }
    if "pose" in fields and "points3d" in fields:
        fields["camera"] = recover_camera(row["points"], fields["points3d"], fields["pose"].position[2])
    return Face(
        id=int(row["face_id"]), confidence=float(row["confidence"]), seconds=float(row["timestamp"]), **fields
    )
