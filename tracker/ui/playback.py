"""Taking frames from a source at the right moment, without ever blocking the window for long."""

import time

from tracker.io.sources import Frame, Source

PATIENCE = 0.02  # seconds to wait for a frame before the window gets its turn
LONGEST_GAP = 1.0  # a recording's drop-out is not sat through
LONGEST_LAG = 0.25  # after a stall, carry on from there and do not race to catch up


class Playback:
    """A live source sets its own pace. A file plays by its times, and loses no frame however late."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._next: Frame | None = None
        self._start: float | None = None
        self._arrived = time.perf_counter()
        self.late = False
        """Whether the frame after the last one is already due."""

    @property
    def ended(self) -> bool:
        return self._source.ended and self._next is None

    @property
    def stalled(self) -> bool:
        return self._source.live and time.perf_counter() - self._arrived > 1

    def restart(self) -> None:
        """Make the next frame due at once, as after a pause."""
        self._start, self._arrived = None, time.perf_counter()

    def take(self) -> Frame | None:
        """The next frame, or None if it is not there or not due within a moment."""
        frame = self._next = self._next or self._source.read(PATIENCE)
        if frame is None:
            return None
        self._arrived = now = time.perf_counter()
        if not self._source.live:
            if self._start is None or not -LONGEST_LAG < self._start + frame.seconds - now < LONGEST_GAP:
                self._start = now - frame.seconds
            early = self._start + frame.seconds - now
            time.sleep(min(max(early, 0), PATIENCE))
            if early > PATIENCE:
                return None
            self.late = early < -1 / self._source.fps
        self._next = None
        return frame
