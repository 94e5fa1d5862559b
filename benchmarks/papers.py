"""Regenerate the tables of docs/papers.md, as Markdown: python benchmarks/papers.py DATA [TABLE...]

DATA holds `imm37` and `faces/train`. Times are processor seconds on one core.
"""

import argparse
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from tracker.arrays import Array
from tracker.data.example import Example
from tracker.data.examples import load_examples
from tracker.errors import TrackerError
from tracker.evaluate.crossval import Fold, cross_validate, plan, quietly
from tracker.evaluate.score import Trial, score, summarise
from tracker.evaluate.starts import displaced, from_eyes
from tracker.evaluate.summary import summarise_model
from tracker.fit.classic.aam import PixelStep
from tracker.fit.classic.asm import ProfileStep
from tracker.fit.classic.search import alternate, damped_iteration
from tracker.fit.fitter import Fitter
from tracker.geometry import point_to_point, radius
from tracker.limits import usable_cores
from tracker.model.classic import PixelStage, ProfileStage
from tracker.model.model import Model
from tracker.training.config.load import load_config
from tracker.training.config.schema import Config
from tracker.training.trainer import train, train_model
from tracker.warp.warper import make_warper

CONFIGS = Path(__file__).resolve().parents[1] / "configs"

# What the papers print.
VARIANCES = {
    "shape": [37.34, 12.66, 8.22, 5.92, 4.64, 4.32, 3.45, 2.69, 2.43, 2.18],
    "texture": [19.80, 9.58, 7.61, 6.52, 5.69, 4.71, 4.15, 3.50, 3.29, 2.96],
    "combined": [22.74, 12.59, 7.82, 5.81, 5.17, 4.29, 4.00, 3.42, 3.14, 2.94],
}
SEGMENTATION = [  # table, size, colour, learner, subsample, truncation; point to point, point to curve
    (5, "full", False, "regression", 10, 0.95, 6.24, 3.08),
    (5, "full", False, "jacobian", 10, 0.95, 6.12, 2.99),
    (5, "full", True, "regression", 10, 0.95, 6.08, 3.08),
    (5, "full", True, "jacobian", 10, 0.95, 5.91, 2.87),
    (6, "half", False, "regression", 10, 0.95, 3.30, 1.63),
    (6, "half", False, "jacobian", 10, 0.95, 3.24, 1.56),
    (6, "half", True, "regression", 10, 0.95, 3.31, 1.64),
    (6, "half", True, "jacobian", 10, 0.95, 3.14, 1.49),
    (7, "full", False, "jacobian", 1, 0.95, 6.00, 2.91),
    (7, "full", True, "jacobian", 1, 0.95, 5.88, 2.85),
    (8, "half", False, "jacobian", 1, 0.95, 3.14, 1.50),
    (8, "half", True, "jacobian", 1, 0.95, 3.05, 1.46),
    (9, "full", False, "jacobian", 1, "parallel", 5.74, 3.04),
    (9, "full", True, "jacobian", 1, "parallel", 5.54, 2.93),
    (10, "half", False, "jacobian", 1, "parallel", 2.86, 1.50),
    (10, "half", True, "jacobian", 1, "parallel", 2.78, 1.47),
]
TIMES = {  # grey half, grey full, colour half, colour full
    "Build, regression (s)": ["33", "76", "56", "165"],
    "Build, Jacobian (s)": ["9", "40", "26", "114"],
    "Warp, software (ms)": ["1", "9; 5.4", "3", "12; 7.4"],
    "Warp, opengl (ms)": ["2", "5; 1.5", "2", "7; 2.4"],
    "Iterations": ["11.4", "11.1", "8.7", "8.1"],
    "Search (ms)": ["137", "545", "275", "1240"],
    "One iteration (ms)": ["12", "49", "32", "153"],
}
WANG = {"start": "3.83 (5.06)", "asm": "3.05 (3.23)", "aam": "", "alternate": "2.59 (2.71)", "oracle": ""}
WANG_WIDTH = 120


