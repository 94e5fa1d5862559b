import json
import os

import numpy as np
import pytest

from tracker import Tracker, TrackerError, load_model, save_model
from tracker.model.file import bundled_model


def rewritten(path, change):
    save_model(load_model(), path, force=True)
    with np.load(path) as stored:
        arrays = dict(stored)
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    with path.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path


def test_a_model_is_saved_as_it_was_loaded(tmp_path):
    save_model(load_model(), tmp_path / "original.model")
    save_model(load_model(tmp_path / "original.model"), tmp_path / "copy.model")
    with np.load(tmp_path / "copy.model") as copy, np.load(tmp_path / "original.model") as original:
        assert copy.files == original.files
        assert all(np.array_equal(copy[name], original[name]) for name in copy.files)


def test_the_bundled_model_is_small_and_names_no_folder():
    assert bundled_model().stat().st_size <= 8e6
    assert "/" not in load_model().config


def test_nothing_is_replaced_unless_forced_nor_by_a_write_that_fails(tmp_path, monkeypatch):
    path, model = tmp_path / "old.model", load_model()
    path.write_text("old")
    with pytest.raises(TrackerError, match="already exists"):
        save_model(model, path)

    def interrupted(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save_model(model, path, force=True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("old.model", "old")]


@pytest.mark.parametrize("seed", range(8))
def test_a_cut_or_scrambled_file_gives_one_line(tmp_path, seed):
    rng, data = np.random.default_rng(seed), bytearray(bundled_model().read_bytes())
    at = int(rng.integers(len(data) - 50_000)) * (seed > 0)
    data[at : at + 2000 if seed % 2 else None] = rng.bytes(2000 * (seed % 2))
    (tmp_path / "bad.model").write_bytes(data)
    with pytest.raises(TrackerError, match=r"^[^\n]*bad.model is (a )?damaged[^\n]*$"):
        load_model(tmp_path / "bad.model")


def test_every_array_with_a_row_missing_is_refused_before_a_kernel_reads_it(tmp_path):
    with np.load(rewritten(tmp_path / "good.model", lambda *_: None)) as stored:
        names = [name for name in stored.files if name.startswith(("model.stages.0", "model.detector"))]
    for name in (name for name in names if not name.endswith(("triangles", "pivot"))):
        path = rewritten(
            tmp_path / "bad.model", lambda _, arrays, name=name: arrays.update({name: arrays[name][1:]})
        )
        with pytest.raises(TrackerError, match="damaged"):
            load_model(path)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("stages.0.regressor.features.0.anchors", 68),
        ("stages.0.regressor.features.0.frame.triangles", -1),
        ("stages.0.regressor.network.windows", 10**6),
        ("detector.ranker.windows", 392),
        ("shape.mean", np.nan),
    ],
)
def test_an_index_out_of_range_is_refused(tmp_path, name, value):
    with pytest.raises(TrackerError, match="damaged"):
        load_model(rewritten(tmp_path / "bad.model", lambda _, arrays: arrays[f"model.{name}"].fill(value)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda model: model.update(stages=[]), "no cascade stage"),
        (lambda model: model["detector"]["hog"].update(cell=8), "asks for 8"),
        (lambda model: model["thresholds"].pop("accept"), "damaged"),
        (lambda model: model["stages"][0].update(kind="Model"), "damaged"),
    ],
)
def test_a_header_that_this_release_cannot_run_is_refused_on_loading(tmp_path, change, cause):
    with pytest.raises(TrackerError, match=cause):
        load_model(rewritten(tmp_path / "bad.model", lambda header, _: change(header["model"])))


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model["roi"].update(radius=12),
        lambda model: model["stages"][-1]["regressor"]["features"][0].update(gain=0.4),
        lambda model: model["verifier"]["regressor"]["features"][0]["hog"].update(floor=5000),
        lambda model: model["schedule"].update(restarts=0),
        lambda model: model["thresholds"].update(accept=1000),
    ],
)
def test_the_fit_follows_the_files_own_definitions(tmp_path, astronaut, change):
    def found(path):
        return [(face.points.tolist(), face.confidence) for face in Tracker(model=path).find(astronaut)]

    assert found(rewritten(tmp_path / "a.model", lambda header, _: change(header["model"]))) != found(None)


class Trap:
    """Unpickling this makes a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_pickled_objects_are_never_loaded(tmp_path):
    trap = np.array([Trap(tmp_path / "sprung")])
    path = rewritten(tmp_path / "bad.model", lambda _, arrays: arrays.update({"model.shape.mean": trap}))
    with pytest.raises(TrackerError, match="damaged"):
        load_model(path)
    assert not (tmp_path / "sprung").exists()


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(TrackerError, match="upgrade"):
        load_model(rewritten(tmp_path / "new.model", lambda header, _: header.update(version=99)))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(TrackerError, match=r"nowhere\.model: No such file"):
        load_model(tmp_path / "nowhere.model")
