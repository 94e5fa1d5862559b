"""`tracker fit`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tracker.cli import options
from tracker.data.annotations import FORMATS, format_of
from tracker.errors import TrackerError
from tracker.io.settings import DATA_FORMATS, MESH_FORMAT, PICTURE_FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE|FOLDER", help="unrelated stills")
    parser.add_argument(
        "-o", "--output", metavar="FILE|FOLDER", help="where to write (default: CSV on standard output)"
    )
    parser.add_argument(
        "--format",
        type=options.format_name,
        choices=[*DATA_FORMATS, *FORMATS, *PICTURE_FORMATS, MESH_FORMAT],
        help="a table, landmark files, pictures or 3D meshes (default: by extension; pts in a folder)",
    )
    parser.add_argument(
        "--max-faces",
        dest="limit",
        type=options.bounded(int, 1),
        metavar="N",
        help="keep only the N most prominent faces of each image (default: all)",
    )
    options.add_force(parser)
    options.add_tracking(parser, stills=True)


def run(args: Namespace) -> int:
    output, format = _target(args.output, args.format)
    from tracker.jobs.stills import fit_stills

    failed = fit_stills(
        args.images, output, format, options.tracker_keywords(args), limit=args.limit, force=args.force
    )
    return min(failed, 1)


def _target(output: str | None, format: str | None) -> tuple[Path, str]:
    """The file or folder to write, and its format."""
    if output in (None, "-"):
        if format not in (None, "csv", "jsonl"):
            raise TrackerError(f"{format} cannot go to standard output: add -o FOLDER")
        return Path("-"), format or ("jsonl" if output else "csv")
    path = Path(str(output))
    if options.names_folder(str(output)):
        return path / f"fits.{format}" if format in DATA_FORMATS else path, format or "pts"
    named = format_of(path) or options.format_name(path.suffix)
    if named not in (*DATA_FORMATS, *FORMATS, *PICTURE_FORMATS, MESH_FORMAT):
        raise TrackerError(f"{path} names no known format: end it in .csv, say, or in / for a folder")
    if format not in (None, named):
        raise TrackerError(f"{path} would be {named}, not {format}: change its extension, or name a folder")
    return path, named
