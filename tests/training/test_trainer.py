import io
import json
import re
from contextlib import redirect_stderr
from dataclasses import replace

import numpy as np
import pytest
from kites import clutter, draw_kite, write_kites

import tracker
from tracker import Tracker, TrackerError, load_model, save_model
from tracker.cli.main import main
from tracker.data.examples import load_examples
from tracker.model.provenance import Provenance, Source
from tracker.training.config.load import parse_config
from tracker.training.learners.verifier import _on_backgrounds
from tracker.training.sampler import TrainingSet
from tracker.training.trainer import train_model

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The folder, the model and the messages from training on a config of one line."""
    folder = tmp_path_factory.mktemp("kites")
    write_kites(folder / "photos", 30)
    (folder / "kite.yaml").write_text("data: photos\n")
    with redirect_stderr(io.StringIO()) as messages:
        assert main(["train", str(folder / "kite.yaml"), "-o", str(folder / "kite.model")]) == 0
    return folder, load_model(folder / "kite.model"), messages.getvalue()


def errors(model, change=np.asarray):
    finder, rng = Tracker(model=model), np.random.default_rng(1)
    pairs = [(finder.find(change(image)), truth) for image, truth in (draw_kite(rng) for _ in range(20))]
    return np.array(
        [np.linalg.norm(faces[0].points - truth, axis=1).mean() if faces else 20 for faces, truth in pairs]
    )


def test_it_says_what_it_chose_and_how_well_it_does(trained):
    _, model, messages = trained
    assert "Points: 11" in messages
    assert "no symmetry" in messages
    fitted, mean = map(
        float, re.search(r"3 held-out examples: ([\d.]+) px.*: ([\d.]+) px", messages).groups()
    )
    assert fitted < mean / 2
    losses = [float(loss) for loss in re.findall(r"validation loss ([\d.]+)", messages)]
    assert len(losses) == len(model.cascade) and losses[-1] < losses[0]
    assert json.loads(model.config)["samples"] > 0


def test_the_model_finds_unseen_objects_unaided(trained):
    assert errors(trained[1]).max() < 2


def test_the_model_notices_when_its_object_is_gone(trained, astronaut):
    follower, rng = Tracker(model=trained[1]), np.random.default_rng(2)
    (kite,) = follower.step(draw_kite(rng)[0])
    assert kite.expression is None
    assert not any(follower.step(clutter(rng)) for _ in range(20))
    assert follower.find(astronaut) == []


def test_the_model_records_through_the_command(trained, tmp_path):
    folder = trained[0]
    assert (
        main(
            [
                "fit",
                str(folder / "photos"),
                "--model",
                str(folder / "kite.model"),
                "-o",
                str(tmp_path / "a.csv"),
            ]
        )
        == 0
    )
    assert tracker.read_recording(tmp_path / "a.csv")["points"].shape == (30, 11, 2)


def test_fine_tuning_learns_a_new_look_and_keeps_the_old(trained, tmp_path):
    folder, base, _ = trained
    # The new look is only in `extra`, which must count.
    extra = [{"data": write_kites(tmp_path / "new", 15, np.invert), "share": 0.5}]
    keys = {"data": write_kites(tmp_path / "old", 3), "extra": extra, "base": str(folder / "kite.model")}
    tuned = tracker.train(keys | {"holdout": 0, "terms": "Kites only", "sources": [{"name": "Drawings"}]})
    assert tuned.provenance == Provenance("Kites only", (Source("Drawings"),), "kite.model")
    assert errors(tuned, np.invert).mean() < errors(base, np.invert).mean() / 2
    assert errors(tuned).mean() < errors(base).mean() + 0.5


def test_a_base_with_other_points_is_refused(trained):
    with pytest.raises(TrackerError, match="11 points and the base has 68"):
        tracker.train({"data": trained[0] / "photos", "base": "default"})


def test_the_seed_alone_decides_the_model(trained, tmp_path):
    examples, _ = load_examples([trained[0] / "photos"])
    files = []
    for number, seed in enumerate([3, 3, 4]):
        config = parse_config(
            {"seed": seed, "samples": 5000, "stages": [{"size": 32}, {"kind": "asm"}]}, tmp_path
        )
        save_model(train_model(config, examples, detection=False), tmp_path / f"{number}.model")
        files.append((tmp_path / f"{number}.model").read_bytes())
    assert files[0] == files[1] != files[2]


def test_an_interrupted_run_resumes_to_the_same_model_and_leaves_nothing(
    trained, tmp_path, monkeypatch, capsys
):
    stages = "[{size: 32, hidden: 8}, {size: 32, hidden: 8}]"
    (tmp_path / "a.yaml").write_text(
        f"data: {trained[0] / 'photos'}\nsamples: 5000\nepochs: 1\nstages: {stages}"
    )

    def interrupt(*_):
        raise KeyboardInterrupt

    def run(name):
        return main(["train", str(tmp_path / "a.yaml"), "-o", str(tmp_path / name)])

    assert run("whole.model") == 0
    with monkeypatch.context() as patch:
        patch.setattr("tracker.training.trainer.learn_verifier", interrupt)
        assert run("broken.model") == 130
    assert run("broken.model") == 0
    assert capsys.readouterr().err.count("resumed from its checkpoint") == 3
    assert (tmp_path / "broken.model").read_bytes() == (tmp_path / "whole.model").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.yaml", "broken.model", "whole.model"]


def test_scenes_that_give_the_verifier_no_sample_do_no_harm(trained):
    model = trained[1]
    blank = TrainingSet(
        [], [np.zeros((9, 9), np.uint8)], model.scheme, model.shape.mean, model.schedule, model.roi, 0
    )
    deaf = replace(model.detector, biases=model.detector.biases - 1e6)
    for seed in range(8):
        fits = _on_backgrounds(blank, model.cascade, model.verifier, deaf, 1, np.random.default_rng(seed))
        assert fits.codes.shape == (len(fits.errors), model.verifier.regressor.features[0].size(11))


def test_an_existing_model_is_refused_before_any_work(trained, capsys):
    folder = trained[0]
    assert main(["train", str(folder / "kite.yaml"), "-o", str(folder / "kite.model")]) == 1
    assert re.fullmatch(r"tracker: .*already exists.*\n", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"anchors": [0, 1, 11]}, "anchors names point 11"),
        ({"mirror": [[0, 1], [1, 2]]}, "each point once"),
        ({"track_from": 9}, "track_from"),
        ({"samples": 10**6, "stages": [{"size": 256}] * 2}, "samples cannot be"),
        ({"data": []}, "names no examples"),
    ],
)
def test_a_config_that_does_not_suit_the_examples_is_named(trained, keys, cause):
    with pytest.raises(TrackerError, match=cause):
        tracker.train({"data": trained[0] / "photos"} | keys)
