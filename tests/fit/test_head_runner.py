import numpy as np

from tracker import load_model
from tracker.fit.heads import HeadRunner
from tracker.fit.state import State
from tracker.fit.step import Predictor
from tracker.model.face_heads import bundled_heads
from tracker.warp.software import SoftwareWarper


def test_heads_that_share_patches_give_what_each_gives_alone():
    model, heads = load_model(), bundled_heads()
    image = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    points = (45 * model.shape.mean + 100).astype(np.float32)
    runner = HeadRunner(heads, model, State(model.shape.mean, model.roi))
    state = State(heads.mean, heads.roi)
    state.load(image, points)
    alone = [Predictor(head, model.scheme, state, SoftwareWarper()) for head in heads.heads]
    for predictor in alone:
        predictor()
    np.testing.assert_array_equal(runner(image, points), np.concatenate([each.values for each in alone]))
    assert len(runner.chain.links) < sum(len(each.links) for each in alone)
