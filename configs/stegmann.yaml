# Stegmann's AAM, as in the colour row of his Table 7. docs/papers.md gives the keys for the other rows.
data: ../../shared/data/imm37
holdout: 0

search: aam
shape_modes: 0.95
appearance: {colour: true, size: full, tangent: true, texture_modes: 0.95, combined_modes: 0.95}
pixels: {updates: combined, learner: jacobian, perturbations: table, subsample: 1}

evaluate: {start: displaced, folds: leave-one-out}
