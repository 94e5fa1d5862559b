"""menpo's LJSON, versions 2 and 3: [y, x], 0-based, with null for a missing point."""

import json
from typing import Any

import numpy as np

from tracker.data.annotations.entry import Entry, contours_from_edges, present
from tracker.errors import TrackerError
from tracker.model.scheme import Scheme


def parse(data: bytes) -> list[Entry]:
    document = json.loads(data)
    groups = document.get("groups", {"": document})
    if not isinstance(groups, dict):
        raise TrackerError("is LJSON version 1: save it again as version 2 or 3")
    entries = [_entry(group["landmarks"], name if len(groups) > 1 else "") for name, group in groups.items()]
    # Groups of one size are several faces. A smaller one is a box or a subset beside the full shape.
    most = max((len(entry.points) for entry in entries), default=0)
    if not most:
        raise TrackerError("holds no points")
    return [entry for entry in entries if len(entry.points) == most]


def _entry(landmarks: dict[str, Any], group: str) -> Entry:
    rows = [(None, None) if point is None else point for point in landmarks["points"]]
    if any(len(row) != 2 for row in rows):
        raise TrackerError("each point should be [y, x]")
    points = np.array(rows, float).reshape(-1, 2)[:, ::-1]
    contours = contours_from_edges(landmarks.get("connectivity") or (), len(points))
    return Entry(points, contours, place=group and f"group {group}")


def dump(entries: list[Entry], scheme: Scheme) -> str:
    points = entries[0].points
    rows = np.where(present(points)[:, None], points[:, ::-1].astype(object), np.array(None)).tolist()
    group = {
        "labels": [{"label": "all", "mask": list(range(scheme.count))}],
        "landmarks": {"connectivity": scheme.edges.tolist(), "points": rows},
    }
    return json.dumps({"groups": {"LJSON": group}, "version": 3}) + "\n"
