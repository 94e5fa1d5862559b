"""A model as a JSON header and named arrays, and back.

Field names and TAGS are the file's schema. Renaming one, or adding a field, needs a new format version and
a migration.
"""

import dataclasses
import types
import typing
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.model.classic import PixelStage, ProfileStage
from tracker.model.features import Patch, Strips
from tracker.model.stage import CascadeStage

TAGS: dict[Any, str] = {
    CascadeStage: "cascade",
    PixelStage: "pixels",
    ProfileStage: "profiles",
    Patch: "hog",
    Strips: "strips",
}
"""The `kind` of each part that has alternatives."""

_hints = cache(typing.get_type_hints)


def encode(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """The JSON of `value`. Its arrays go into `arrays`, under their path from `name`."""
    if dataclasses.is_dataclass(value):
        keys = [field.name for field in dataclasses.fields(value)]
        tag = {"kind": TAGS[type(value)]} if type(value) in TAGS else {}
        return tag | {key: encode(getattr(value, key), f"{name}.{key}", arrays) for key in keys}
    if isinstance(value, np.ndarray):
        arrays[name] = np.asarray(value, order="C")
        return {"array": name}
    if isinstance(value, tuple):
        return [encode(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def decode(value: Any, kind: Any, arrays: Mapping[str, Array]) -> Any:
    """Build `kind`. Only the annotations decide what is built, and no default stands in for a field."""
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if kind == Array:
        array = arrays[value["array"]]
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise TrackerError(f"{value['array']} holds something other than finite numbers")
        return np.asarray(array, order="C")
    if origin in (types.UnionType, typing.Union):
        if types.NoneType in members:
            return None if value is None else decode(value, members[0], arrays)
        return decode(value, {TAGS[member]: member for member in members}[value["kind"]], arrays)
    if origin is tuple:
        return tuple(decode(item, members[0], arrays) for item in value)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(**{key: decode(value[key], hint, arrays) for key, hint in _hints(kind).items()})
    if kind is float and type(value) in (int, float) and np.isfinite(value):
        return float(value)
    if origin is typing.Literal and value not in members:
        raise TrackerError(f"it asks for {value!r:.40} where this release has only {list(members)}")
    if origin is typing.Literal or (type(value) is kind and kind is not float):
        return value
    raise TrackerError(f"its header has {value!r:.40} where another type belongs")
