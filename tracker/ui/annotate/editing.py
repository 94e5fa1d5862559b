"""The edits that can be made to the work, each saved as it is made. No window is involved."""

from dataclasses import replace

import numpy as np

from tracker.arrays import Array
from tracker.data.examples import MAX_POINTS, MIN_POINTS
from tracker.errors import TrackerError
from tracker.geometry import radius
from tracker.io.images import read_image
from tracker.model.scheme import Contour
from tracker.model.shape import ShapeModel
from tracker.training.learners.shape import learn_shape_model
from tracker.ui.annotate.folder import Folder, Item, Work
from tracker.ui.annotate.follow import response


class Editing:
    """With no `model`, the frames labelled so far give the shape model."""

    def __init__(self, folder: Folder, model: ShapeModel | None) -> None:
        self._folder, self._model = folder, model
        self._history: list[Work] = []
        self._image: tuple[str, Array] | None = None
        waiting = [index for index, item in enumerate(self.work.items) if item.status == "waiting"]
        # The frame that was being edited, unless it was finished by leaving it.
        if waiting and (self.work.item.status == "skipped" or not self.work.item.pinned):
            folder.save(self.work.but(index=waiting[0]) if self.work.count else self.work)

    @property
    def work(self) -> Work:
        return self._folder.work

    @property
    def defining(self) -> bool:
        """Whether clicks are still adding points to the scheme."""
        return not self.work.count

    @property
    def image(self) -> Array:
        if self._image is None or self._image[0] != self.work.item.name:
            self._image = self.work.item.name, read_image(self._folder.image_path(self.work.item))
        return self._image[1]

    @property
    def item(self) -> Item:
        """The current frame. If it has no points, the last labelled shape or the mean is set loose in it."""
        item = self.work.item
        if item.points or self.defining:
            return item
        size = np.array(self.image.shape[1::-1])
        items = self.work.items
        earlier = [each.shape for each in items[self.work.index :] + items[: self.work.index] if each.points]
        labelled = [each.shape for each in items if each.status == "labelled"]
        shape = self._model.mean if self._model else (labelled or earlier)[-1]
        if self._model or (shape > size).any():
            shape = size / 2 + (shape - shape.mean(0)) / radius(shape) * 0.18 * size.min()
        return item.at(shape).but(loose=True)

    def gains(self, point: int, *, alone: bool) -> Array:
        """(N, 2, 2): how far each point goes as `point` is dragged."""
        item = self.item
        if alone or self.defining or not radius(item.shape):
            return np.eye(2) * (np.arange(len(item.points)) == point)[:, None, None]
        return response(item.shape, point, item.pinned, self._shape_model(), loose=item.loose)

    def drop(self, point: int, shape: Array) -> None:
        """End a drag: keep the shape, and pin the point that was placed."""
        item = self.item.at(shape)
        if not self.defining:
            item = item.but(status="labelled", pinned=tuple(sorted({*item.pinned, point})))
        self._commit(self.work.with_item(item))

    def toggle_pin(self, point: int) -> None:
        self._commit(self.work.with_item(self.item.but(pinned=tuple(sorted({*self.item.pinned} ^ {point})))))

    def loosen(self) -> None:
        self._commit(self.work.with_item(self.item.but(pinned=(), loose=True)))

    def add_point(self, at: Array) -> None:
        item, contours = self.item, self.work.contours or (Contour(()),)
        if len(item.points) >= MAX_POINTS:
            raise TrackerError(f"A model takes at most {MAX_POINTS} points")
        contours = (*contours[:-1], Contour((*contours[-1].points, len(item.points))))
        self._commit(self.work.with_item(item.at(np.vstack([item.shape, at]))).but(contours=contours))

    def end_contour(self, *, closed: bool) -> None:
        *earlier, last = self.work.contours or (Contour(()),)
        if last.points:
            last = replace(last, closed=closed and len(last.points) > 2)
            self._commit(self.work.but(contours=(*earlier, last, Contour(()))))

    def accept(self) -> None:
        """Label the frame as it stands, and go on."""
        work, item = self.work, self.item
        if self.defining:
            if len(item.points) < MIN_POINTS or np.linalg.matrix_rank(item.shape - item.shape[0], 1.0) < 2:
                raise TrackerError(f"Click at least {MIN_POINTS} points, not all on one line")
            contours = tuple(contour for contour in work.contours if len(contour.points) > 1)
            work = work.but(count=len(item.points), contours=contours)
        elif not work.item.points:
            raise TrackerError("This shape is only a guess: drag it into place, or press S to skip the frame")
        self._commit(_onwards(work.with_item(item.but(status="labelled"))))

    def skip(self) -> None:
        """Keep the frame out of training, and go on."""
        work, item = self.work, self.work.item.but(status="skipped")
        if self.defining:
            work, item = work.but(contours=()), item.but(points=())
        self._commit(_onwards(work.with_item(item)))

    def browse(self, step: int) -> None:
        if not (self.defining and self.item.points):
            self._folder.save(self.work.but(index=(self.work.index + step) % len(self.work.items)))

    def undo(self) -> None:
        if not self._history:
            raise TrackerError("Nothing to undo")
        self._folder.save(self._history[-1])
        self._history.pop()

    def _commit(self, work: Work) -> None:
        before = self.work
        self._folder.save(work)
        self._history.append(before)

    def _shape_model(self) -> ShapeModel | None:
        if self._model:
            return self._model
        others = (item for item in self.work.items if item is not self.work.item)
        shapes = np.array([item.shape for item in others if item.status == "labelled"])
        if len(shapes) < 3:
            return None
        return learn_shape_model(shapes, 0.98, np.random.default_rng(0))


def _onwards(work: Work) -> Work:
    """At the next frame that is waiting. With none, simply the next, if there is one."""
    order = [*range(work.index + 1, len(work.items)), *range(work.index)]
    waiting = (index for index in order if work.items[index].status == "waiting")
    return work.but(index=next(waiting, min(work.index + 1, len(work.items) - 1)))
