"""`tracker annotate`: label frames in a point editor."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tracker.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="SOURCE", help="a video, camera number, stream URL or folder of images"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FOLDER", help="where labels go; a rerun resumes"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--model", type=Path, metavar="FILE", help="start from this model's fits (default: the bundled one's)"
    )
    start.add_argument("--no-model", action="store_true", help="define new landmarks on the first frame")
    parser.add_argument(
        "--count",
        type=options.bounded(int, 1, 500),
        default=20,
        metavar="N",
        help="how many frames to pick from this source (default: %(default)s)",
    )
    parser.add_argument(
        "--seconds",
        type=options.bounded(float, 0.1),
        default=15.0,
        help="how long to watch a camera or stream (default: %(default)g)",
    )
    options.add_camera(parser)


def run(args: Namespace) -> None:
    from tracker.ui.annotate.session import annotate

    annotate(
        args.source,
        args.output,
        model=args.model,
        no_model=args.no_model,
        count=args.count,
        seconds=args.seconds,
        camera=options.camera_settings(args),
    )
