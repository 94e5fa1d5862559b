"""The settings that a config leaves to the trainer, worked out from the examples."""

from collections.abc import Iterator
from typing import Any

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.model import ibug
from tracker.model.features import STRIP_FEATURES, hog_size
from tracker.model.schedule import Schedule
from tracker.model.scheme import Contour, Group, Scheme
from tracker.training.config.schema import Config, ContourConfig, StageConfig
from tracker.training.layout import spread
from tracker.training.learners.scheme import infer_scheme
from tracker.training.learners.shape import procrustes_mean

MIN_EXAMPLES, MAX_EXAMPLES = 3, 500_000
_USUAL_BYTES, _MAX_BYTES = 4e9, 8e9
"""The features that one stage learns from are held in memory."""


def check_count(count: int) -> None:
    if not MIN_EXAMPLES <= count <= MAX_EXAMPLES:
        raise TrackerError(f"there are {count} examples: training takes {MIN_EXAMPLES} to {MAX_EXAMPLES:,}")


def _named_points(config: Config) -> Iterator[tuple[str, int]]:
    yield from (("contours", point) for contour in config.contours or () for point in contour.points)
    yield from (("mirror", point) for pair in config.mirror or () for point in pair)
    yield from (("groups", point) for points in config.groups.values() for point in points)
    yield from (("anchors", point) for point in config.anchors or ())
    for deformation in config.deformations:
        moved = [point for move in deformation.moves for point in move.points + move.towards + move.away_from]
        yield from (("deformations", point) for point in moved + deformation.gap)


def choose_scheme(config: Config, shapes: Array, contours: tuple[Contour, ...]) -> Scheme:
    """What the config says, then what the annotation files say, then what the shapes suggest."""
    count = shapes.shape[1]
    for key, point in _named_points(config):
        if point >= count:
            raise TrackerError(f"{key} names point {point}, but the examples have points 0 to {count - 1}")
    if config.contours is not None:
        contours = tuple(Contour(tuple(contour.points), contour.closed) for contour in config.contours)
    inferred = infer_scheme(shapes, contours) if None in (config.contours, config.mirror) else Scheme(count)
    mirror = list(range(count) if config.mirror else inferred.mirror if config.mirror is None else ())
    for a, b in config.mirror or ():
        mirror[a], mirror[b] = b, a
    groups = {group.name: group for group in ibug.infer_groups(procrustes_mean(shapes))}
    groups |= {name: Group(name, tuple(points)) for name, points in config.groups.items()}
    contours = inferred.contours if config.contours is None else contours
    return Scheme(count, contours, tuple(mirror), tuple(groups.values()))


def _stages(count: int) -> list[StageConfig]:
    hidden = 64 if count < 300 else 128
    sizes: list[Any] = [("aam", 48), ("aam", 48), ("aam", 64), ("aam", 96), ("asm", 144)]
    return [StageConfig(kind=kind, size=size, hidden=hidden) for kind, size in sizes]


def _sample_bytes(stages: list[StageConfig], points: int) -> int:
    sizes = [hog_size(stage.size, stage.size) for stage in stages if stage.kind == "aam"]
    return max([STRIP_FEATURES * points, *sizes])


def usual_samples(count: int) -> float:
    """Each example is worth fewer fits as they grow, but more of them always get more in all."""
    return max(min(6000 * count**0.5, 42_400 * count**0.25), 30_000)


def _filled(config: Config, chosen: dict[str, Any]) -> Config:
    return config.model_copy(
        update={key: value for key, value in chosen.items() if getattr(config, key) is None}
    )


def completed_for_tuning(config: Config, count: int) -> Config:
    return _filled(
        config, {"samples": int(min(max(100 * count, 10_000), usual_samples(count))), "augmentation": 0.5}
    )


def completed(config: Config, shapes: Array, scheme: Scheme) -> Config:
    """`config`, with every open choice made."""
    count, cascade = len(shapes), config.search == "cascade"
    # The papers' searches need learnt stages only to place a detection.
    stages = config.stages or _stages(count)[: None if cascade else Schedule.coarse]
    each = _sample_bytes(stages, scheme.count)
    if (config.samples or 0) * each > _MAX_BYTES:
        raise TrackerError(
            f"samples cannot be {config.samples} with these stages: at most {_MAX_BYTES // each:.0f}"
        )
    for key in "track_from", "settled_from":
        if (first := getattr(config, key)) >= len(stages):
            raise TrackerError(f"{key} cannot be {first}: the stages are 0 to {len(stages) - 1}")
    chosen: dict[str, Any] = {
        "contours": [ContourConfig(points=list(c.points), closed=c.closed) for c in scheme.contours],
        "mirror": [(a, b) for a, b in enumerate(scheme.mirror) if a < b],
        # Close points make thin triangles, which fold as soon as the fit is a little off.
        "anchors": spread(procrustes_mean(shapes), 0.3, 32).tolist(),
        "stages": stages,
        "samples": int(min(usual_samples(count), _USUAL_BYTES / each)) if cascade else 10_000,
        "dropout": 0.1 if count >= 300 else 0.25,
        "augmentation": 1.0 if count >= 300 else 0.6,
    }
    return _filled(config, chosen)


def summary(config: Config, scheme: Scheme) -> str:
    stages = ", ".join(f"{stage.kind.upper()} {stage.size}" for stage in config.stages or ())
    symmetry = f"{len(config.mirror or ())} mirror pairs" if scheme.mirror else "no symmetry"
    negatives = (
        "the backgrounds, " * bool(config.backgrounds) + "the examples' surroundings and random shapes"
    )
    return (
        f"Points: {scheme.count}, in {len(scheme.contours)} contours, with {symmetry}\n"
        f"Stages: {stages} pixels, on a mesh of {len(config.anchors or ())} points; search: {config.search}\n"
        f"Each learns from {config.samples:,} fits, at augmentation {config.augmentation:g} "
        f"and dropout {config.dropout:g}\n"
        f"Negatives: {negatives}"
    )
