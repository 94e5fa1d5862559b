"""`tracker.track_video`"""

import logging
import math
from collections.abc import Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from tracker.errors import TrackerError
from tracker.io.recordings import Recording
from tracker.io.recordings.table import Collector, Layout
from tracker.io.settings import CameraSettings, Span
from tracker.jobs.record import record_source
from tracker.model.file import load_model
from tracker.model.model import Model

Name = str | PathLike[str]

log = logging.getLogger(__name__)


def track_video(
    path: Name,
    *,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    output: Name | Sequence[Name] | None = None,
    crops: Name | None = None,
    force: bool = False,
    model: Name | Model | None = None,
    **keywords: Any,
) -> Recording:
    """Track a video or a folder of frames, and return what `read_recording` would give.

    The options are those of `tracker record`. `start` and `end` are in seconds, and `fps` is a folder's
    rate. `output` names files to write as well, and `crops` a folder. The rest go to `Tracker`.
    """
    for name, value in ("start", start), ("end", end), ("fps", fps):
        if not (value is None or (isinstance(value, Real) and value >= 0)):
            raise TrackerError(f"{name} must be a number of 0 or more, not {value!r}")
    outputs = [output] if isinstance(output, str | PathLike) else output or []
    model = model if isinstance(model, Model) else load_model(None if model is None else Path(model))
    collector = Collector(Layout(model.scheme.count))
    tally = record_source(
        Path(path) if isinstance(path, PathLike) else path,
        [Path(name) for name in outputs],
        keywords | {"model": model},
        crops=Path(crops) if crops else None,
        collector=collector,
        camera=CameraSettings(fps=fps),
        span=Span(start or 0.0, math.inf if end is None else end),
        force=force,
        progress=False,
    )
    log.info("%s", tally)
    return Recording(collector.arrays())
