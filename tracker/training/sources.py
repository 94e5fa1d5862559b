"""From a config's files to the training set that the stages learn from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from tracker.arrays import Array, Points
from tracker.data.crops import Photo
from tracker.data.example import Example, by_photo
from tracker.data.examples import load_examples
from tracker.data.splits import split, with_people
from tracker.errors import TrackerError
from tracker.geometry import point_to_point, unpose
from tracker.io.images import list_images, read_image
from tracker.model.features import Roi
from tracker.model.schedule import Schedule
from tracker.model.scheme import Scheme
from tracker.training.augment.backgrounds import as_background, dead_leaves, without_objects
from tracker.training.augment.deform import Deformer
from tracker.training.config.schema import Config
from tracker.training.parallel import in_chunks
from tracker.training.sampler import MAX_KEPT, Source, TrainingSet
from tracker.training.workspace import Workspace

_MAX_DEFORMED, _MAX_BACKGROUNDS, _SURROUNDINGS = 8000, 2000, 400
_MIN_SHARE = 0.25
"""The least weight that `data` keeps, however much the other sources ask for."""


def load_extras(config: Config, shapes: Array, mean: Points, held: Sequence[str]) -> list[list[Example]]:
    """The examples to use from each of the config's `extra` sources, without the people `held` out."""

    def oddness(points: Points) -> Array:
        return point_to_point(unpose(points, mean), mean)

    extras = []
    for extra in config.extra:
        examples = with_people(load_examples(extra.data, skip_bad=config.skip_bad)[0], config.person)
        if (count := len(examples[0].points)) != len(mean):
            raise TrackerError(f"{extra.data[0]} has {count} points to an example, but data has {len(mean)}")
        if extra.extremes:
            odd = oddness(np.array([each.points for each in examples])) > np.quantile(oddness(shapes), 0.99)
            examples = [examples[index] for index in np.flatnonzero(odd)]
        extras.append(split(examples, held)[0])
    return extras


def _backgrounds(config: Config, examples: Sequence[Example], rng: Generator) -> list[Array]:
    """The config's photos in every orientation, random shapes, and the examples' surroundings."""
    paths = [
        path
        for folder in config.backgrounds
        for path in ([folder] if folder.is_file() else list_images(folder))
    ]
    if config.backgrounds and not paths:
        raise TrackerError(f"backgrounds names {config.backgrounds[0]}, which holds no images")
    images = [as_background(read_image(paths[i])) for i in rng.permutation(len(paths))[:_MAX_BACKGROUNDS]]
    backgrounds = [
        each for image in images for each in (image, image, *(np.rot90(image, k).copy() for k in (1, 2, 3)))
    ]
    backgrounds += [dead_leaves(rng) for _ in range(40)]

    photos = by_photo(examples)
    photos = photos[:: len(photos) // min(len(backgrounds) // 4 + 120, _SURROUNDINGS) + 1]

    def work(rows: range, rng: Generator) -> list[Array]:
        # Upside down, in case a photo shows other objects that have no labels.
        return [
            without_objects(photos[row][0].read(), [each.points for each in photos[row]], rng)[::-1].copy()
            for row in rows
        ]

    surroundings = [
        image for part in in_chunks(work, len(photos), "Reading", rng, chunk=20) for image in part
    ]
    return backgrounds + surroundings * (len(backgrounds) // (4 * len(surroundings)) + 1)


def _deformed(config: Config, source: Source, mean: Points, rng: Generator) -> Source:
    deform = Deformer(config.deformations, source.photos, source.shapes, mean)
    order = rng.permutation(len(source.photos))

    def work(rows: range, rng: Generator) -> list[Photo]:
        return [deform(source.photos[order[row % len(order)]], rng) for row in rows]

    count = min(max(2 * len(order), 500), _MAX_DEFORMED)
    photos = [photo for part in in_chunks(work, count, "Deforming", rng, chunk=100) for photo in part]
    return Source(photos, np.array([photo.points for photo in photos]), config.deformed, source.augmentation)


def make_training_set(
    config: Config,
    examples: Sequence[Example],
    extras: Sequence[Sequence[Example]],
    geometry: tuple[Scheme, Points, Schedule, Roi],
    workspace: Workspace,
) -> TrainingSet:
    assert config.samples is not None
    rng = workspace.rng("sources")
    main = _source(config, examples, 1, workspace)
    others = [
        _source(config, some, extra.share, workspace)
        for some, extra in zip(extras, config.extra, strict=True)
        if some
    ]
    if config.deformations:
        others.append(_deformed(config, main, geometry[1], rng))
    sources = [main._replace(weight=max(1 - sum(source.weight for source in others), _MIN_SHARE)), *others]
    # Long enough for two pictures of every example.
    total = sum(source.weight for source in sources)
    period = int(max(config.samples / 4, *(2 * len(each.photos) * total / each.weight for each in sources)))
    backgrounds = _backgrounds(config, examples, rng)
    return TrainingSet(sources, backgrounds, *geometry, config.seed, period if period <= MAX_KEPT else None)


def _source(config: Config, examples: Sequence[Example], weight: float, workspace: Workspace) -> Source:
    assert config.augmentation is not None
    photos = by_photo(examples)
    order = np.random.default_rng(0).permutation(len(photos))
    crops = workspace.crops([example for index in order for example in photos[index]])
    return Source(crops, crops.points, weight, config.augmentation)


def make_validation_set(
    config: Config, held: Sequence[Example], training: TrainingSet, workspace: Workspace
) -> TrainingSet | None:
    """The held-out examples, augmented alike. The same pictures serve every stage."""
    return replace(training, sources=[_source(config, held, 1, workspace)], period=1000) if held else None
