"""What each output of a batch was made from, so that a rerun skips only its own results."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from tracker.io.images import list_images

LEDGER = ".tracker-batch"
_SAMPLES, _SAMPLE_BYTES = 32, 4096


def fingerprint(path: Path) -> str:
    """Of a file's size and samples of its bytes, or a folder's frames. Unlike a date, it survives copying."""
    digest = hashlib.sha256()
    with suppress(OSError):  # the job itself reports a file that cannot be read
        if path.is_dir():
            frames = [frame for frame in list_images(path) if frame.parent == path]
            digest.update(json.dumps([(frame.name, frame.stat().st_size) for frame in frames]).encode())
            digest.update("".join(map(fingerprint, frames[:1] + frames[-1:])).encode())
        elif path.is_file():
            digest.update(str(size := path.stat().st_size).encode())
            with path.open("rb") as file:
                for sample in range(_SAMPLES + 1):
                    file.seek(max(size - _SAMPLE_BYTES, 0) * sample // _SAMPLES)
                    digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:32]


class Ledger:
    """The origin of each finished output of a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._origins = folder, {}
        with suppress(FileNotFoundError), (folder / LEDGER).open(encoding="utf-8") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    name, origin = json.loads(line)
                    self._origins[folder / name] = origin

    def objection(self, output: Path, origin: str) -> str | None:
        """Why an output that exists is not the result that is wanted."""
        if not output.exists() or self._origins.get(output) == origin:
            return None
        if output in self._origins:
            return f"{output} came from another video or other settings, or the video or model has changed"
        return f"{output} already exists, and no batch in this folder made it"

    def add(self, output: Path, origin: str) -> None:
        name = output.relative_to(self._folder) if output.is_relative_to(self._folder) else output
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / LEDGER).open("a", encoding="utf-8") as file:
            print(json.dumps([name.as_posix(), origin]), file=file)
