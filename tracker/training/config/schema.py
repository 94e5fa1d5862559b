"""A training config's keys."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from tracker.model.provenance import Provenance, Source
from tracker.model.schedule import Thresholds
from tracker.training.config.appearance import AppearanceConfig, Keep
from tracker.training.config.classic import PixelConfig, ProfileConfig
from tracker.training.config.protocol import Protocol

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


class Sizes(Section):
    size: int = Field(
        64, ge=32, le=256, multiple_of=16, description="The resolution, in pixels across the reference frame."
    )
    hidden: int = Field(128, ge=0, le=1024, description="Hidden units.")
    filters: int = Field(16, ge=4, le=64, description="Filters on each window of features.")


class StageConfig(Sizes):
    kind: Literal["aam", "asm"] = Field(
        "aam", description="`aam` reads the shape-free texture, and `asm` a strip across each landmark."
    )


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
        [], description="More examples for the stages, detector and verifier, but not for the modes."
    )
    backgrounds: Paths = Field(
        [],
        description="Photos with no object, or folders of them. The examples' surroundings are used too.",
    )
    skip_bad: bool = Field(False, description="Leave out bad examples with a warning, instead of stopping.")
    base: str | None = Field(None, description="Fine-tune this model: `default`, or a model's path.")
    retain: float = Field(
        1.0,
        ge=0,
        le=1,
        description="How firmly fine-tuning keeps what the base does. Use 0 to learn another convention "
        "from hundreds of examples.",
    )
    terms: str = Field("", description="The terms on which the model may be used, beside any base's.")
    sources: list[SourceConfig] = Field([], description="What the model's file credits, beside any base's.")
    seed: int = Field(0, ge=0, description="The same seed, examples and machine give the same model.")
    holdout: float = Field(
        0.1, ge=0, le=0.5, description="The share of `data` kept out of training, to measure the model on."
    )
    person: Literal["photo", "folder"] = Field(
        "photo",
        description="What counts as one person, whose examples are never on both sides of a split. A label "
        "table can name the people itself.",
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
    settled_from: int = Field(
        0,
        ge=0,
        description="A later stage than `track_from`, at which a frame begins if the last barely moved.",
    )
    samples: int | None = Field(
        None,
        ge=5000,
        le=2_000_000,
        description="Displaced fits that each stage learns from. By default it grows with the examples.",
    )
    epochs: float = Field(
        8.0, gt=0, le=200, description="Passes over those samples; half as many in fine-tuning."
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
        description="The dropout rate on the filters' responses. By default it shrinks as the examples grow.",
    )
    deformations: list[Deformation] = Field([], description="Ways to bend examples into new ones.")
    deformed: float = Field(0.3, gt=0, le=0.5, description="The deformed examples' share of the pictures.")
    verifier: Sizes = Field(
        Sizes(hidden=64), description="The network that scores a fit and predicts visibility."
    )
    thresholds: dict[str, float] = Field(
        {},
        description="The [scores](method.md#thresholds) that start and end a track, by name.",
    )
    evaluate: Protocol = Field(Protocol(), description="How `tracker evaluate` cross-validates this config.")

    @field_validator("thresholds")
    @classmethod
    def _are_thresholds(cls, given: dict[str, float]) -> dict[str, float]:
        if unknown := given.keys() - Thresholds.__dataclass_fields__.keys():
            raise ValueError(f"{min(unknown)} is not one of {', '.join(Thresholds.__dataclass_fields__)}")
        Thresholds(**given)
        return given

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
