"""`tracker demo`: the live view on a synthetic clip."""

import logging
from argparse import ArgumentParser, Namespace

from tracker.cli import options
from tracker.gl.unavailable import NoDisplayError

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--seconds",
        type=options.bounded(float, 0, 86_400),
        default=12.0,
        help="the clip's length (default: %(default)g)",
    )
    options.add_tracking(parser, auto_warper=True)


def run(args: Namespace) -> None:
    from tracker.ui.demo import demo_source, record_demo

    try:
        from tracker.ui.live import LiveView, choose_warper
        from tracker.ui.window import Window

        window = Window("tracker demo")
    except NoDisplayError:
        log.info("No window can be opened here, so the demo writes a video and a CSV.")
        warper = "software" if args.warper == "auto" else args.warper
        record_demo(options.make_tracker(args, warper=warper), args.seconds)
        return
    with window:
        tracker = options.make_tracker(args, warper=choose_warper(args.warper))
        with demo_source(tracker.model, args.seconds) as source:
            LiveView(window, source, tracker).run()
