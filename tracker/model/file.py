"""The model file: a zip of .npy arrays and a JSON header that arranges them."""

import dataclasses
import json
import types
import typing
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.output import atomic
from tracker.model.model import Model

FORMAT, VERSION = "tracker-model", 1
MAX_BYTES = 512 * 2**20


def bundled_model() -> Path:
    """A wheel carries `trained_models` inside the package, and a checkout beside it."""
    package = Path(__file__).resolve().parents[1]
    home = package if (package / "trained_models").is_dir() else package.parent
    return home / "trained_models" / "face68.model"


def _encode(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return {"type": type(value).__name__} | {
            n: _encode(getattr(value, n), f"{name}.{n}", arrays) for n in names
        }
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, tuple):
        return [_encode(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, kind: Any, arrays: Mapping[str, Array]) -> Any:
    """Build `kind`. Only the annotations decide what is built: the file cannot name a class of its own."""
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if kind == Array:
        array = arrays[value["array"]]
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise TrackerError(f"{value['array']} holds something other than finite numbers")
        return np.asarray(array, order="C")
    if origin in (types.UnionType, typing.Union):
        name = value.get("type", "ndarray") if isinstance(value, dict) else type(value).__name__
        names = [getattr(typing.get_origin(member) or member, "__name__", "") for member in members]
        return _decode(value, members[names.index("tuple" if name == "list" else name)], arrays)
    if origin is tuple:
        kinds = members[:1] * len(value) if members[-1] is ... else members
        return tuple(_decode(item, member, arrays) for item, member in zip(value, kinds, strict=True))
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        return kind(
            **{key: _decode(item, hints[key], arrays) for key, item in value.items() if key != "type"}
        )
    if kind is float and type(value) in (int, float) and np.isfinite(value):
        return float(value)
    if value in members if origin is typing.Literal else type(value) is kind and kind is not float:
        return value
    raise TrackerError(f"its header has {value!r:.40} where another type belongs")


def save_model(model: Model, path: str | Path, *, force: bool = False) -> None:
    """Write the whole model or nothing."""
    arrays: dict[str, Any] = {}
    header = {"format": FORMAT, "version": VERSION, "model": _encode(model, "model", arrays)}
    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
        raise TrackerError(
            f"the model is over the limit of {MAX_BYTES >> 20} MB: use fewer or smaller stages"
        )
    with atomic(Path(path), force=force) as partial, partial.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def load_model(path: str | Path | None = None) -> Model:
    """Read and check a model file, by default the bundled one."""
    path = bundled_model() if path is None else Path(path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise TrackerError(f"cannot read the model {path}: {error.strerror}") from None
    try:
        with file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            assert arrays.zip is not None
            if sum(member.file_size for member in arrays.zip.infolist()) > MAX_BYTES:
                raise TrackerError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB")
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise TrackerError("its header names another format")
            if header["version"] <= VERSION:
                return _decode(header["model"], Model, arrays)
    except TrackerError as error:
        raise TrackerError(f"{path} is a damaged model: {error}. Copy or train it again") from None
    except _DAMAGE:
        raise TrackerError(f"{path} is damaged, or is not a model: copy or train it again") from None
    raise TrackerError(
        f"{path} has model format {header['version']}, which is newer than this release: upgrade tracker"
    )


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    MemoryError,
    RuntimeError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
)
