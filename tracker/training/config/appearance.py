"""The settings of the texture and combined models. Light to import, so that any config can embed them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=1, strict=True)]
Keep = Count | Share | Literal["parallel"]
"""How many modes a PCA keeps: a count, a share of the variance, or those that parallel analysis picks."""


class AppearanceConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    colour: bool = Field(True, description="Model blue, green and red, or else grey alone.")
    size: Annotated[int, Field(ge=16, le=512)] | Literal["full", "half"] = Field(
        128,
        description="The reference frame's longer side in pixels. `full` is the examples' mean size, "
        "and `half` is half of that, each up to 512.",
    )
    margin: float = Field(
        0.0, ge=0, le=2, description="How far past the landmarks the texture is drawn, in shape radii."
    )
    headroom: float = Field(
        0.0, ge=0, le=2, description="Extra margin at the top, in shape radii: room for a forehead and hair."
    )
    tangent: bool = Field(
        False,
        description="Scale each texture to match the mean, as Stegmann does, and not to unit variance. "
        "It suits examples that are lit alike.",
    )
    texture_modes: Keep = Field(
        32, description="Texture modes to keep: a count, a share of the variance, or `parallel`."
    )
    combined_modes: Count | Share = Field(
        0.95, description="Combined modes to keep: a count, or a share of the variance."
    )
