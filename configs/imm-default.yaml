# The default method on Stegmann's faces, started and scored as in his section 5.5.
data: ../../shared/data/imm37

evaluate: {start: displaced, folds: 6}
