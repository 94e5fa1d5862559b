import re
from pathlib import Path

import pytest
import yaml
from pydantic import BaseModel

from tracker import TrackerError
from tracker.training.config.load import load_config
from tracker.training.config.schema import Config

ROOT = Path(__file__).resolve().parents[2]


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.yaml").write_bytes(text.encode(encoding))
    return load_config(tmp_path / "config.yaml")


def test_paths_are_relative_to_the_config(tmp_path):
    config = load(tmp_path, "data: a\nextra: [{data: [b]}]\nbase: c.model")
    assert (config.data, config.extra[0].data) == ([tmp_path / "a"], [tmp_path / "b"])
    assert config.base == str(tmp_path / "c.model")
    assert load_config(tmp_path / "config.yaml", "other").data == [Path("other")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_reads_alike_as_editors_save_it(tmp_path, encoding):
    typed = load(tmp_path, "\r\nData: café\r\n\r\nsearch: AAM  \r\nSEED: 3\r\n", encoding)
    assert typed == load(tmp_path, "data: café\nsearch: aam\nseed: 3")


def test_a_folder_named_by_a_number_or_a_date_is_still_a_folder(tmp_path):
    assert [path.name for path in load(tmp_path, "data: [007, 2024-01-31, no]").data] == [
        "007",
        "2024-01-31",
        "no",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dta: a", "unknown key 'dta': did you mean 'data'"),
        ("stages: [{size: 48}, {sise: 48}]", "'stages.1.sise': did you mean 'size'"),
        ("search: fast", "search cannot be 'fast': expected 'cascade', 'aam', 'asm' or 'alternate'"),
        ("holdout: 3", "holdout cannot be 3: expected less than or equal to 0.5"),
        ("shape_modes: many", "shape_modes cannot be 'many'.*'parallel'"),
        ("contours: [{closed: true}]", "contours.0.points is missing"),
        ("seed: 1\nseed: 2", "line 2: 'seed' is given twice"),
        ("data: a\n\tseed: 2", "line 2: found a tab"),
        ("data:", "data is missing"),
        ("data:a", "must hold keys and values"),
        ("data: !!python/object/apply:os.getcwd []", "line 1"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, text, message):
    with pytest.raises(TrackerError, match=message) as raised:
        load(tmp_path, text)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.name)
def test_the_shipped_configs_are_valid(path):
    assert load_config(path).data


def sections(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [found for member in getattr(annotation, "__args__", ()) for found in sections(member)]


def reference(section, prefix=""):
    for name, field in section.model_fields.items():
        value = (
            yaml.safe_dump([field.default], default_flow_style=True)[1:-2]
            if not (field.is_required() or isinstance(field.default, BaseModel | tuple))
            else None
        )
        default = "required" if field.is_required() else "" if value in (None, "null") else f"`{value}`"
        yield f"| `{prefix}{name}` | {default} | {field.description} |"
        for inner in sections(field.annotation):
            yield from reference(inner, f"{prefix}{name}.")


def test_the_reference_gives_every_key_with_its_default_and_meaning():
    assert re.findall(r"^\| `.*", (ROOT / "docs/config.md").read_text(), re.MULTILINE) == list(
        reference(Config)
    )
