"""`tracker evaluate`: score a model or cross-validate a config, and draw the result."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tracker.data.examples import load_examples
from tracker.errors import TrackerError
from tracker.evaluate.score import Trial, score, summarise
from tracker.files import atomic, check_writable
from tracker.limits import usable_cores
from tracker.model.file import load_model
from tracker.model.scheme import Scheme
from tracker.training.config.load import load_config

MAX_JOBS = 4
"""Unless told otherwise: each process holds a whole training run in memory."""


def _is_model(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".model" or file.read(4) == b"PK\3\4"


def _score_model(
    path: Path | None, data: Path | None, protocol: Mapping[str, Any], warper: str
) -> tuple[list[Trial], Scheme]:
    if protocol.keys() - {"start"}:
        raise TrackerError("a model is already trained: folds and splits need a config")
    if data is None:
        raise TrackerError("a model needs examples to be scored on: pass --data FOLDER")
    model, (examples, _) = load_model(path), load_examples([data])
    progress = tqdm(examples, "Fitting", unit="example", leave=False, disable=None)
    return score(model, progress, protocol.get("start", "detector"), warper), model.scheme


def _score_config(
    path: Path, data: Path | None, protocol: Mapping[str, Any], warper: str, jobs: int | None
) -> tuple[list[Trial], Scheme]:
    from tracker.evaluate.crossval import cross_validate, plan  # scoring a model needs no trainer

    config = load_config(path, data)
    config = config.model_copy(update={"evaluate": config.evaluate.model_copy(update=protocol)})
    if "test_share" in protocol and not config.evaluate.splits:
        raise TrackerError("--test-share is for random splits: add --splits N")
    folds, scheme = plan(config, warper)
    return cross_validate(folds, jobs or min(usable_cores(), MAX_JOBS)), scheme


def evaluate(
    subject: Path | None,
    data: Path | None,
    protocol: Mapping[str, Any],
    *,
    warper: str = "software",
    jobs: int | None = None,
    curve: Path | None = None,
    worst: Path | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """The figures for a config, a model, or with None the bundled one. `protocol` overrides the config's
    `evaluate` keys. `curve` and `worst` name pictures to draw."""
    if curve or worst:
        from tracker.evaluate.report import drawing, plots

        if curve and worst and curve.resolve() == worst.resolve():
            raise TrackerError(f"{curve} is named for both pictures: give each its own file")
        for path in filter(None, (curve, worst)):
            drawing.check_format(path)
            check_writable(path, force=force)
    if subject is None or _is_model(subject):
        trials, scheme = _score_model(subject, data, protocol, warper)
    else:
        trials, scheme = _score_config(subject, data, protocol, warper, jobs)
    if curve:
        with atomic(curve, force=force) as partial:
            drawing.save(plots.error_curve(trials), partial)
    if worst:
        with atomic(worst, force=force) as partial:
            drawing.save(plots.worst_fits(trials, scheme), partial)
    return summarise(trials)
