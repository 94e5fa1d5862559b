# Wang et al.: an ASM and the modified AAM in turn, gated by the reconstruction error.
data: ../../shared/data/faces/train
holdout: 0

search: alternate  # or either method alone: asm, aam
shape_modes: 0.95
appearance: {colour: false, size: 56, texture_modes: 0.95}
profiles: {resolutions: [11, 22, 44], length: 12, reach: 2}
pixels: {updates: shape, learner: regression, perturbations: 20}

evaluate: {start: eyes, frontal: 500, splits: 10, test_share: 0.3}
