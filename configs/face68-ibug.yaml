# The bundled model, fine-tuned to iBUG's own labels, for those who hold 300-W. Pass it with --data.
data: ../data/300w
base: default
terms: Non-commercial research only
sources:
  - {name: 300-W, credit: "iBUG, Imperial College London (Sagonas et al.)", terms: Non-commercial research only}

retain: 0  # the points are to move to iBUG's convention
samples: 150000
augmentation: 0.5
dropout: 0.3
