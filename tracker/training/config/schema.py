"""A training config: its keys, and reading it from YAML."""

import difflib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from tracker.errors import TrackerError
from tracker.model.provenance import Provenance, Source
from tracker.training.config.appearance import AppearanceConfig, Keep
from tracker.training.config.classic import PixelConfig, ProfileConfig
from tracker.training.config.protocol import Protocol

MAX_BYTES = 1_000_000
_VERBATIM = ("data", "backgrounds", "base", "terms", "name", "credit")
Point = Annotated[int, Field(ge=0)]
Paths = Annotated[list[Path], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ContourConfig(Section):
    points: list[Point] = Field(min_length=1, description="The landmarks along the contour, in order.")
    closed: bool = Field(False, description="Whether the last point joins the first.")


class Move(Section):
    points: list[Point] = Field(min_length=1, description="The landmarks that move.")
    towards: list[Point] = Field(description="Where they move to: one landmark each, or one for all.")
    away_from: list[Point] = Field(
        [], description="Move along the line from these landmarks to `towards`, instead of from each point."
    )
    share: float = Field(1.0, description="This move's part of the deformation's amount.")

    @model_validator(mode="after")
    def _lengths_agree(self) -> "Move":
        if {len(self.towards), len(self.away_from) or 1} - {1, len(self.points)}:
            raise ValueError("`towards` and `away_from` need one landmark, or one for each of `points`")
        return self


class Deformation(Section):
    moves: list[Move] = Field(min_length=1, description="The moves, made together.")
    amount: tuple[float, float] = Field(description="The range of how far to go: 1 is all the way.")
    chance: float = Field(gt=0, le=1, description="The share of deformed copies that get this one.")
    gap: list[Point] = Field(
        [], description="A closed contour that opens, and is filled from an example where it is wide."
    )


class StageConfig(Section):
    kind: Literal["aam", "asm"] = Field(
        "aam", description="`aam` reads the shape-free texture, and `asm` a strip across each landmark."
    )
    size: int = Field(
        64, ge=32, le=256, multiple_of=16, description="The resolution, in pixels across the reference frame."
    )
    hidden: int = Field(128, ge=0, le=1024, description="Hidden units beside the linear update.")


class Extra(Section):
    data: Paths = Field(description="Folders or files of labelled examples.")
    share: float = Field(0.15, gt=0, le=0.5, description="Their share of the training pictures.")
    extremes: bool = Field(
        False,
        description="Use only those further from the mean shape than 99% of the main examples: for labels "
        "that follow another convention, and would contradict the main ones where both cover a view.",
    )


class SourceConfig(Section):
    name: str = Field(description="A data set or teacher that the model learns from.")
    credit: str = Field("", description="Who made it.")
    terms: str = Field("", description="Its licence.")


class Config(Section):
    data: Paths = Field([], description="Folders or files of labelled examples.")
    extra: list[Extra] = Field(
        [], description="More examples for the stages, detector and criterion, but not for the modes."
    )
    backgrounds: Paths = Field(
        [], description="Folders of photos with no object. The examples' surroundings are always used too."
    )
    skip_bad: bool = Field(False, description="Leave out bad examples with a warning, instead of stopping.")
    base: str | None = Field(None, description="Fine-tune this model: `default`, or a model's path.")
    terms: str = Field("", description="The terms on which the model may be used, beside any base's.")
    sources: list[SourceConfig] = Field([], description="What the model's file credits, beside any base's.")
    seed: int = Field(0, ge=0, description="The same seed, examples and machine give the same model.")
    holdout: float = Field(
        0.1, ge=0, le=0.5, description="The share of `data` kept out of training, to measure the model on."
    )
    contours: list[ContourConfig] | None = Field(
        None, description="How the landmarks connect. By default as in the files, or else inferred."
    )
    mirror: list[tuple[Point, Point]] | None = Field(
        None, description="The pairs that swap in a mirror; `[]` for no symmetry. Inferred by default."
    )
    groups: dict[str, Annotated[list[Point], Field(min_length=1)]] = Field(
        {},
        description="Landmarks by name. The pose is fitted to `rigid`, and `left_eye` and `right_eye` set "
        "its scale. iBUG's 68 points get their groups unasked.",
    )
    anchors: list[Point] | None = Field(
        None, min_length=3, description="The landmarks that the AAM's mesh follows. Spread out by default."
    )
    shape_modes: Keep = Field(
        40, description="Shape modes to keep: a count, a share of the variance, or `parallel`."
    )
    appearance: AppearanceConfig = Field(AppearanceConfig(), description="The texture and combined models.")
    search: Literal["cascade", "aam", "asm", "alternate"] = Field(
        "cascade",
        description="`cascade` runs `stages` once each. The papers' searches iterate: `aam` on `pixels`, "
        "`asm` on `profiles`, and `alternate` on both in turn.",
    )
    pixels: PixelConfig = Field(PixelConfig(), description="The papers' AAM.")
    profiles: ProfileConfig = Field(ProfileConfig(), description="The papers' ASM.")
    stages: list[StageConfig] | None = Field(
        None,
        min_length=2,
        max_length=16,
        description="The updates, coarse to fine. Chosen from the examples' size by default.",
    )
    track_from: int = Field(
        1, ge=0, description="The first stage that a well-predicted video frame runs, counting from 0."
    )
    samples: int | None = Field(
        None,
        ge=5000,
        le=1_000_000,
        description="Displaced fits that each stage learns from. By default it grows with the examples.",
    )
    augmentation: float | None = Field(
        None,
        ge=0,
        le=2,
        description="How often pictures are shaded, blurred, darkened and hidden. By default it grows "
        "with the examples.",
    )
    dropout: float | None = Field(
        None,
        ge=0,
        le=0.8,
        description="The share of its filters that a stage does without in each lesson. By default it "
        "shrinks as the examples grow.",
    )
    deformations: list[Deformation] = Field([], description="Ways to bend examples into new ones.")
    evaluate: Protocol = Field(Protocol(), description="How `tracker evaluate` cross-validates this config.")

    def with_paths(self, change: Callable[[Path], Path]) -> "Config":
        extra = [part.model_copy(update={"data": list(map(change, part.data))}) for part in self.extra]
        base = self.base if self.base is None or self.base.lower() == "default" else change(Path(self.base))
        paths = {key: list(map(change, getattr(self, key))) for key in ("data", "backgrounds")}
        return self.model_copy(update={**paths, "extra": extra, "base": base and str(base)})

    def provenance(self, base: Provenance | None = None) -> Provenance:
        """The model's origin. A base's terms and sources pass to what is tuned from it."""
        inherited = base or Provenance()
        terms = "; ".join(dict.fromkeys(filter(None, (inherited.terms, self.terms))))
        sources = (*inherited.sources, *(Source(**source.model_dump()) for source in self.sources))
        return Provenance(terms, tuple(dict.fromkeys(sources)), self.base and Path(self.base).name)

    def stored(self) -> str:
        """As JSON for a model's file. Paths keep their last part alone, which tells nothing of the user."""
        return self.with_paths(lambda path: Path(path.name)).model_dump_json()


def _known_keys() -> list[str]:
    schema = Config.model_json_schema()
    return [key for part in [schema, *schema["$defs"].values()] for key in part.get("properties", ())]


def _explain(error: ValidationError) -> str:
    problems, known = error.errors(), _known_keys()
    if unknown := [problem["loc"] for problem in problems if problem["type"] == "extra_forbidden"]:
        key = str(unknown[0][-1])
        close = difflib.get_close_matches(key.lower(), [other for other in known if other != key], 1)
        remedy = f"did you mean {close[0]!r}?" if close else "see docs/config.md for the keys"
        return f"unknown key {'.'.join(map(str, unknown[0]))!r}: {remedy}"

    def place(problem: Any) -> str:
        # A union reports once for each of its members, under that member's type name.
        return ".".join(str(part) for part in problem["loc"] if isinstance(part, int) or part in known)

    first = problems[0]
    allowed = dict.fromkeys(
        p["msg"].removeprefix("Input should be ") for p in problems if place(p) == place(first)
    )
    if first["type"] == "missing" or first["input"] is None:
        return f"{place(first).removesuffix('.0')} is missing: give it a value"
    reason = "expected " * first["msg"].startswith("Input should be") + ", or ".join(allowed)
    return f"{place(first) or 'the config'} cannot be {first['input']!r:.60}: {reason}"


def parse_config(keys: Mapping[str, Any], folder: Path, name: str = "config") -> Config:
    """Validate `keys`, and make their paths relative to `folder`."""
    try:
        config = Config.model_validate(keys)
    except ValidationError as error:
        raise TrackerError(f"{name}: {_explain(error)}") from None
    return config.with_paths(lambda path: folder / path.expanduser())


class _Loader(yaml.SafeLoader):
    """Takes keys and choices in any letter case, and paths and names as written, even `007` or `no`."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, value in node.value:
            name = key.value = str(key.value).lower()
            if name in seen:  # PyYAML would keep the last without a word
                raise yaml.MarkedYAMLError(problem=f"{name!r} is given twice", problem_mark=key.start_mark)
            seen.add(name)
            for item in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if isinstance(item, yaml.ScalarNode) and not item.tag.endswith(":null"):
                    if name in _VERBATIM:
                        item.tag = "tag:yaml.org,2002:str"
                    else:
                        item.value = item.value.lower()
        return super().construct_mapping(node, deep)


def load_config(path: str | Path, data: str | Path | None = None) -> Config:
    """Read a YAML config. `data` replaces its examples."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TrackerError(
                f"{path} is over {MAX_BYTES // 10**6} MB, so it is no config: name a YAML file"
            )
        keys = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise TrackerError(f"cannot read the config {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = str(error.problem).replace(
            "character '\\t' that cannot start any token", "a tab: use spaces"
        )
        raise TrackerError(f"{path}, line {line}: {problem}") from None
    except yaml.YAMLError:
        raise TrackerError(f"{path} is not UTF-8 text: save the config as UTF-8") from None
    if not isinstance(keys, dict | None):
        raise TrackerError(f"{path} must hold keys and values, such as `data: FOLDER`")
    config = parse_config(keys or {}, path.parent, str(path))
    return config if data is None else config.model_copy(update={"data": [Path(data)]})
