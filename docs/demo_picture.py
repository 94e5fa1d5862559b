"""Remake the README's picture from the bundled model: xvfb-run -a python docs/demo_picture.py"""

from pathlib import Path

from tracker import Tracker
from tracker.io.images import write_image
from tracker.render.overlay import SURFACE
from tracker.ui.demo import demo_source
from tracker.ui.live import LiveView
from tracker.ui.window import Window

SECONDS = 2.2  # mid-smile, with a glance to one side

with Window("tracker demo") as window:
    tracker = Tracker()
    with demo_source(tracker.model, SECONDS) as source:
        view = LiveView(window, source, tracker)
        view.scene.show_texture, view.scene.mode = True, SURFACE
        view.run()
    write_image(Path(__file__).with_name("demo.png"), view.screenshot())
