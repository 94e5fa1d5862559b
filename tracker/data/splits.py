"""Splitting examples so that nobody is on both sides."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Literal

from tracker.data.example import Example


def with_people(examples: Iterable[Example], person: Literal["photo", "folder"]) -> list[Example]:
    """The examples, where the labels name nobody, as of one person for each photo or each folder."""
    return [
        each if each.person or person == "photo" else replace(each, person=str(each.image.parent))
        for each in examples
    ]


def _person(example: Example) -> str:
    return example.person or str(example.image)


def people_in(examples: Iterable[Example]) -> list[str]:
    return list(dict.fromkeys(map(_person, examples)))


def split(examples: Sequence[Example], held: Collection[str]) -> tuple[list[Example], list[Example]]:
    """The examples of everyone else, and those of the people `held`."""
    held = set(held)
    return [e for e in examples if _person(e) not in held], [e for e in examples if _person(e) in held]
