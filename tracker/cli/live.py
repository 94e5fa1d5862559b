"""`tracker live`, and bare `tracker`: track in a window."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.cli import demo, options
from tracker.errors import TrackerError
from tracker.gl.unavailable import NoDisplayError

if TYPE_CHECKING:
    from tracker.io.sources import Source

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        default="0",
        metavar="SOURCE",
        help="a camera number, video, stream URL or folder of frames (default: 0)",
    )
    parser.add_argument(
        "--record",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="save as .csv, .jsonl, .npz or an overlay video such as .mp4; repeatable",
    )
    parser.add_argument(
        "--replay", type=Path, metavar="FILE", help="draw this recording over its video, and do not track"
    )
    options.add_force(parser)
    options.add_send(parser)
    options.add_tracking(parser, auto_warper=True)
    options.add_camera(parser)


def run(args: Namespace) -> None:
    from tracker.io.sources import is_file, open_source
    from tracker.jobs.sinks import check_outputs

    if args.replay and not is_file(args.source):
        raise TrackerError("--replay needs the video that was recorded: tracker live VIDEO --replay FILE")
    if args.replay and (args.record or args.send):
        raise TrackerError("--replay only shows a recording: leave out --record and --send")
    check_outputs(args.record, force=args.force, source=args.source)
    with open_source(args.source, options.camera_settings(args)) as source:
        _show(source, args)


def run_bare() -> None:
    """Track the first camera. Without a camera or a display, say so and run the demo."""
    from tracker.io.sources import open_source

    args = _defaults(add_arguments)
    try:
        source = open_source(args.source, options.camera_settings(args))
    except TrackerError as error:
        log.info("No camera, so here is the demo (%s).", error)
    else:
        try:
            with source:
                return _show(source, args)
        except NoDisplayError:
            log.info(
                "There is a camera but no display: `tracker record 0 -o FILE` needs none. Here is the demo."
            )
    demo.run(_defaults(demo.add_arguments))


def _defaults(add: Callable[[ArgumentParser], None]) -> Namespace:
    add(parser := ArgumentParser())
    return parser.parse_args([])


def _show(source: "Source", args: Namespace) -> None:
    from tracker.ui.live import LiveView, choose_warper
    from tracker.ui.replay import Replay
    from tracker.ui.window import Window

    replay = Replay(args.replay) if args.replay else None
    with Window(f"tracker: {source.name}") as window:
        tracker = options.make_tracker(args, warper=choose_warper(args.warper))
        LiveView(window, source, tracker, replay).run(args.record, args.send, force=args.force)
