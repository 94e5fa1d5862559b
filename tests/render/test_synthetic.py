import drawn
import numpy as np
import pytest

from tracker.render.synthetic import SyntheticClip
from tracker.warp.software import SoftwareWarper


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("margin", [0, 0.4])
def test_the_true_points_lie_on_the_drawn_object(colour, margin):
    appearance = drawn.learn(drawn.draw_examples(12), colour=colour, margin=margin)
    clip = SyntheticClip(appearance, (400, 300))

    def misfit(image, points):
        return appearance.texture.reconstruction_error(appearance.sample(SoftwareWarper(), image, points))

    frames = [clip.frame(seconds) for seconds in (0, 1.7, 8.2)]
    for image, points in frames:
        assert (image.shape, image.dtype, points.shape) == ((300, 400, 3), np.uint8, (36, 2))
        assert all(misfit(image, points) < misfit(image, points + step) for step in [*np.eye(2), *-np.eye(2)])
    assert np.abs(frames[0][1] - frames[1][1]).max() > 10
    assert (SyntheticClip(appearance, (400, 300)).frame(1.7)[0] == frames[1][0]).all()
