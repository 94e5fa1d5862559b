"""A picture of when each person was in view, blinked, smiled, talked and looked away."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from tracker.jobs.summary.behaviour import Behaviour

MAX_PEOPLE = 12
"""Only those who were longest in view are drawn."""
_UNSEEN = "#dddddd"


def draw_timeline(path: Path, title: str, people: Sequence[Behaviour]) -> None:
    shown = sorted(people, key=lambda person: -person.lengths.sum())[:MAX_PEOPLE]
    if len(shown) < len(people):
        title += f": the {len(shown)} of {len(people)} faces that were longest in view"
    figure = Figure(figsize=(11, 0.9 + 1.3 * max(len(shown), 1)), layout="constrained")
    figure.suptitle(title if people else f"{title}: no face was seen", parse_math=False)
    panels = figure.subplots(max(len(shown), 1), sharex=True, squeeze=False)[:, 0]
    for axes, person in zip(panels, sorted(shown, key=lambda person: person.id), strict=False):
        lanes = {
            "in view": (person.sure, person.sure, "#555555"),
            "eyes shut": (*person.shut, "#0072b2"),
            "smiling": (*person.smiling, "#e69f00"),
            "talking": (*person.talking, "#009e73"),
            "looking away": (*person.away, "#cc79a7"),
        }
        for lane, (measured, active, colour) in enumerate(lanes.values()):
            for chosen, fill in (~measured, _UNSEEN), (active, colour):
                bars = [(person.times[run.start], person.seconds(run)) for run in person.runs(chosen)]
                # The edge keeps a blink visible in an hour's recording.
                axes.broken_barh(bars, (lane - 0.35, 0.7), color=fill, linewidth=0.4)
        axes.set_yticks(range(len(lanes)), list(lanes))
        axes.set(ylim=(len(lanes) - 0.4, -0.6), ylabel=f"face {person.id}")
    panels[-1].set_xlabel("seconds (light grey: hidden or doubtful, and not counted)")
    with warnings.catch_warnings(action="ignore"):  # of letters in a file's name that the font lacks
        figure.savefig(path, dpi=130)
