"""COCO keypoints, as CVAT exports them: many photos, x, y and visibility, 0-based."""

import json
from typing import Any

import numpy as np

from tracker.data.annotations.entry import (
    DECIMALS,
    Entry,
    ForeignFileError,
    bounds,
    contours_from_edges,
    point_names,
    present,
)
from tracker.model.scheme import Contour, Scheme


def parse(data: bytes) -> list[Entry]:
    document = json.loads(data)
    listed = document.get("annotations") if isinstance(document, dict) else None
    shapes = [
        shape
        for shape in (listed if isinstance(listed, list) else ())
        if isinstance(shape, dict) and shape.get("keypoints") and shape.get("iscrowd") not in (1, "1")
    ]
    if not shapes:
        raise ForeignFileError("holds no landmarks: expected annotations with keypoints, as in COCO")
    images = {str(image["id"]): image for image in document["images"]}
    contours = {str(category["id"]): _contours(category) for category in document.get("categories", ())}
    entries = (_entry(shape, number, images, contours) for number, shape in enumerate(shapes, 1))
    return [entry for entry in entries if entry.fault or present(entry.points).any()]


def _contours(category: dict[str, Any]) -> tuple[Contour, ...]:
    edges = category.get("skeleton") or ()
    ends = [int(end) for edge in edges for end in edge]
    count = len(category.get("keypoints") or ()) or max(ends, default=0) + 1
    return contours_from_edges(edges, count, first=0 if 0 in ends else 1)  # some tools count from 0


def _entry(shape: dict[str, Any], number: int, images: dict[str, Any], contours: dict[str, Any]) -> Entry:
    place = f"annotation {shape.get('id', number)}"
    if (image := images.get(str(shape.get("image_id")))) is None:
        return Entry(np.empty((0, 2)), place=place, fault=f"no image has the id {shape.get('image_id')}")
    place = f"{image['file_name']}, {place}"
    try:
        triples = np.array(shape["keypoints"], float).reshape(-1, 3)
    except (TypeError, ValueError):
        return Entry(np.empty((0, 2)), place=place, fault="keypoints should be x, y and v for each point")
    size = int(image.get("width") or 0), int(image.get("height") or 0)
    return Entry(
        np.where(triples[:, 2:] > 0, triples[:, :2], np.nan),
        contours.get(str(shape.get("category_id")), ()),
        str(image["file_name"]),
        size if min(size) > 0 else None,
        place,
    )


def dump(entries: list[Entry], scheme: Scheme) -> str:
    images: dict[str, dict[str, Any]] = {}
    shapes: list[dict[str, Any]] = []
    for entry in entries:
        width, height = entry.size or (0, 0)
        image = {"id": len(images) + 1, "file_name": entry.image, "width": width, "height": height}
        image_id = images.setdefault(entry.image, image)["id"]
        if len(entry.points):
            shapes.append({"id": len(shapes) + 1, "image_id": image_id, "category_id": 1, **_shape(entry)})
    category = {
        "id": 1,
        "name": "face",
        "supercategory": "",
        "keypoints": point_names(scheme.count),
        "skeleton": (scheme.edges + 1).tolist(),
    }
    document = {"info": {}, "licenses": [], "categories": [category], "images": list(images.values())}
    return json.dumps(document | {"annotations": shapes}) + "\n"


def _shape(entry: Entry) -> dict[str, Any]:
    left, top, right, bottom = bounds(entry.points)
    width, height = round(right - left, DECIMALS), round(bottom - top, DECIMALS)
    labelled = present(entry.points).tolist()
    triples = [
        (*point, 2) if known else (0, 0, 0)
        for point, known in zip(entry.points.tolist(), labelled, strict=True)
    ]
    return {
        "keypoints": [value for triple in triples for value in triple],
        "num_keypoints": sum(labelled),
        "bbox": [left, top, width, height],
        "area": round(width * height, DECIMALS),
        "segmentation": [],
        "iscrowd": 0,
    }
