"""Train the heads that read gaze and blendshapes from a fitted face.

    python -m tools.train_heads configs/face68-heads.yaml MODEL trained_models/face68.heads

It prints each output's quality on drills of people who were held out.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from tools.head_targets import Targets, stacked
from tracker import load_model
from tracker.arrays import Array, ComplexShape
from tracker.data.examples import load_examples
from tracker.data.splits import people_in, split
from tracker.face.blendshapes import NAMES, UPPER_FACE
from tracker.files import check_writable
from tracker.geometry import as_complex, as_points, complex_similarity, radius
from tracker.model.face_heads import SIZES, FaceHeads
from tracker.model.features import Patch, Roi
from tracker.model.file import write_part
from tracker.model.model import Model
from tracker.model.network import Network
from tracker.model.stage import Head, Output, Regressor
from tracker.training.augment.paint import glare
from tracker.training.config.load import load_config
from tracker.training.layout import patch_windows, rigid_patch
from tracker.training.learners.cascade import parameter_basis
from tracker.training.optimiser import (
    Objective,
    OptimiserSettings,
    Samples,
    blank_network,
    optimise,
    run_network,
)
from tracker.training.parallel import in_chunks
from tracker.training.runner import CascadeRunner, empty_codes, inputs_of
from tracker.training.sampler import TrainingSet
from tracker.training.sources import make_training_set, make_validation_set
from tracker.training.workspace import open_workspace

ROI = Roi(radius=36, margin=0.45)
HELD_OUT, FITS, PARAMETERS, SHAPE_GAIN = 200, 2, 96, 3
GLARE = 0.07
"""The share of pictures with more glare, which a screen puts on most spectacles before a webcam."""
SETTINGS = (0.1, 0.04), (0.45, 0.08), (0.6, 0.08)
"""Each head's weight decay and dropout rate. With less decay, they learn the rigs' sculpts by heart."""
MAX_GAIN, _CALIBRATION = 2.0, 30_000
LOSSES = {
    "pupils": (0.02, 2.0),
    "gaze": (0.08, 7.0),
    "upper_shapes": (1.0, 11.0),
    "upper_seen": (0.4, 0.5),
    "lower_shapes": (0.5, 3.0),
    "lip_gap": (0.1, 0.5),
    "lower_seen": (0.4, 1.0),
}
"""For each output: the error up to which its loss is quadratic, and its weight."""
BLINKS = np.flatnonzero(np.char.startswith(np.array(NAMES)[UPPER_FACE], "eyeBlink"))
UNBOUNDED = ("pupils", "gaze")


class Collected(NamedTuple):
    codes: list[Array]
    fits: ComplexShape
    targets: Array
    weights: Array


def blank_heads(training_set: TrainingSet, rng: Generator) -> list[Head]:
    """A head each for the eyes' direction, the upper face and the lower, so that a mask spoils only one."""
    group = training_set.scheme.group
    eyes = [
        rigid_patch(group(name), (0, 0), (32, 24), 0.021, intensity_gain=0.35)
        for name in ("right_eye", "left_eye")
    ]
    brows = [
        rigid_patch(corners, (0, -0.22), (32, 32), 0.028, intensity_gain=0.35)
        for corners in ((36, 39), (42, 45))
    ]
    lips = rigid_patch(group("outer_lips"), (0, 0.03), (48, 40), 0.03, intensity_gain=0.35)
    cheeks = rigid_patch(range(31, 36), (0, 0.35), (48, 40), 0.05, intensity_gain=0.35)
    basis, gains = parameter_basis(training_set, PARAMETERS)
    outputs = [Output(name, size) for name, size in SIZES.items()]

    def head(patches: Sequence[Patch], outputs: Sequence[Output], filters: int = 16) -> Head:
        count = sum(output.size for output in outputs)
        network = blank_network(
            patch_windows(patches), len(basis), count, rng, hidden=160, linear=32, filters=filters
        )
        return Head(Regressor(tuple(patches), basis, SHAPE_GAIN * gains, network), tuple(outputs))

    return [head(eyes, outputs[:2], 32), head(eyes + brows, outputs[2:4]), head([lips, cheeks], outputs[4:])]


def _slack_lids(points: ComplexShape, mean: ComplexShape, rng: Generator) -> ComplexShape:
    """Other conventions never quite shut the lids, so the heads must not take their word for a blink."""
    slack, share = points.copy(), rng.uniform(0, 0.7)
    for eye in slice(36, 42), slice(42, 48):
        scale_rotation, shift = complex_similarity(mean[eye][::3], points[eye][::3])
        slack[eye] += share * (scale_rotation * mean[eye] + shift - points[eye])
    return slack


