# The bundled model. docs/training-data.md makes its data, and docs/config.md explains every key.
data: ../data/prepared/fairface-train.npz
extra:
  - {data: ../data/prepared/rendered.npz, share: 0.24}
  - {data: ../data/prepared/drills.npz, share: 0.12}
  - {data: ../data/prepared/fairface-hard.npz, share: 0.1}
backgrounds: ../data/backgrounds
holdout: 0.02

terms: Free for any use, commercial included, with credit to its sources
sources:
  - {name: FairFace, credit: Kimmo Kärkkäinen and Jungseock Joo, terms: CC BY 4.0}
  - {name: "MediaPipe Face Landmarker, as a teacher", credit: Google, terms: Apache 2.0}
  - {name: ICT-FaceKit, credit: USC Institute for Creative Technologies, terms: MIT}
  - {name: Two Live Link Face takes, credit: Alexandre Donciu-Julin, terms: MIT}
  - {name: 119 photos with no face, credit: Open Images' photographers and the GB82 set, terms: CC BY 2.0 and CC0}

contours:
  - points: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
  - points: [17, 18, 19, 20, 21]
  - points: [22, 23, 24, 25, 26]
  - points: [27, 28, 29, 30]
  - points: [31, 32, 33, 34, 35]
  - {points: [36, 37, 38, 39, 40, 41], closed: true}
  - {points: [42, 43, 44, 45, 46, 47], closed: true}
  - {points: [48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59], closed: true}
  - {points: [60, 61, 62, 63, 64, 65, 66, 67], closed: true}
mirror: [[0, 16], [1, 15], [2, 14], [3, 13], [4, 12], [5, 11], [6, 10], [7, 9], [17, 26], [18, 25], [19, 24],
  [20, 23], [21, 22], [31, 35], [32, 34], [36, 45], [37, 44], [38, 43], [39, 42], [40, 47], [41, 46], [48, 54],
  [49, 53], [50, 52], [55, 59], [56, 58], [60, 64], [61, 63], [65, 67]]

# No eyelids or inner lips: a mesh that shut with them could not see them open again.
anchors: [0, 2, 4, 6, 8, 10, 12, 14, 16, 17, 19, 21, 22, 24, 26, 30, 31, 35, 36, 39, 42, 45, 48, 51, 54, 57]

appearance: {size: 168, margin: 0.3, headroom: 0.5, texture_modes: 30}

stages:
  - {size: 48, hidden: 320}
  - {size: 48, hidden: 320}
  - {size: 48, hidden: 192}
  - {size: 64}
  - {size: 96}
  - {kind: asm, size: 160}
track_from: 2
settled_from: 3
thresholds: {accept: 1, before_restarts: -1}
verifier: {size: 64, hidden: 128}
samples: 800000
epochs: 6
augmentation: 0.85
dropout: 0.04

# The photos seldom show shut eyes or a wide-open mouth.
deformed: 0.05
deformations:
  - # Blink
    chance: 0.3
    amount: [0.65, 0.92]
    moves:
      - {points: [37, 38, 43, 44], towards: [41, 40, 47, 46]}
      - {points: [41, 40, 47, 46], towards: [37, 38, 43, 44], share: 0.04}
  - # Right wink
    chance: 0.06
    amount: [0.5, 0.8]
    moves:
      - {points: [37, 38], towards: [41, 40]}
      - {points: [41, 40], towards: [37, 38], share: 0.2}
  - # Left wink
    chance: 0.06
    amount: [0.5, 0.8]
    moves:
      - {points: [43, 44], towards: [47, 46]}
      - {points: [47, 46], towards: [43, 44], share: 0.2}
  - # Drop the jaw
    chance: 0.4
    amount: [0.06, 0.6]
    gap: [60, 61, 62, 63, 64, 65, 66, 67]
    moves:
      - {points: [56, 57, 58, 65, 66, 67], away_from: [27], towards: [33]}
      - {points: [55, 59, 7, 8, 9], away_from: [27], towards: [33], share: 0.85}
      - {points: [6, 10], away_from: [27], towards: [33], share: 0.7}
      - {points: [48, 54, 60, 64, 5, 11], away_from: [27], towards: [33], share: 0.45}
      - {points: [4, 12], away_from: [27], towards: [33], share: 0.25}
