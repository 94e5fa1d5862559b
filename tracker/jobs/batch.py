"""Many videos into a folder of recordings, in a way that a rerun can pick up."""

import json
import logging
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tracker.errors import TrackerError
from tracker.io.images import list_files, list_images
from tracker.io.naming import absolute, output_stems, relative_names
from tracker.io.settings import VIDEO_CODECS, CameraSettings, describe_error
from tracker.io.sources.files import VIDEO_SUFFIXES
from tracker.jobs.record import record_source
from tracker.jobs.workers import run_on_cluster, run_on_processes

LEDGER = ".tracker-batch"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """One source, and the outputs to make from it. `size` is the source's, in bytes."""

    source: Path
    size: int
    outputs: list[Path]
    keywords: dict[str, Any]
    fps: float | None

    def __call__(self) -> int:
        """Return the frame count. An output gets its name only once it is whole."""
        unfinished = [path.with_stem(f"{path.stem}.unfinished") for path in self.outputs]
        camera = CameraSettings(fps=self.fps)
        tally = record_source(
            self.source, unfinished, self.keywords, camera=camera, force=True, progress=False
        )
        for path, output in zip(unfinished, self.outputs, strict=True):
            path.replace(output)
        return tally.frames

    @property
    def origin(self) -> str:
        """What tells this job's outputs from those of another video of the same name, or other settings."""
        settings = {
            name: value for name, value in self.keywords.items() if name != "warper" and value is not None
        }
        return json.dumps([self.size, self.fps, settings], default=str, sort_keys=True)


class Ledger:
    """The origin of each finished output in a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._origins = folder, {}
        with suppress(FileNotFoundError), (folder / LEDGER).open(encoding="utf-8") as file:
            for line in file:
                with suppress(ValueError):
                    name, origin = json.loads(line)
                    self._origins[folder / name] = origin

    def contradicted(self, job: Job) -> Path | None:
        """An output of the job that exists, but is known to have another origin."""
        others = (output for output in job.outputs if self._origins.get(output, job.origin) != job.origin)
        return next(filter(Path.exists, others), None)

    def add(self, job: Job) -> None:
        with (self._folder / LEDGER).open("a", encoding="utf-8") as file:
            for output in job.outputs:
                print(json.dumps([output.relative_to(self._folder).as_posix(), job.origin]), file=file)


def find_videos(sources: Sequence[Path], folder: Path) -> list[Path]:
    """The videos named or in the named folders, but for earlier outputs. A folder of frames is one video."""
    videos: list[Path] = []
    for source in sources:
        found = list_files(source, VIDEO_SUFFIXES) if source.is_dir() else [source]
        if source.resolve() in folder.resolve().parents:
            found = [video for video in found if folder.resolve() not in video.resolve().parents]
        if not (found or list_images(source)):
            raise TrackerError(f"{source} holds no videos: name a folder of videos, or of frames")
        videos += found or [source]
    return list(dict.fromkeys(videos))


def plan(
    sources: Sequence[Path], folder: Path, formats: Sequence[str], keywords: dict[str, Any], fps: float | None
) -> list[Job]:
    """A job for each video with all its outputs, the largest first so that none is left to run alone."""
    if folder.exists() and not folder.is_dir():
        raise TrackerError(f"{folder} is a file: name a folder")
    videos = find_videos(sources, folder)
    if set(formats) & set(VIDEO_CODECS) and any(folder.resolve() in v.resolve().parents for v in videos):
        raise TrackerError(f"overlay videos would mix with the sources in {folder}: name another folder")
    roots = [source.parent if source in videos else source for source in sources]
    jobs = []
    for video, stem in zip(videos, output_stems(relative_names(videos, roots)), strict=True):
        outputs = [folder / f"{stem}.{format}" for format in dict.fromkeys(formats)]
        jobs.append(Job(video, video.stat().st_size if video.is_file() else 0, outputs, keywords, fps))
    return sorted(jobs, key=lambda job: -job.size)


def record_batch(
    sources: Sequence[Path],
    folder: Path,
    formats: Sequence[str],
    keywords: dict[str, Any],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    fps: float | None = None,
    force: bool = False,
) -> int:
    """Record each video, carrying on past a bad one. Return how many failed."""
    # Absolute paths, because a cluster's workers have other working folders.
    sources, folder = [absolute(source) for source in sources], absolute(folder)
    if keywords.get("model"):
        keywords = keywords | {"model": absolute(Path(keywords["model"]))}
    ledger, waiting, failures, skipped = Ledger(folder), [], [], 0
    for job in plan(sources, folder, formats, keywords, fps):
        if not force and (clash := ledger.contradicted(job)):
            failures.append(
                f"{clash} came from another video or other settings: name another folder, or pass --force"
            )
        elif missing := [output for output in job.outputs if force or not output.exists()]:
            waiting.append(replace(job, outputs=missing))
        else:
            skipped += 1

    done = frames = 0
    results = run_on_cluster(waiting, scheduler) if scheduler else run_on_processes(waiting, jobs)
    with closing(results), tqdm(total=len(waiting), unit=" videos", leave=False, disable=None) as bar:
        for place, (job, outcome) in enumerate(results, 1):
            if isinstance(outcome, Exception):
                if place == 1:
                    _check_settings(keywords)
                cause, report = describe_error(outcome), "failed"
                failures.append(cause if str(job.source) in cause else f"{job.source}: {cause}")
            else:
                ledger.add(job)
                done, frames, report = done + 1, frames + outcome, f"{outcome} frames"
            bar.update()
            with bar.external_write_mode():
                log.info("[%d/%d] %s: %s", place, len(waiting), job.source.name, report)
    for failure in failures:
        log.error("failed: %s", failure)
    log.info(
        "%d recorded (%d frames), %d skipped as finished, %d failed", done, frames, skipped, len(failures)
    )
    return len(failures)


def _check_settings(keywords: dict[str, Any]) -> None:
    """A bad model or setting would fail every video: say so once. Too slow to do before every batch."""
    from tracker.track.tracker import Tracker

    Tracker(**keywords)
