"""What a model learnt from, and on what terms it may be used."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """A data set or teacher, the people to credit for it, and its licence."""

    name: str
    credit: str = ""
    terms: str = ""


@dataclass(frozen=True)
class Provenance:
    """`terms` is empty where the trainer was told none. `base` names the model that this was tuned from."""

    terms: str = ""
    sources: tuple[Source, ...] = ()
    base: str | None = None
