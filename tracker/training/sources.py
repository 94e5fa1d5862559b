"""From a config's files to the course that the stages learn from."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.random import Generator

from tracker.arrays import Array
from tracker.data.crops import Photo, cropped
from tracker.data.examples import Example, load_examples
from tracker.errors import TrackerError
from tracker.geometry import unpose
from tracker.io.images import list_images, read_image
from tracker.model.scheme import Scheme
from tracker.training.augment.backgrounds import as_background, dead_leaves, without_objects
from tracker.training.augment.deform import Deformer
from tracker.training.config.schema import Config
from tracker.training.parallel import in_chunks
from tracker.training.sampler import TrainingSet, make_pictures

_DEFORMED = 0.3
"""The share of the pictures that are of deformed examples."""
_MAX_DEFORMED, _MAX_BACKGROUNDS, _SURROUNDINGS, _MAX_PICTURES = 8000, 2000, 120, 100_000


def load_extras(config: Config, shapes: Array, mean: Array) -> list[list[Example]]:
    """The examples to use from each of the config's `extra` sources."""

    def oddness(points: Array) -> Array:
        return np.linalg.norm(unpose(points, mean) - mean, axis=-1).mean(-1)

    extras = []
    for extra in config.extra:
        examples, _ = load_examples(extra.data, skip_bad=config.skip_bad)
        if (count := len(examples[0].points)) != len(mean):
            raise TrackerError(f"{extra.data[0]} has {count} points to an example, but data has {len(mean)}")
        minimum = np.quantile(oddness(shapes), 0.99) if extra.extremes else -1
        extras.append([example for example in examples if oddness(example.points) > minimum])
    return extras


def _read(examples: Sequence[Example], rng: Generator) -> tuple[list[Photo], list[Array]]:
    """The examples' crops, and the surroundings in some of their photos. Each photo is decoded once."""
    groups = [list(group) for _, group in groupby(examples, lambda example: example.image)]
    every = len(groups) // _SURROUNDINGS + 1

    def work(rows: range, rng: Generator) -> tuple[list[Photo], list[Array]]:
        photos, surroundings = [], []
        for row in rows:
            image, shapes = groups[row][0].read(), [example.points for example in groups[row]]
            photos += [cropped(Photo(image, points)) for points in shapes]
            if row % every == 0:
                # Upside down, in case the photo shows other objects that have no labels.
                surroundings.append(without_objects(image, shapes, rng)[::-1].copy())
        return photos, surroundings

    parts = in_chunks(work, len(groups), "Reading", rng, chunk=20)
    return [photo for part in parts for photo in part[0]], [image for part in parts for image in part[1]]


def _backgrounds(config: Config, rng: Generator) -> list[Array]:
    paths = [path for folder in config.backgrounds for path in list_images(folder)]
    if config.backgrounds and not paths:
        raise TrackerError(f"backgrounds names {config.backgrounds[0]}, which holds no images")
    images = [as_background(read_image(paths[i])) for i in rng.permutation(len(paths))[:_MAX_BACKGROUNDS]]
    turned = [np.rot90(image, quarter).copy() for image in images for quarter in (0, 0, 1, 2, 3)]
    return turned + [dead_leaves(rng) for _ in range(40)]


def _deformed(config: Config, photos: Sequence[Photo], mean: Array, rng: Generator) -> list[Photo]:
    deform, order = Deformer(config.deformations, photos, mean), rng.permutation(len(photos))

    def work(rows: range, rng: Generator) -> list[Photo]:
        return [deform(photos[order[row % len(photos)]], rng) for row in rows]

    count = min(max(2 * len(photos), 500), _MAX_DEFORMED)
    return [photo for part in in_chunks(work, count, "Deforming", rng, chunk=100) for photo in part]


def make_training_set(
    config: Config,
    examples: Sequence[Example],
    extras: Sequence[Sequence[Example]],
    scheme: Scheme,
    mean: Array,
    rng: Generator,
) -> TrainingSet:
    assert config.samples is not None and config.augmentation is not None
    backgrounds = _backgrounds(config, rng)
    photos, surroundings = _read(examples, rng)
    backgrounds += surroundings * (len(backgrounds) // (4 * len(surroundings)) + 1)

    more = [(_read(some, rng)[0], extra) for some, extra in zip(extras, config.extra, strict=True) if some]
    shares = [(some, extra.share) for some, extra in more]
    if config.deformations:
        usual = photos + [photo for some, extra in more if not extra.extremes for photo in some]
        shares.append((_deformed(config, usual, mean, rng), _DEFORMED))
    shares.append((photos, max(1 - sum(share for _, share in shares), 0.25)))

    total = max(min(config.samples // 4, _MAX_PICTURES), 2 * len(photos))
    pictures = [
        picture
        for some, share in shares
        for picture in make_pictures(some, backgrounds, scheme, config.augmentation, int(total * share), rng)
    ]
    return TrainingSet([pictures[i] for i in rng.permutation(len(pictures))], backgrounds, scheme, mean)
