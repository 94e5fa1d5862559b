"""`tracker cameras`"""

import logging
from argparse import ArgumentParser, Namespace

from tracker.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_backend(parser)


def run(args: Namespace) -> None:
    from tracker.io.sources.devices import list_cameras

    cameras = list_cameras(args.backend)
    for number, name in cameras:
        print(f"{number}\t{name}")
    if not cameras:
        logging.getLogger(__name__).info("no camera found: plug one in, or try `tracker demo`")
