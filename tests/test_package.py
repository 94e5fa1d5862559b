import re
from pathlib import Path

import tracker

ROOT = Path(__file__).resolve().parents[1]


def test_every_public_name_is_listed_and_is_what_it_says():
    assert {*tracker.__all__, "__version__"} <= set(dir(tracker))
    assert all(getattr(tracker, name).__name__ == name for name in tracker.__all__)
    assert (Path(tracker.__file__).parent / "py.typed").exists()


def test_nothing_advises_installing_the_name_that_is_not_ours():
    texts = [*ROOT.glob("tracker/**/*.py"), *ROOT.glob("docs/*.md"), ROOT / "README.md"]
    advice = re.compile(r"pip install (-U )?['\"]?tracker|[ '\"]tracker\[")
    assert [path.name for path in texts if advice.search(path.read_text("utf-8"))] == []
