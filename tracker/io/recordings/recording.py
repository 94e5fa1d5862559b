"""A recording in memory."""

from typing import TYPE_CHECKING

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.io.recordings.csv import BEFORE_FILE, EMPTY
from tracker.io.recordings.table import HEAD, Layout

if TYPE_CHECKING:
    import pandas


class Recording(dict[str, Array]):
    """A dict of arrays with R rows: one for each face in each frame, or for a frame with none.

    `frame` (from 1), `face_id`, `timestamp`, `confidence` and `success` are (R,). `points` is (R, N, 2) in
    pixels, `points3d` (R, N, 3) and `position` (R, 3) in mm. `yaw`, `pitch` and `roll` are (R,) in degrees,
    and each field of `Expression` is (R,); docs/recordings.md lists the rest. What was not measured is NaN.
    Fits of stills also have `file`.
    """

    def to_dataframe(self) -> "pandas.DataFrame":
        """The CSV's columns, in its order and its units: so the pose is in radians."""
        try:
            import pandas
        except ImportError as error:
            raise TrackerError("to_dataframe needs pandas: pip install pandas") from error
        layout, rows = Layout(self["points"].shape[1]), len(self["frame"])
        columns = {name: self[name] for name in HEAD} | {"success": self["success"].astype(np.int64)}
        for channel, place in layout.places.items():
            names = layout.names[place]
            values = self[channel.name].T.reshape(len(names), rows) * np.float32(channel.scale)
            columns |= zip(names, values, strict=True)
            if names[-1] == BEFORE_FILE and "file" in self:
                columns["file"] = self["file"]
        return pandas.DataFrame(columns | dict.fromkeys(EMPTY, np.nan))
