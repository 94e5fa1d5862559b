"""Measure the frame rate."""

import json
from argparse import ArgumentParser, Namespace

from tracker.cli.options import add_model, bounded


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", nargs="?", metavar="SOURCE", help="a video or folder of frames (default: a synthetic clip)"
    )
    add_model(parser)
    parser.add_argument(
        "--frames",
        type=bounded(int, 1, 100_000),
        default=300,
        metavar="N",
        help="frames to time (default: 300)",
    )
    parser.add_argument(
        "--max-faces", type=bounded(int, 1), default=1, metavar="N", help="faces to track (default: 1)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: Namespace) -> None:
    from tracker.jobs.bench import bench, describe
    from tracker.model.file import load_model

    result = bench(args.source, load_model(args.model), args.frames, max_faces=args.max_faces)
    print(json.dumps(result, indent=2) if args.json else describe(result))
