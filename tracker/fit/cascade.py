"""The default search: cascaded regression, after Xiong and De la Torre's supervised descent (2013)."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tracker.arrays import Array, Points
from tracker.fit.state import State
from tracker.geometry import as_complex
from tracker.model.schedule import Schedule


class Cascade:
    """A `Search` that runs learnt steps on a `Schedule`. The trainer gets its samples from this same code.

    A step moves the state's points, and returns how far in radii.
    """

    def __init__(self, state: State, steps: Sequence[Callable[[], float]], schedule: Schedule) -> None:
        self.state, self.steps, self.schedule = state, steps, schedule

    def _run(self, image: Array, first: int, last: int | None = None) -> None:
        self.state.load_roi(image)
        for step in self.steps[first:last]:
            step()

    def place(self, image: Array, start: Points) -> None:
        """Run the coarse stages from the mean shape in the pose of `start`."""
        self.state.points[:] = start
        self.state.reset_shape()
        self._run(image, 0, self.schedule.coarse)

    def approach(self, image: Array) -> None:
        """Bring the state's points close enough to follow from."""
        self._run(image, 0, max(self.schedule.track_from, self.schedule.coarse))

    def follow(self, image: Array, start: Points, moved: float = math.inf) -> None:
        schedule, steps = self.schedule, self.steps
        self.state.load(image, start)
        first = schedule.settled_from
        if not (
            first > schedule.track_from and moved < schedule.settled and steps[first]() < schedule.settled
        ):
            first = schedule.track_from
            if steps[first]() > schedule.astray:
                self._run(image, 0, first + 1)
        for step in steps[first + 1 :]:
            step()

    def converge(self, image: Array, start: Points) -> None:
        self.state.points[:] = start
        self.acquire(image)

    def acquire(self, image: Array) -> None:
        self.approach(image)
        self.follow(image, self.state.points)

    def restarts(self, image: Array, start: Points) -> Iterator[None]:
        """Refit from each of several starts around `start`, pausing with each fit in the state."""
        schedule, shape = self.schedule, as_complex(start)
        centre, size = shape.mean(), shape.std()
        for phase in np.exp(2j * np.pi * np.arange(schedule.restarts) / schedule.restarts):
            scale_rotation = np.exp(schedule.restart_scale * phase**2)
            shift = schedule.restart_shift * phase * size
            self.state.shared.points[:] = (shape - centre) * scale_rotation + centre + shift
            self._run(image, max(schedule.track_from, len(self.steps) - schedule.restart_stages))
            yield
