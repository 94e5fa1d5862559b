"""A source's sound, cut to the frames of an overlay."""

from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np

from tracker.arrays import Array
from tracker.io.sources.decoder import RESTART_SECONDS, open_container
from tracker.io.sources.source import Soundtrack

RATE = 48_000
LAYOUT = "stereo"
_SLACK = RATE // 25
"""The samples by which the sound may stray from its stated times before it is padded or cut."""


class Sound:
    """Gives the samples from `start` seconds after the first frame, with silence wherever there are none."""

    def __init__(self, track: Soundtrack, start: float) -> None:
        self._container = open_container(track.path)
        self._blocks = self._placed(track.origin + start, seek=start > 2)
        self._block: tuple[int, Array] | None = (0, np.empty((2, 0), np.float32))
        self._given = 0

    def _decoded(self, seek_to: float | None) -> Iterator[av.AudioFrame]:
        stream = self._container.streams.audio[0]
        if stream.codec_context is None:
            return
        if seek_to is not None:
            with suppress(av.FFmpegError):
                self._container.seek(round(seek_to * av.time_base))
        with suppress(av.FFmpegError):  # damage is the video's to report
            for packet in self._container.demux(stream):
                with suppress(av.FFmpegError):
                    yield from packet.decode()

    def _placed(self, origin: float, *, seek: bool) -> Iterator[tuple[int, Array]]:
        """(2, n) samples, and the number of the first."""
        resampler, kind, end = None, None, None
        for frame in self._decoded(origin - 2 if seek else None):
            if resampler is None or kind != (frame.format.name, frame.layout.name, frame.sample_rate):
                kind = frame.format.name, frame.layout.name, frame.sample_rate
                resampler = av.AudioResampler("fltp", LAYOUT, RATE)
            place = (end or 0) if frame.time is None else round((frame.time - origin) * RATE)
            if end is not None and place < end - RESTART_SECONDS * RATE:
                origin -= (end - place) / RATE
                place = end
            end = place if end is None or abs(place - end) > _SLACK else end
            for block in resampler.resample(frame):
                yield end, block.to_ndarray()
                end += block.samples

    def until(self, seconds: float) -> Iterator[av.AudioFrame]:
        """The sound from where the last call ended, a second at most at a time."""
        while (count := min(round(seconds * RATE) - self._given, RATE)) > 0:
            frame = av.AudioFrame.from_ndarray(self._take(count), "fltp", LAYOUT)
            frame.sample_rate, frame.pts = RATE, self._given
            self._given += count
            yield frame

    def _take(self, count: int) -> Array:
        samples = np.zeros((2, count), np.float32)
        while self._block:
            place, block = self._block[0] - self._given, self._block[1]
            first, last = max(place, 0), min(place + block.shape[1], count)
            if first < last:
                samples[:, first:last] = block[:, first - place : last - place]
            if place + block.shape[1] > count:
                break
            self._block = next(self._blocks, None)
        return samples

    def close(self) -> None:
        self._container.close()
