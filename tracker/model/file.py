"""The model file: a zip of .npy arrays and a JSON header that arranges them."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tracker.errors import TrackerError
from tracker.files import atomic
from tracker.model.codec import decode, encode
from tracker.model.migrate import from_format_1
from tracker.model.model import Model

FORMAT, VERSION = "tracker-model", 2
MAX_BYTES = 512 * 2**20

Part = TypeVar("Part")


def bundled_model() -> Path:
    """A wheel carries `trained_models` inside the package, and a checkout beside it."""
    package = Path(__file__).resolve().parents[1]
    home = package if (package / "trained_models").is_dir() else package.parent
    return home / "trained_models" / "face68.model"


def save_model(model: Model, path: str | Path, *, force: bool = False) -> None:
    """Write the whole model or nothing."""
    write_part(model, Path(path), force=force)


def load_model(path: str | Path | None = None) -> Model:
    """Read and check a model file, by default the bundled one."""
    return read_part(bundled_model() if path is None else Path(path), Model)


def write_part(model: object, path: Path, *, force: bool) -> None:
    """Write a model, or one of its parts."""
    arrays: dict[str, Any] = {}
    header = {"format": FORMAT, "version": VERSION, "model": encode(model, "model", arrays)}
    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
        raise TrackerError(
            f"the model is over the limit of {MAX_BYTES >> 20} MB: use fewer or smaller stages"
        )
    with atomic(path, force=force) as partial, partial.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def read_part(path: Path, kind: type[Part]) -> Part:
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
                model, members = header["model"], dict(arrays)
                return decode(
                    from_format_1(model, members) if header["version"] == 1 else model, kind, members
                )
    except TrackerError as error:
        raise TrackerError(f"{path} is a damaged model: {error}. Copy or train it again") from None
    except _DAMAGE:
        raise TrackerError(f"{path} is damaged, or is not a model: copy or train it again") from None
    raise TrackerError(
        f"{path} has model format {header['version']}, which is newer than this release: upgrade this program"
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