def show(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print(
            "|",
            " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row),
            "|",
            flush=True,
        )
    print()


def stegmann(
    data: Path,
    size: str = "full",
    colour: bool = True,
    learner: str = "jacobian",
    subsample: int = 1,
    keep: float | str = 0.95,
) -> Config:
    config = load_config(CONFIGS / "stegmann.yaml", data / "imm37")
    appearance = config.appearance.model_copy(update={"size": size, "colour": colour, "texture_modes": keep})
    pixels = config.pixels.model_copy(update={"learner": learner, "subsample": subsample})
    return config.model_copy(update={"shape_modes": keep, "appearance": appearance, "pixels": pixels})


def build(config: Config, fold: Fold | None = None) -> Model:
    """Train on the fold's examples, or else on all."""
    examples, contours = (fold.training, fold.contours) if fold else load_examples(config.data)
    with quietly():
        return train_model(config, examples, contours, detection=False)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def errors(trials: Sequence[Trial], scale: float = 1) -> list[str]:
    figures = summarise(trials)
    return [
        f"{scale * figures[key]:.2f} ± {scale * figures[key + '_std']:.2f}"
        for key in ("point_to_point", "point_to_curve")
    ]


def models(data: Path, jobs: int) -> None:
    """Tables 2 to 4, and the truncations"""
    usual, parallel = (
        summarise_model(build(stegmann(data, subsample=10, keep=keep))) for keep in (0.95, "parallel")
    )
    columns = [column for kind, paper in VARIANCES.items() for column in (usual[f"{kind}_variance"], paper)]
    show(
        ["Mode", *(name for kind in VARIANCES for name in (kind.capitalize(), "Paper"))],
        zip(range(1, 11), *columns, strict=False),
    )
    show(
        ["", "Ours", "Paper"],
        [
            ["Sample positions", f"{usual['texture_samples']:,}", "31,221"],
            [
                "Shape and texture modes at 95%",
                f"{len(usual['shape_variance'])}, {len(usual['texture_variance'])}",
                "19 or 20, 28 or 29",
            ],
            [
                "By parallel analysis",
                f"{len(parallel['shape_variance'])}, {len(parallel['texture_variance'])}",
                "3, 9",
            ],
        ],
    )


def segmentation(data: Path, jobs: int) -> None:
    """Tables 5 to 10"""

    def row(
        table: int, size: str, colour: bool, learner: str, subsample: int, keep: Any, *paper: float
    ) -> list[Any]:
        trials = cross_validate(plan(stegmann(data, size, colour, learner, subsample, keep))[0], jobs)
        point, curve = errors(trials, 0.5 if size == "half" else 1)
        return [
            table,
            size,
            "colour" if colour else "grey",
            learner,
            subsample,
            keep,
            point,
            paper[0],
            curve,
            paper[1],
        ]

    header = [
        "Table",
        "Size",
        "Texture",
        "Learner",
        "Subsample",
        "Modes",
        "Point to point",
        "Paper",
        "Point to curve",
        "Paper",
    ]
    show(header, itertools.starmap(row, SEGMENTATION))


def starts(data: Path, jobs: int) -> None:
    """Other readings of the start, for the grey Jacobian row of Table 6"""
    results: dict[str, list[Array]] = {}
    for fold in plan(stegmann(data, "half", False, subsample=10))[0]:
        model, (example,) = build(fold.config, fold), fold.test
        fitter, image, truth = Fitter(model, make_warper("software")), example.read(), example.points
        upright = model.shape.mean * np.mean([radius(each.points) for each in fold.training]) + truth.mean(0)
        corners = 0.1 * np.ptp(upright, axis=0) * np.array([[[1, 1]], [[1, -1]], [[-1, 1]], [[-1, -1]]])
        readings = {
            "True size and angle, along each axis": displaced(model.shape.mean, truth),
            "Mean size and angle, along each axis": displaced(model.shape.mean, upright),
            "Mean size and angle, along the diagonals": upright + corners,
        }
        for name, shapes in readings.items():
            results.setdefault(name, []).extend(
                point_to_point(fitter.fit(image, each)[0], truth) / 2 for each in shapes
            )
    show(
        ["Start", "Mean", "Median"],
        [[name, float(np.mean(each)), float(np.median(each))] for name, each in results.items()],
    )


def default(data: Path, jobs: int) -> None:
    """The default method under Stegmann's protocol"""
    trials = cross_validate(plan(load_config(CONFIGS / "imm-default.yaml", data / "imm37"))[0], jobs)
    show(["Point to point", "Point to curve"], [errors(trials)])


def times(data: Path, jobs: int) -> None:
    """Tables 11 to 13: ours, and the paper's in brackets"""
    columns = [_times(data, size, colour) for colour in (False, True) for size in ("half", "full")]
    rows = [
        [
            name,
            *(
                f"{column[name]:.2g} ({cell})" if name in column else ""
                for column, cell in zip(columns, paper, strict=True)
            ),
        ]
        for name, paper in TIMES.items()
    ]
    show(["", "Grey, half", "Grey, full", "Colour, half", "Colour, full"], rows)
    config = stegmann(data)
    with quietly():
        alone, whole = timed(partial(build, config))[1], timed(partial(train, config))[1]
    print(
        f"configs/stegmann.yaml: {alone:.1f} s for the AAM; {whole:.1f} s with the detector and criterion\n"
    )


def _times(data: Path, size: str, colour: bool) -> dict[str, float]:
    config = stegmann(data, size, colour, subsample=10)
    searches = []
    for fold in plan(config)[0][::4]:
        model, (example,) = build(config, fold), fold.test
        stage, image = model.stages[0], example.read()
        assert isinstance(stage, PixelStage)
        step = PixelStep(stage, model.appearance, make_warper("software"))
        searches += [
            timed(partial(damped_iteration, step, image, start))
            for start in displaced(model.shape.mean, example.points)
        ]
    iterations, seconds = np.mean([(count, seconds) for (_, count), seconds in searches], axis=0)
    figures = {
        "Iterations": iterations,
        "Search (ms)": 1000 * seconds,
        "One iteration (ms)": 1000 * seconds / iterations,
    }
    for name, learner in ("regression", "regression"), ("Jacobian", "jacobian"):
        figures[f"Build, {name} (s)"] = timed(partial(build, stegmann(data, size, colour, learner, 10)))[1]
    for name in ("software", "opengl"):
        try:
            warper = make_warper(name)
        except TrackerError:
            continue
        warp = partial(step.space.sample, warper, step.space.region(image, example.points), example.points)
        figures[f"Warp, {name} (ms)"] = 1000 * float(np.median([timed(warp)[1] for _ in range(200)]))
    return figures


def _gated_by_the_truth(model: Model, examples: Sequence[Example]) -> Iterator[Array]:
    """The errors of the alternation with a perfect criterion, which tell how much Wang's costs."""
    warper, (*profiles, pixels) = make_warper("software"), model.stages
    assert isinstance(pixels, PixelStage)
    aam = PixelStep(pixels, model.appearance, warper)
    levels = [
        ProfileStep(each, model.appearance, model.scheme, warper)
        for each in profiles
        if isinstance(each, ProfileStage)
    ]
    for example in examples:
        image, points = example.read(), from_eyes(model.shape.mean, example.points, model.scheme)
        error: Callable[[Array], Any] = partial(point_to_point, truth=example.points)
        for asm in levels:
            points = alternate(
                partial(asm, image), partial(aam, aam.space.region(image, points)), error, points
            )
        yield error(points)


def wang(data: Path, jobs: int) -> None:
    """Wang's Table 1, in pixels of a face 120 wide: the mean error, and its variance in brackets"""
    splits: dict[str, list[Array]] = {name: [] for name in WANG}
    for fold in plan(load_config(CONFIGS / "wang.yaml", data / "faces" / "train"))[0]:
        model = build(fold.config, fold)
        zoom = WANG_WIDTH / np.array([np.ptp(example.points[:, 0]) for example in fold.test])
        for search in ("asm", "aam", "alternate"):
            trials = score(replace(model, search=search), fold.test, "eyes")
            splits[search].append(zoom * [each.point_to_point for each in trials])
        splits["oracle"].append(zoom * list(_gated_by_the_truth(model, fold.test)))
        splits["start"].append(zoom * [each.initial for each in trials])
    rows = [
        [
            name,
            f"{np.mean(each):.2f} ({np.var(each, axis=1).mean():.2f})",
            f"{100 * (np.mean(each) / np.mean(splits['asm']) - 1):+.0f}%",
            WANG[name],
        ]
        for name, each in splits.items()
    ]
    show(["Search", "Error", "Against the ASM", "Paper"], rows)


def main() -> None:
    tables = {table.__name__: table for table in (models, segmentation, starts, default, times, wang)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(tables)} (default: all)"
    )
    parser.add_argument("--jobs", type=int, default=min(usable_cores(), 4), help="folds at once")
    args = parser.parse_args()
    if unknown := set(args.tables) - set(tables):
        parser.error(f"no table is named {unknown.pop()}: choose from {', '.join(tables)}")
    with threadpool_limits(1):
        for name in args.tables or tables:
            print(f"## {tables[name].__doc__}\n")
            tables[name](args.data, args.jobs)


if __name__ == "__main__":
    main()
