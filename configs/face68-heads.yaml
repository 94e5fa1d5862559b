# What tools/train_heads.py learns gaze and blendshapes from. The drills come last.
data: ../data/prepared/fairface-train.npz
extra:
  - {data: ../data/prepared/rendered.npz, share: 0.1}
  - {data: ../data/prepared/drills.npz, share: 0.37}
  - {data: ../data/prepared/drills-makehuman.npz, share: 0.22}
backgrounds: ../data/backgrounds
samples: 900000
epochs: 7
augmentation: 0.4

terms: Free for any use, commercial included, with credit to its sources
sources:  # beside those of the model whose fits they read
  - {name: MakeHuman's base mesh and face units, credit: The MakeHuman team and Mika Suominen, terms: CC0}
