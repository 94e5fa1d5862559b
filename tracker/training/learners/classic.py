"""Learning the stages that one of the papers' searches runs."""

from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from tracker.errors import TrackerError
from tracker.fit.classic.aam import PixelSpace
from tracker.model.appearance import AppearanceModel
from tracker.model.classic import PixelStage, ProfileStage
from tracker.model.network import Layer
from tracker.model.scheme import Scheme
from tracker.training.config.classic import PixelConfig, ProfileConfig
from tracker.training.learners.appearance import Labelled
from tracker.training.learners.pixels import (
    experiments,
    fixed_jacobian,
    principal_component_regression,
    random_displacements,
    table_1,
)
from tracker.training.learners.profiles import learn_profiles

MAX_REGRESSION_VALUES = 500_000_000
MAX_REGRESSION_SIDE = 12_000


def learn_pixel_stage(
    examples: Sequence[Labelled], appearance: AppearanceModel, config: PixelConfig, rng: np.random.Generator
) -> PixelStage:
    space, chosen = (
        PixelSpace(appearance, combined=config.updates == "combined"),
        examples[:: config.subsample],
    )
    count, table = config.perturbations, table_1(space)
    displacements = (
        table if count == "table" else random_displacements(space, count, rng) for _ in range(len(chosen))
    )
    trials = tqdm(
        experiments(space, chosen, displacements), "Perturbing", len(chosen), leave=False, disable=None
    )
    if config.learner == "jacobian":
        prediction = fixed_jacobian(trials)
    else:
        rows, columns = len(chosen) * (len(table) if count == "table" else count), space.layout.samples
        if rows * columns > MAX_REGRESSION_VALUES or min(rows, columns) > MAX_REGRESSION_SIDE:
            raise TrackerError(
                f"a regression on {rows:,} perturbations of {columns:,} samples needs too much memory: "
                "raise pixels.subsample, lower appearance.size, or use the jacobian"
            )
        prediction = principal_component_regression(trials, config.components, rng)
    return PixelStage(space.combined, Layer.quantised(prediction.T, np.zeros(len(prediction)), np.int16))


def learn_classic_stages(
    search: str,
    pixels: PixelConfig,
    profiles: ProfileConfig,
    examples: Sequence[Labelled],
    appearance: AppearanceModel,
    scheme: Scheme,
    rng: np.random.Generator,
) -> tuple[PixelStage | ProfileStage, ...]:
    """The stages of the search named `aam`, `asm` or `alternate`."""
    stages: list[PixelStage | ProfileStage] = []
    if search != "aam":
        stages += [
            learn_profiles(
                examples, scheme, spacing=1 / resolution, length=profiles.length, reach=profiles.reach
            )
            for resolution in sorted(profiles.resolutions)
        ]
    if search != "asm":
        stages.append(learn_pixel_stage(examples, appearance, pixels, rng))
    return tuple(stages)
