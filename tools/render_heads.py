"""Render ICT's head wearing FairFace's photos, with exact labels.

OUTPUT.npz is the label table, and the folder OUTPUT gets the images. An interrupted run carries on where it
stopped, so empty the folder to change an option.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from tools import table
from tools.heads.backgrounds import read_rgb
from tools.heads.casting import cast
from tools.heads.habits import random_habits
from tools.heads.makehuman import carry_over
from tools.heads.person import Dresser
from tools.heads.studio import Studio

SHARD, JPEG_QUALITY = 50, 92


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="the table of FairFace's training photos")
    parser.add_argument("attributes", type=Path, help="fairface_label_train.csv")
    parser.add_argument("ict", type=Path, help="the folder of ict_facekit.npz and arkit_motion.npz")
    parser.add_argument("backgrounds", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--people", type=int, default=2600)
    parser.add_argument("--each", type=int, default=20, help="renderings of each person")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--drills", action="store_true", help="near-frontal mixes of shapes, for the heads")
    parser.add_argument("--makehuman", type=Path, help="a folder of MakeHuman's shapes, for the drills")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    labels, photos, output = table.read([arguments.labels]), arguments.labels.parent, arguments.output
    people = cast(labels, photos, arguments.attributes, arguments.people)
    studio = Studio(arguments.ict, arguments.backgrounds, drills=arguments.drills)
    sculpts = (
        carry_over(arguments.makehuman, studio.template) if arguments.makehuman else studio.template.shapes
    )
    dresser, shards = Dresser(studio.template), []
    dresser.fitter.calibrate(labels["points"][people[::10]], labels["known"][people[::10]])
    for first in range(0, len(people), SHARD):
        folder = output / f"{first // SHARD:03}"
        shards.append(folder.with_suffix(".npz"))
        if shards[-1].exists():
            continue
        folder.mkdir(parents=True, exist_ok=True)
        rows = []
        for index in people[first : first + SHARD]:
            rng, name = np.random.default_rng([arguments.seed, index]), labels["person"][index]
            points, known, pupils = (labels[field][index] for field in ("points", "known", "pupils"))
            person = dresser.dress(read_rgb(photos / labels["images"][index]), points, known, pupils, rng)
            if arguments.drills:
                person = replace(person, habits=random_habits(person.neutral, sculpts, rng))
            for take in range(arguments.each):
                image, row = studio.shoot(person, rng)
                path = folder / f"{Path(name).stem}_{take:02}.jpg"
                cv2.imwrite(
                    str(path),
                    cv2.cvtColor(image, cv2.COLOR_RGB2BGR),
                    [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY],
                )
                rows.append(row | {"images": path.relative_to(output.parent).as_posix(), "person": name})
        table.write(shards[-1], table.from_rows(rows))
        print(f"{min(first + SHARD, len(people))} of {len(people)} people", flush=True)
    table.write(output.with_suffix(".npz"), table.read(shards))


if __name__ == "__main__":
    main()