def collect(
    model: Model,
    training_set: TrainingSet,
    heads: Sequence[Head],
    targets: Targets,
    count: int,
    rng: Generator,
) -> Collected:
    """Each picture is fitted once. Its second sample is bent a little, as a worse fit would be."""
    rows, sizes = count // FITS * FITS, list(SIZES.values())
    codes = [empty_codes(rows, head.regressor, training_set) for head in heads]
    wanted, weights = np.empty((2, rows, sum(sizes)), np.float32)
    collected = Collected(codes, np.empty((rows, model.scheme.count), np.complex64), wanted, weights)
    mean = as_complex(training_set.mean)
    bends = np.linalg.cholesky(np.exp(-8 * abs(mean[:, None] - mean) ** 2) + 0.1 * np.eye(len(mean)))

    def work(numbers: range, rng: Generator) -> None:
        fitter = CascadeRunner(training_set, model.cascade, heads[0].regressor)
        readers = [CascadeRunner(replace(training_set, roi=ROI), [], head.regressor) for head in heads]
        batch = training_set.batch(numbers)
        starts = training_set.displaced(
            training_set.unposed(batch.truths, batch.truths), batch.truths, 0.03, rng
        )
        for number, picture, start in zip(numbers, batch.pictures, starts, strict=True):
            image = picture.image
            if rng.random() < GLARE:
                image = glare(image, picture.points, float(radius(picture.points)), model.scheme, rng)
            fitter.run(image, start, tracking=True)
            noise = bends @ rng.normal(0, rng.uniform(0.002, 0.012) * start.std(), (len(mean), 2)) @ (1, 1j)
            place = slice(FITS * number, FITS * (number + 1))
            collected.fits[place] = fitter.points, _slack_lids(fitter.points, mean, rng) + noise
            for row in range(place.start, place.stop):
                for reader, out in zip(readers, codes, strict=True):
                    reader.state.load(image, as_points(collected.fits[row]))
                    reader.read(out[row])
            values, beliefs = targets(picture, as_points(collected.fits[place].astype(complex)))
            wanted[place] = stacked([values[name] for name in SIZES], sizes, FITS)
            weights[place] = stacked([beliefs.get(name, np.ones(1)) for name in SIZES], sizes, FITS)

    in_chunks(work, rows // FITS, "Sampling", rng, chunk=500)
    return collected


def head_objective(outputs: Sequence[Output], targets: Array, weights: Array) -> tuple[Objective, Array]:
    """A pseudo-Huber loss, and each output's unit. A value that is clipped later may overshoot its bound."""
    sizes = [output.size for output in outputs]
    units, gains = np.array([LOSSES[output.name] for output in outputs], np.float32).repeat(sizes, 0).T
    bounded = np.repeat([output.name not in UNBOUNDED for output in outputs], sizes)

    def objective(values: Array, rows: Array) -> tuple[float, Array]:
        wanted = targets[rows]
        beyond = bounded & (((wanted <= 0) & (values < 0)) | ((wanted == 1) & (values > 1)))
        residuals, counted = np.where(beyond, 0, values - wanted) / units, weights[rows] * gains
        roots = np.sqrt(1 + residuals**2)
        return float(np.vdot(counted, roots - 1)), counted * residuals / (roots * units)

    return objective, units


def calibrated(
    network: Network, outputs: Sequence[Output], samples: Samples, targets: Array, weights: Array
) -> Network:
    """Regression shrinks a doubtful shape toward its mean. Stretch each, so that rest reads 0 and full 1."""
    rows = slice(_CALIBRATION)
    found = run_network(network, Samples(samples.codes[rows], samples.extras[rows])).clip(0)
    scales, biases = network.output.scales.copy(), network.output.biases.copy()
    names = np.repeat([output.name for output in outputs], [output.size for output in outputs])
    for column in np.flatnonzero(np.char.endswith(names, "shapes")):
        value, true, weight = found[:, column], targets[rows, column], weights[rows, column]
        # Real lids never look as shut as rendered ones, so blinks go by the photos, which weigh more.
        sure = weight > 1 if names[column] == "upper_shapes" and column in BLINKS else weight == 1
        strong = sure & (true >= 0.85 * min(np.quantile(true[sure], 0.998), 1))
        rest, full = np.median(value[sure & (true == 0)]), np.quantile(value[strong] / true[strong], 0.6)
        gain = np.clip(1 / max(full - rest, 1e-3), 1, MAX_GAIN)
        scales[column], biases[column] = gain * scales[column], gain * (biases[column] - rest)
    return replace(network, output=replace(network.output, scales=scales, biases=biases))


def report(heads: Sequence[Head], held: Collected, validation: TrainingSet) -> None:
    values = np.hstack(
        [
            run_network(head.regressor.network, inputs_of(codes, held.fits, head.regressor, validation))
            for head, codes in zip(heads, held.codes, strict=True)
        ]
    )[::FITS]
    cuts = np.cumsum(list(SIZES.values()))[:-1]
    found, truth, weights = (
        dict(zip(SIZES, np.hsplit(each, cuts), strict=True))
        for each in (values, held.targets[::FITS], held.weights[::FITS])
    )
    frontal = (weights["gaze"][:, 0] == 1) & (truth["gaze"][:, 2] < -0.5)
    cosines = (found["gaze"] * truth["gaze"]).sum(1) / np.linalg.norm(found["gaze"], axis=1)
    print(f"Gaze: {np.degrees(np.arccos(cosines[frontal].clip(-1, 1))).mean():.1f} degrees")
    distances = abs((found["pupils"] - truth["pupils"]).astype(float).view(complex))
    print(f"Pupils: {distances[frontal].mean():.4f} radii")
    print("| Shape | Correlation | At rest | At full |\n| --- | --- | --- | --- |")
    for part, chosen in ("upper_shapes", UPPER_FACE), ("lower_shapes", ~UPPER_FACE):
        columns = found[part].clip(0, 1).T, truth[part].T, weights[part].T == 1
        for name, value, true, seen in zip(np.array(NAMES)[chosen], *columns, strict=True):
            rest, full = (
                value[seen & which].mean() for which in (true == 0, true >= np.quantile(true, 0.995))
            )
            print(
                f"| `{name}` | {np.corrcoef(value[seen], true[seen])[0, 1]:.2f} | {rest:.2f} | {full:.2f} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "config", "model", "output":
        parser.add_argument(name, type=Path)
    parser.add_argument("--workspace", type=Path, help="a folder in which to keep the crops")
    parser.add_argument("--force", action="store_true", help="replace the output")
    arguments = parser.parse_args()
    check_writable(arguments.output, force=arguments.force)
    config, model = load_config(arguments.config), load_model(arguments.model)
    assert config.samples is not None
    sources = [load_examples(data)[0] for data in (config.data, *(extra.data for extra in config.extra))]
    people = people_in(sources[2])[-HELD_OUT:]
    (photos, *extras), (_, _, *drills) = zip(*(split(each, people) for each in sources), strict=True)
    held = [example for each in drills for example in each]
    targets = Targets(
        np.array([each.targets["blendshapes"] for each in photos]), model.scheme, model.shape.mean
    )

    with open_workspace(arguments.workspace, config.seed) as workspace, threadpool_limits(1):
        geometry, rng = (model.scheme, model.shape.mean, model.schedule, model.roi), workspace.rng("heads")
        training_set = make_training_set(config, photos, extras, geometry, workspace)
        heads = blank_heads(training_set, rng)
        collected, first = collect(model, training_set, heads, targets, config.samples, rng), 0
        for number, (head, codes) in enumerate(zip(heads, collected.codes, strict=True)):
            regressor = head.regressor
            columns = slice(first, first := first + regressor.network.outputs)
            wanted = collected.targets[:, columns], collected.weights[:, columns]
            objective, units = head_objective(head.outputs, *wanted)
            samples = inputs_of(codes, collected.fits, regressor, training_set)
            settings = OptimiserSettings(config.epochs, 3e-3, *SETTINGS[number])
            network = optimise(regressor.network, samples, objective, units, settings, rng)
            network = calibrated(network, head.outputs, samples, *wanted)
            heads[number] = replace(head, regressor=replace(regressor, network=network))
        provenance = config.provenance(model.provenance)
        write_part(FaceHeads(model.shape.mean, ROI, tuple(heads), provenance), arguments.output, force=True)
        validation = make_validation_set(
            config.model_copy(update={"augmentation": 0.2}), held, training_set, workspace
        )
        assert validation is not None
        validation = replace(validation, period=None)
        report(heads, collect(model, validation, heads, targets, 12_000, rng), validation)


if __name__ == "__main__":
    main()
