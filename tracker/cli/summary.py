"""`tracker summary`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tracker.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "recordings",
        nargs="+",
        type=Path,
        metavar="RECORDING",
        help="a .csv, .jsonl or .npz, or a folder of them",
    )
    parser.add_argument(
        "-o", "--output", type=Path, default="-", metavar="FILE", help="a .csv (default: standard output)"
    )
    parser.add_argument(
        "--timeline",
        type=Path,
        metavar="FILE|FOLDER",
        help="also draw who did what and when: a .png, .svg or .pdf, or a folder for several recordings",
    )
    options.add_force(parser)


def run(args: Namespace) -> int:
    from tracker.jobs.summary.run import summarise

    return min(summarise(args.recordings, args.output, args.timeline, force=args.force), 1)
