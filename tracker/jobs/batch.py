"""Many videos into a folder of recordings, in a way that a rerun can pick up."""

import hashlib
import json
import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tracker.errors import TrackerError
from tracker.io.folders import report_skipped, survey
from tracker.io.naming import UNFINISHED, absolute, output_stems, relative_names
from tracker.io.settings import VIDEO_FORMATS, WHOLE, CameraSettings, Span, describe_error
from tracker.jobs.ledger import Ledger, fingerprint
from tracker.jobs.record import Tally, record_source
from tracker.jobs.workers import run_on_cluster, run_on_processes
from tracker.limits import usable_cores

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """What the videos of a batch share."""

    keywords: dict[str, Any]
    fps: float | None = None
    span: Span = WHOLE
    threads: int = 0

    def describe(self) -> str:
        """All that changes a result. The model and heads count by their contents, wherever they lie."""
        from tracker.model.face_heads import heads_file
        from tracker.model.file import bundled_model

        files = Path(self.keywords.get("model") or bundled_model()), heads_file()
        model = "".join(map(_digest, files))
        given = {name: value for name, value in self.keywords.items() if value is not None}
        return json.dumps([given | {"model": model, "warper": None}, self.fps, self.span], sort_keys=True)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _unfinished(output: Path) -> Path:
    return output.with_stem(output.stem + UNFINISHED)


@dataclass(frozen=True)
class Job:
    """One source, and the `outputs` to make from it, of which one may be the folder `crops`."""

    source: Path
    outputs: list[Path]
    crops: Path | None
    settings: Settings
    origin: str

    def __call__(self) -> Tally:
        return record_source(
            self.source,
            [_unfinished(output) for output in self.outputs if output != self.crops],
            self.settings.keywords,
            crops=_unfinished(self.crops) if self.crops in self.outputs and self.crops else None,
            camera=CameraSettings(fps=self.settings.fps),
            span=self.settings.span,
            threads=self.settings.threads,
            force=True,
            progress=False,
        )

    def finish(self, ledger: Ledger) -> None:
        """Give the outputs their names. Stopped between any two steps, it leaves none with a false origin."""
        for output in self.outputs:
            if output.is_dir():
                from tracker.io.crops import clear_crops

                clear_crops(output)
                output.rmdir()
            output.unlink(missing_ok=True)
            ledger.add(output, self.origin)
            _unfinished(output).replace(output)


def find_videos(source: Path, results: Sequence[Path]) -> list[Path]:
    """The video `source`, or those in that folder but outside `results`. A folder of frames is one video."""
    if not source.is_dir():
        return [source]
    inner = [folder.resolve() for folder in results if source.resolve() in folder.resolve().parents]

    def wanted(paths: Sequence[Path]) -> list[Path]:
        return [path for path in paths if not any(map(path.resolve().is_relative_to, inner))]

    contents = survey(source)
    videos, skipped = wanted(contents.videos), wanted(contents.others)
    with_videos = {video.parent for video in videos}
    for folder in wanted(list(contents.frames)):
        frames = contents.frames[folder]
        if folder in with_videos or (len(frames) == 1 and (videos or len(contents.frames) > 1)):
            skipped += frames  # covers and thumbnails
        else:
            videos.append(folder)
    report_skipped(source, skipped, "neither videos nor folders of frames")
    if not videos:
        raise TrackerError(f"{source} holds no videos: name a folder of videos, or of frames")
    return videos


def plan(
    sources: Sequence[Path], folder: Path, formats: Sequence[str], crops: Path | None, settings: Settings
) -> list[Job]:
    """A job for each video with all its outputs, the largest first so that none is left to run alone."""
    results = [folder, crops] if crops else [folder]
    for result in results:
        if result.exists() and not result.is_dir():
            raise TrackerError(f"{result} is a file: name a folder")
    videos = list(dict.fromkeys(video for source in sources for video in find_videos(source, results)))
    pictures = [folder] * bool(set(formats) & set(VIDEO_FORMATS)) + results[1:]
    for result in pictures:
        if any(result.resolve() in video.resolve().parents for video in videos):
            raise TrackerError(
                f"overlays or crops would mix with the sources in {result}: name another folder"
            )
    roots = [source.parent if source in videos else source for source in sources]
    names, shared, jobs = relative_names(videos, roots), settings.describe(), []
    for video, name, stem in zip(videos, names, output_stems(names), strict=True):
        outputs = [folder / f"{stem}.{format}" for format in dict.fromkeys(formats)]
        own = crops and crops / f"{name}.crops"
        jobs.append(
            Job(video, [*outputs, own] if own else outputs, own, settings, fingerprint(video) + shared)
        )
    return sorted(jobs, key=lambda job: -job.source.stat().st_size if job.source.is_file() else 0)


def record_batch(
    sources: Sequence[Path],
    folder: Path,
    formats: Sequence[str],
    keywords: dict[str, Any],
    *,
    crops: Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    fps: float | None = None,
    span: Span = WHOLE,
    force: bool = False,
) -> int:
    """Record each video, carrying on past a bad one. Return how many failed."""
    # Absolute paths, because a cluster's workers have other working folders.
    sources, folder = [absolute(source) for source in sources], absolute(folder)
    if keywords.get("model"):
        keywords = keywords | {"model": absolute(Path(keywords["model"]))}
    settings = Settings(keywords, fps, span, max(usable_cores() // jobs, 1) if jobs > 1 else 0)
    ledger, waiting, failures, skipped = Ledger(folder), [], [], 0
    for job in plan(sources, folder, formats, crops and absolute(crops), settings):
        objections = (ledger.objection(output, job.origin) for output in job.outputs)
        if not force and (objection := next(filter(None, objections), None)):
            failures.append(f"{objection}: delete it, name another folder, or pass --force")
        elif missing := [output for output in job.outputs if force or not output.exists()]:
            waiting.append(replace(job, outputs=missing))
        else:
            skipped += 1

    done = frames = 0
    results = run_on_cluster(waiting, scheduler) if scheduler else run_on_processes(waiting, jobs)
    with closing(results), tqdm(total=len(waiting), unit=" videos", leave=False, disable=None) as bar:
        for place, (job, outcome) in enumerate(results, 1):
            if isinstance(outcome, Tally):
                try:
                    job.finish(ledger)
                except OSError as error:
                    outcome = error
            if isinstance(outcome, Exception):
                if place == 1:
                    _check_settings(keywords)
                cause, report = describe_error(outcome), "failed"
                failures.append(cause if str(job.source) in cause else f"{job.source}: {cause}")
            else:
                done, frames = done + 1, frames + outcome.frames
                report = "\n    ".join([f"{outcome.frames} frames", *outcome.people()])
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
