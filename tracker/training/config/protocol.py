"""How a config is cross-validated. Light to import, so that any config can embed it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Start = Literal["detector", "displaced", "eyes"]


class Protocol(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    start: Start = Field(
        "detector",
        description="Where each fit starts: from the `detector`, from the mean shape `displaced` by a tenth "
        "of its size in each of four directions, or from the mean shape placed on the labelled `eyes`.",
    )
    folds: Annotated[int, Field(ge=2)] | Literal["leave-one-out"] = Field(
        5, description="How many folds to split the examples into, or `leave-one-out`."
    )
    splits: int = Field(0, ge=0, description="Use this many random splits in place of the folds.")
    test_share: float = Field(0.3, gt=0, lt=1, description="The share of a random split that is tested.")
    frontal: int | None = Field(
        None, ge=2, description="Use only this many examples: those most like their own mirror images."
    )
