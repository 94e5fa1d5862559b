# The bundled model: iBUG's 68 points. docs/config.md explains every key.
data: ../../shared/data/faces/train
extra:
  - {data: ../../shared/data/faces/turned, share: 0.17, extremes: true}
  - {data: fairface68.json, share: 0.12}
  - {data: fairface68.json, share: 0.06, extremes: true}  # the only real photos of strong turns
backgrounds: ../../shared/data/backgrounds
holdout: 0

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

appearance: {size: 168, margin: 0.45, headroom: 1.2, texture_modes: 30}

stages:
  - {size: 48, hidden: 256}
  - {size: 48, hidden: 256}
  - {size: 48}
  - {size: 48}
  - {size: 64}
  - {size: 96}
  - {kind: asm, size: 128}
  - {kind: asm, size: 192}
track_from: 2
samples: 240000
augmentation: 1
dropout: 0.1

# The photos are mostly smiles with open eyes.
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
  - # Raise the brows, or frown
    chance: 0.25
    amount: [-0.08, 0.2]
    moves:
      - {points: [18, 19, 20, 21, 22, 23, 24, 25], away_from: [33], towards: [27]}
      - {points: [17, 26], away_from: [33], towards: [27], share: 0.5}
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
  - # Purse or stretch the lips
    chance: 0.3
    amount: [-0.08, 0.17]
    moves:
      - points: [48, 49, 50, 59, 58, 60, 61, 67, 54, 53, 52, 55, 56, 64, 63, 65]
        towards: [54, 53, 52, 55, 56, 64, 63, 65, 48, 49, 50, 59, 58, 60, 61, 67]
  - # Pull the mouth to one side
    chance: 0.12
    amount: [-0.1, 0.1]
    moves:
      - {points: [48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67], away_from: [36], towards: [45]}
  - # Shut the mouth
    chance: 0.12
    amount: [0.6, 0.97]
    moves:
      - {points: [65, 66, 67, 56, 57, 58], away_from: [65, 66, 67, 65, 66, 67], towards: [63, 62, 61, 63, 62, 61]}
      - {points: [55, 59, 7, 8, 9], away_from: [66], towards: [62], share: 0.7}
      - {points: [48, 54, 60, 64, 6, 10], away_from: [66], towards: [62], share: 0.3}
  - # Nod: the nearer a point is to the camera, the further it moves
    chance: 0.3
    amount: [-0.42, 0.42]
    moves:
      - {points: [29, 30], away_from: [27], towards: [33]}
      - {points: [27, 28, 31, 32, 33, 34, 35], away_from: [27], towards: [33], share: 0.86}
      - {points: [49, 50, 51, 52, 53, 55, 56, 57, 58, 59, 61, 62, 63, 65, 66, 67], away_from: [27], towards: [33], share: 0.78}
      - {points: [18, 19, 20, 21, 22, 23, 24, 25], away_from: [27], towards: [33], share: 0.74}
      - {points: [36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 54, 60, 64], away_from: [27], towards: [33], share: 0.65}
      - {points: [7, 8, 9, 17, 26], away_from: [27], towards: [33], share: 0.58}
      - {points: [6, 10], away_from: [27], towards: [33], share: 0.47}
      - {points: [5, 11], away_from: [27], towards: [33], share: 0.33}
      - {points: [3, 4, 12, 13], away_from: [27], towards: [33], share: 0.15}
