"""The one interface to frames, read ahead by a thread so that decoding overlaps tracking."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple, Self

from tracker.arrays import Array

DEFAULT_FPS = 30.0
READ_AHEAD_BYTES = 16 * 2**20

Images = Generator[tuple[float, Array], None, None]


class Frame(NamedTuple):
    """`number` counts from 0, `seconds` always increases, and `image` is uint8 BGR."""

    number: int
    seconds: float
    image: Array


class Source:
    """Frames in order. Iterate over it, or poll `read`; then `close` it, or use it in a `with`.

    `images` makes the generator of times and images. It is handed an event that is set on closing.
    `count` and `fps` are only hints. A `live` source sets its own pace. `newest` drops unread frames.
    """

    def __init__(
        self,
        name: str,
        images: Callable[[threading.Event], Images],
        *,
        fps: float = DEFAULT_FPS,
        count: int | None = None,
        live: bool = False,
        camera: bool = False,
        newest: bool = False,
    ) -> None:
        self.name, self.fps, self.count, self.live, self.camera = name, fps, count, live, camera
        self.ended = False
        self._number = 0
        self._waiting: deque[tuple[float, Array]] = deque(maxlen=1 if newest else None)
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._finished = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._fill, args=[images(self._closing)], daemon=True)
        self._thread.start()

    def _fill(self, images: Images) -> None:
        try:
            for seconds, image in images:
                room = min(max(READ_AHEAD_BYTES // image.nbytes, 2), 32)
                with self._changed:
                    self._waiting.append((seconds, image))
                    self._changed.notify()
                    while len(self._waiting) >= room and not self._closing.is_set():
                        self._changed.wait()
                if self._closing.is_set():
                    break
        except Exception as error:  # raised by `read`, after the frames that came before it
            self._error = error
        finally:
            images.close()
            with self._changed:
                self._finished = True
                self._changed.notify()

    def read(self, timeout: float | None = None) -> Frame | None:
        """The next frame. None if `timeout` seconds pass first, or at the end, which sets `ended`.

        A source that breaks off raises TrackerError after its last frame.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._finished, timeout)
            if self._waiting:
                self._number += 1
                self._changed.notify()
                return Frame(self._number - 1, *self._waiting.popleft())
            self.ended = self._finished
        if self.ended and (error := self._error):
            self._error = None
            raise error
        return None

    def __iter__(self) -> Iterator[Frame]:
        while not self.ended:
            if frame := self.read(0.25):  # Windows holds Ctrl-C back during an endless wait
                yield frame

    def close(self) -> None:
        with self._changed:
            self._closing.set()
            self._changed.notify_all()
        # A driver that never returns from a read must not keep the program from ending.
        self._thread.join(2 if self.live else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
