"""Learning each landmark's profile model (Wang's section 2.1)."""

from collections.abc import Sequence

import numpy as np

from tracker.fit.classic.asm import ProfileSampler, normalised
from tracker.model.classic import ProfileStage
from tracker.model.scheme import Scheme
from tracker.training.learners.appearance import Labelled
from tracker.warp.warper import make_warper


def learn_profiles(
    examples: Sequence[Labelled], scheme: Scheme, *, spacing: float, length: int, reach: int
) -> ProfileStage:
    sampler, warper = ProfileSampler(scheme, spacing, length), make_warper("software")
    profiles = np.stack(
        [normalised(sampler.read(warper, each.image, each.points)[0]) for each in examples], 1
    )
    means = profiles.mean(1)
    centred = (profiles - means[:, None]).astype(np.float64)
    covariances = centred.mT @ centred / len(examples)
    # One more example's worth of even variance keeps a covariance invertible with few examples.
    covariances += np.eye(length) * (centred.var() / len(examples) + 1e-9)
    whiteners = np.linalg.cholesky(np.linalg.inv(covariances))
    return ProfileStage(spacing, reach, means, whiteners.astype(np.float32))
