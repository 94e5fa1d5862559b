"""Found rates by group, and what the AAM and ASM each contribute.

python benchmarks/accuracy.py DATA groups
python benchmarks/accuracy.py DATA parts     # trains an ASM-only model, for several minutes
"""

import csv
import json
import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from tracker import Tracker, load_model
from tracker.data.examples import load_examples
from tracker.fit.fitter import Fitter
from tracker.geometry import align, radius
from tracker.io.images import read_image
from tracker.model.features import Patch
from tracker.model.model import Model
from tracker.training.config.load import load_config
from tracker.training.config.schema import StageConfig
from tracker.training.trainer import train_model
from tracker.warp.software import SoftwareWarper

CONFIGS = Path(__file__).resolve().parents[1] / "configs"


def groups(data: Path) -> None:
    """On the FairFace crops that were never offered to the teacher, with a grey margin of a quarter."""
    tracker, folder, found = Tracker(), data / "faces/unlabelled", defaultdict(list)
    taught = {
        Path(image["file_name"]).name
        for image in json.loads((CONFIGS / "fairface68.json").read_text())["images"]
    }
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["maybe_closed_eyes"] == "0"][1::2]
    for row in rows:
        assert row["file"] not in taught
        image = cv2.copyMakeBorder(
            read_image(folder / row["file"]), 56, 56, 56, 56, cv2.BORDER_CONSTANT, value=(128,) * 3
        )
        middle = len(image) / 2
        hit = any(
            np.abs(face.points.mean(0) - middle).max() < 70 and radius(face.points) > 35
            for face in tracker.find(image)
        )
        for group in row["race"], row["gender"], "All":
            found[group].append(hit)
    print("| Group | Faces | Found |\n| --- | --- | --- |")
    for group, hits in sorted(found.items()):
        print(f"| {group} | {len(hits)} | {np.mean(hits):.1%} |")


def _error(model: Model, folder: Path) -> tuple[float, float]:
    """The mean error from the mean shape, a tenth of a radius off; and the median ms of a tracked frame."""
    fitter, rng = Fitter(replace(model, verifier=None), SoftwareWarper()), np.random.default_rng(0)
    errors, times = [], []
    for example in load_examples([folder], skip_bad=True)[0]:
        truth, image = example.points, example.read()
        points = fitter.fit(image, align(model.shape.mean, truth) + rng.normal(0, 0.1 * radius(truth), 2))[0]
        errors.append(
            100 * np.linalg.norm(points - truth, axis=1).mean() / np.linalg.norm(truth[36] - truth[45])
        )
        start = time.perf_counter()
        fitter.follow(image, points)
        times.append(1000 * (time.perf_counter() - start))
    return np.minimum(errors, 10).mean(), float(np.median(times))


def parts(data: Path) -> None:
    hybrid = load_model()
    aam = replace(
        hybrid,
        stages=tuple(stage for stage in hybrid.cascade if isinstance(stage.regressor.features[0], Patch)),
    )
    stages = [StageConfig(kind="asm", size=size) for size in (32, 32, 48, 64, 96, 144)]
    config = load_config(CONFIGS / "face68.yaml").model_copy(update={"stages": stages, "samples": 100_000})
    asm = train_model(config, load_examples([data / "faces/train"])[0], detection=False)
    print("| Search | Easy error | Hard error | ms to follow |\n| --- | --- | --- | --- |")
    for name, model in ("ASM alone", asm), ("AAM alone", aam), ("Hybrid", hybrid):
        (easy, ms), (hard, _) = _error(model, data / "faces/easy"), _error(model, data / "faces/hard")
        print(f"| {name} | {easy:.2f} | {hard:.2f} | {ms:.3f} |")


if __name__ == "__main__":
    {"groups": groups, "parts": parts}[sys.argv[2]](Path(sys.argv[1]))
