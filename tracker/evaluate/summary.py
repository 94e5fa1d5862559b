"""What a model holds, in figures."""

import json
from dataclasses import asdict
from typing import Any

from tracker.model.appearance import AppearanceModel, TextureModel
from tracker.model.classic import PixelStage, ProfileStage
from tracker.model.features import Features, Patch
from tracker.model.model import Model
from tracker.model.shape import ShapeModel
from tracker.model.stage import CascadeStage

Part = ShapeModel | TextureModel | AppearanceModel


def parts(model: Model) -> dict[str, Part]:
    """The three principal component analyses."""
    return {"shape": model.shape, "texture": model.appearance.texture, "combined": model.appearance}


def _shares(part: Part) -> list[float]:
    """Each kept mode's % of the variance of all modes."""
    return (100 * part.variances[: len(part.deviations)].astype(float) / part.variances.sum()).tolist()


def _features(features: Features) -> str:
    if isinstance(features, Patch):
        return f"HOG of the shape-free texture, {features.frame.width}x{features.frame.height}"
    return f"strips along the normals, {1 / features.spacing:.0f} samples a radius"


def _stage(stage: CascadeStage | PixelStage | ProfileStage) -> str:
    if isinstance(stage, CascadeStage):
        return "Descent on " + " and ".join(map(_features, stage.regressor.features))
    if isinstance(stage, PixelStage):
        return f"AAM on pixels, over pose and {'combined' if stage.combined else 'shape'} parameters"
    return f"ASM on Mahalanobis profiles, {1 / stage.spacing:.0f} samples a radius"


def summarise_model(model: Model) -> dict[str, Any]:
    """The figures of `tracker inspect --json`."""
    layout = model.appearance.texture.layout
    return {
        "points": model.scheme.count,
        "contours": len(model.scheme.contours),
        "symmetric": bool(model.scheme.mirror),
        "triangles": len(layout.frame.triangles),
        "texture_frame": [layout.frame.width, layout.frame.height],
        "texture_samples": layout.samples // layout.channels,
        "texture_channels": layout.channels,
        **{f"{kind}_variance": _shares(part) for kind, part in parts(model).items()},
        "search": model.search,
        "stages": [_stage(stage) for stage in model.stages],
        "detector": model.detector is not None,
        "head_pose": model.shape3d is not None,
        "groups": {group.name: list(group.points) for group in model.scheme.groups},
        "outputs": [output.name for output in model.verifier.outputs] if model.verifier else [],
        **asdict(model.provenance),
        "config": json.loads(model.config),
    }


def describe(figures: dict[str, Any]) -> str:
    """The result of `summarise_model`, for people."""
    width, height = figures["texture_frame"]
    kind = "colour" if figures["texture_channels"] == 3 else "grey"
    rows = {
        "Landmarks": f"{figures['points']} on {figures['contours']} contours"
        + ", symmetric" * figures["symmetric"],
        "Texture": f"{figures['texture_samples']:,} {kind} "
        f"sample positions in a {width}x{height} frame of {figures['triangles']} triangles",
    }
    for kind in ("shape", "texture", "combined"):
        modes = figures[f"{kind}_variance"]
        first = ", ".join(f"{share:.2f}" for share in modes[:5]) + ", ..." * (len(modes) > 5)
        rows[f"{kind.capitalize()} modes"] = f"{len(modes)}, with {sum(modes):.1f}% of the variance ({first})"
    rows["Search"] = figures["search"]
    rows |= {f"Stage {number}": stage for number, stage in enumerate(figures["stages"])}
    rows |= {
        name: "yes" if figures[key] else "no"
        for name, key in (("Detector", "detector"), ("Head pose", "head_pose"))
    }
    rows["Groups"] = ", ".join(figures["groups"]) or "none"
    rows["Predicts"] = ", ".join(figures["outputs"]) or "points alone"
    rows["Terms"] = figures["terms"] or "not stated"
    rows["Base"] = figures["base"] or "none"
    for number, source in enumerate(figures["sources"], 1):
        rows[f"Source {number}"] = "; ".join(filter(None, source.values()))
    return "\n".join(f"{name:16}{text}" for name, text in rows.items())
