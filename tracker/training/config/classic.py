"""The settings of the papers' stages. Light to import, so that any config can embed them."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tracker.training.config.appearance import Count, Share


class PixelConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    updates: Literal["combined", "shape"] = Field(
        "combined",
        description="What is searched beside the pose: the `combined` appearance parameters (Stegmann), "
        "or the `shape` parameters, against the mean texture (Wang).",
    )
    learner: Literal["jacobian", "regression"] = Field(
        "jacobian", description="A fixed `jacobian`, or principal component `regression`."
    )
    perturbations: Literal["table"] | Annotated[int, Field(ge=1, le=1000)] = Field(
        "table", description="Stegmann's Table 1, or this many random ones for each example (Wang)."
    )
    subsample: int = Field(1, ge=1, description="Perturb only the first example and then every nth.")
    components: Count | Share = Field(
        0.95, description="The regression's components: a count, or a share of the residuals' variance."
    )

    @model_validator(mode="after")
    def _jacobian_needs_the_table(self) -> Self:
        if self.learner == "jacobian" and self.perturbations != "table":
            raise ValueError("a Jacobian moves one parameter at a time: use `perturbations: table`")
        return self


class ProfileConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    resolutions: list[Annotated[float, Field(ge=2, le=512)]] = Field(
        [11, 22, 44], min_length=1, max_length=8, description="Samples in a shape radius, at each level."
    )
    length: int = Field(12, ge=2, le=64, description="The derivatives in a profile.")
    reach: int = Field(2, ge=1, le=64, description="How many samples a landmark may move in one iteration.")
