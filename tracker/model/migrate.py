"""Model format 1, rewritten as format 2.

Format 1 left its features, schedule and thresholds to the code. They are spelt out here as that release had
them, and must never follow a later default.
"""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from tracker.arrays import Array
from tracker.model.ibug import infer_groups

Json = dict[str, Any]

_ROI = {"radius": 30, "margin": 0.58, "coarsen": 1.7, "levels": 3}
_HOG = {"mean_share": 0.3, "floor": 8, "cell": 4, "orientations": 8}
_STRIPS = {"kind": "strips", "across": 1.5, "gain": 0.2, "floor": 1, "length": 11, "width": 5}
_SCHEDULE = {"coarse": 2, "astray": 0.2, "restart_stages": 4, "restart_shift": 0.06, "restart_scale": 0.05}
_THRESHOLDS = {
    "accept": 2,
    "small_radius": 40,
    "small_penalty": 2.5,
    "rolled_penalty": 2,
    "proven": 2,
    "after_coarse": -4,
    "before_restarts": 0,
    "hold": -2.5,
    "fall": 10,
    "retry": 1,
    "video_proposal": -1,
    "still_proposal": -2.5,
    "still_slack": 2,
}
_VECTOR = 16
"""Strip features were numbered with each row padded to a multiple of this."""

_BUNDLED_MEAN = "33f449d8a4fea9a419b78bfc32b8478c66ceee4b1aea5d3f217c629a2143d282"
"""The SHA-256 of the then bundled model's mean shape, which every model fine-tuned from it shares."""
_BUNDLED_TERMS = "Non-commercial research only"
_BUNDLED_SOURCES = [
    ("300-W: LFPW, HELEN and AFW", "iBUG, Imperial College London (Sagonas et al.)", _BUNDLED_TERMS),
    ("300W-LP", "Zhu et al.", _BUNDLED_TERMS),
    ("FairFace", "Kärkkäinen and Joo", "CC BY 4.0"),
    ("MediaPipe Face Mesh, as a teacher", "Google", "Apache 2.0"),
    ("Photos with no face", "Open Images, CID22 and GB82", "CC BY 2.0, CC BY-SA 4.0 and CC0"),
]


def from_format_1(old: Json, arrays: dict[str, Array]) -> Json:
    """The format 2 header for a format 1 one. `arrays` is changed to match."""
    count, solid, criterion = old["scheme"]["count"], old["solid"], old["criterion"]
    arrays["all points"] = np.arange(len(arrays[old["shape"]["mean"]["array"]]), dtype=np.int32)
    groups = infer_groups(arrays[solid["mean"]["array"]]) if solid else ()
    restarts = 6 if old["search"] == "cascade" else 0
    score = {"name": "score", "size": 1, "activation": "linear"}
    return old | {
        "scheme": old["scheme"] | {"groups": [asdict(group) for group in groups]},
        "stages": [_stage(stage, count, arrays) for stage in old["stages"]],
        "schedule": _SCHEDULE
        | {"track_from": old["track_from"], "restarts": restarts, "settled_from": 0, "settled": 0.022},
        "thresholds": _THRESHOLDS,
        "roi": _ROI,
        "verifier": criterion and {"regressor": _regressor(criterion, count, arrays), "outputs": [score]},
        "detector": old["detector"] and old["detector"] | {"hog": _HOG | {"mean_share": 0}, "window": 7},
        "shape3d": solid,
        "provenance": _provenance(old, arrays),
    }


def _stage(stage: Json, count: int, arrays: dict[str, Array]) -> Json:
    if kind := {"PixelStage": "pixels", "ProfileStage": "profiles"}.get(stage["type"]):
        return stage | {"kind": kind}
    return {"kind": "cascade", "regressor": _regressor(stage, count, arrays)}


def _regressor(stage: Json, count: int, arrays: dict[str, Array]) -> Json:
    if stage["type"] == "CellStage":
        features = stage["mesh"] | {
            "kind": "hog",
            "pivot": {"array": "all points"},
            "hog": _HOG,
            "intensity_gain": 0,
        }
    else:
        features = _STRIPS | {"spacing": stage["spacing"]}
        name = stage["update"]["network"]["windows"]["array"]
        feature, landmark = np.divmod(arrays[name], -(-count // _VECTOR) * _VECTOR)
        arrays[name] = feature * count + landmark
    return stage["update"] | {"features": [features]}


def _provenance(old: Json, arrays: dict[str, Array]) -> Json:
    base = json.loads(old["config"]).get("base")
    if hashlib.sha256(arrays[old["shape"]["mean"]["array"]].tobytes()).hexdigest() != _BUNDLED_MEAN:
        return {"terms": "", "sources": [], "base": base}
    sources = [{"name": name, "credit": credit, "terms": terms} for name, credit, terms in _BUNDLED_SOURCES]
    return {"terms": _BUNDLED_TERMS, "sources": sources, "base": base}
