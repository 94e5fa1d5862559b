"""The live view: take a frame, track it, pass the faces on, and draw them on that same frame."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.face.face import Face
from tracker.gl.context import is_hardware, renderer_name
from tracker.io.recordings.lines import STDOUT
from tracker.io.settings import Destination, describe_error
from tracker.io.sources import Frame, Source
from tracker.jobs.signals import deferred_interrupts
from tracker.jobs.sinks import Sinks
from tracker.render import palette
from tracker.render.palette import Colour
from tracker.track.tracker import Tracker
from tracker.ui.playback import Playback
from tracker.ui.replay import Replay
from tracker.ui.saving import dated_path, save_image
from tracker.ui.scene import Scene
from tracker.ui.view import window_size
from tracker.ui.window import Window

KEYS = {
    "M": "mesh",
    "T": "texture",
    "P": "pose",
    "D": "3D head",
    "N": "neutral",
    "X": "reset",
    "Space": "pause",
    "R": "record",
    "S": "screenshot",
    "H": "hide",
    "Q": "quit",
}
REPLAY_KEYS = {key: KEYS.get(key, "step") for key in ("M", "T", "P", "D", "Space", "Right", "S", "H", "Q")}
NOTICE_SECONDS = 3.0
TICK = 0.1  # the longest that the window goes undrawn

log = logging.getLogger(__name__)


def choose_warper(name: str) -> str:
    """Settle `auto` for the open window. On a software renderer, OpenGL is only a slower way to the CPU."""
    if name != "auto":
        return name
    return "opengl" if is_hardware(renderer_name()) else "software"


class LiveView:
    """Shows `source` in `window` with the faces that `tracker` finds, or those of a `replay`."""

    def __init__(
        self, window: Window, source: Source, tracker: Tracker, replay: Replay | None = None
    ) -> None:
        self._window, self._source, self._tracker, self._replay = window, source, tracker, replay
        warper, keys = tracker.warper, REPLAY_KEYS if replay else KEYS
        caption = f"{warper.name} warper: {warper.renderer.partition(' (')[0]}"
        self.scene = Scene(
            tracker.model,
            warper,
            f"replay of {replay.path.name}" if replay else caption,
            list(keys.items()),
            mirrored=source.camera,
        )
        self.frame: Frame | None = None
        self.faces: Sequence[Face] = ()
        self.paused = self._stepping = False
        self._playback = Playback(source)
        self._recording: tuple[Path, Sinks] | None = None
        self._notice, self._notice_ends, self._drawn = ("", palette.WHITE), 0.0, 0.0

    def run(
        self, outputs: Sequence[Path] = (), destinations: Sequence[Destination] = (), *, force: bool = False
    ) -> None:
        """Play until the source ends or the user quits, recording to `outputs` from the first frame."""
        with Sinks(self._tracker.model, destinations=destinations) as streams:
            if outputs:
                self._start_recording(outputs, force=force)
            try:
                with deferred_interrupts() as interrupted:  # so that all outputs end on the same frame
                    while self._window.is_open and not (self._playback.ended or interrupted):
                        self.tick(streams)
            finally:
                self._stop_recording()

    def tick(self, streams: Sinks) -> None:
        """One turn of the loop. It returns within a moment, whether or not a frame came."""
        events = self._window.events(TICK if self.paused and not self._stepping else 0)
        keys = [event.name for event in events if event.kind == "key"]
        for key in keys:
            self.press(key)
        frame = self._playback.take() if self._stepping or not self.paused else None
        if frame:
            self.faces = self._replay.faces(frame) if self._replay else self._track(frame, streams)
            if self._replay:
                self._replay.check(frame, self.faces, self._tracker.fitter)
            self._arrive(frame)
        if keys or (frame and not self._playback.late) or time.perf_counter() - self._drawn > TICK:
            self._draw()
            self._window.present()

    def press(self, key: str) -> None:
        match key:
            case "m":
                self.scene.next_mode()
            case "t":
                self.scene.show_texture ^= True
            case "p":
                self.scene.show_pose ^= True
            case "d":
                self.scene.show_head ^= True
            case "h":
                self.scene.show_panels ^= True
            case "space" | "right":
                self._stepping = key == "right"
                self.paused = self._stepping or not self.paused
                self._playback.restart()
                self.scene.speed.arrivals.clear()
            case "n" if not self._replay:
                self._tracker.recalibrate()
                self._say("Neutral face reset: relax for a moment")
            case "x" if not self._replay:
                self._tracker.reset()
                self._say("Tracker reset")
            case "r" if self._recording:
                self._stop_recording()
            case "r" | "s":
                self._save(key)
            case "q" | "escape":
                self._window.close()

    def screenshot(self) -> Array:
        """The window's picture in BGR, without its passing notices."""
        self._draw(with_notices=False)
        return self._window.canvas.read()

    def _track(self, frame: Frame, streams: Sinks) -> list[Face]:
        began = time.perf_counter()
        faces = self._tracker.step(frame.image, frame.seconds, pixel_aspect=frame.pixel_aspect)
        self.scene.speed.fits.append(time.perf_counter() - began)
        streams.write(frame.number, frame.seconds, faces, frame.image)
        if self._recording:
            self._recording[1].write(frame.number, frame.seconds, faces, frame.image)
        return faces

    def _arrive(self, frame: Frame) -> None:
        self.scene.speed.count_frame()
        if self.frame is None:
            self._window.show(*window_size(frame.image))
        self.frame, self._stepping = frame, False

    def _draw(self, *, with_notices: bool = True) -> None:
        canvas, self._drawn = self._window.begin(), time.perf_counter()
        if self.frame:
            self.scene.draw(canvas, self.frame.image, self.faces, self._notices(self.frame) * with_notices)

    def _notices(self, frame: Frame) -> list[tuple[str, Colour]]:
        notices: list[tuple[str, Colour]] = []
        if self._recording:
            notices.append((f"Recording to {self._recording[0].name}", palette.RED))
        if self.paused:
            notices.append((f"Paused at frame {frame.number + 1}, {frame.seconds:.2f} s", palette.AMBER))
        elif self._playback.stalled:
            notices.append((f"Waiting for {self._source.name}", palette.AMBER))
        elif not self.faces:
            notices.append(("Nothing recorded in this frame" if self._replay else "Searching", palette.AMBER))
        if time.perf_counter() < self._notice_ends:
            notices.append(self._notice)
        return notices

    def _say(self, text: str, colour: Colour = palette.ACCENT) -> None:
        log.info("%s", text)
        self._notice, self._notice_ends = (text, colour), time.perf_counter() + NOTICE_SECONDS

    def _save(self, key: str) -> None:
        """A folder that cannot be written must not end the run."""
        try:
            if key == "s":
                save_image(path := dated_path(".png"), self.screenshot())
                self._say(f"Saved {path}")
            elif not self._replay:
                self._start_recording([dated_path(".csv")], force=False)
        except (TrackerError, OSError) as error:
            self._say(describe_error(error), palette.RED)

    def _start_recording(self, paths: Sequence[Path], *, force: bool) -> None:
        sinks = Sinks(self._tracker.model, paths, source=self._source, force=force)
        self._recording = paths[0], sinks

    def _stop_recording(self) -> None:
        if self._recording:
            (path, sinks), self._recording = self._recording, None
            sinks.close()
            self._say("Recording ended" if path == STDOUT else f"Saved the recording {path}")
