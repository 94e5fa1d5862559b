import csv
import io
from contextlib import closing

import cv2
import numpy as np
import pytest
from standins import face_of

from tracker.cli.main import main
from tracker.io.recordings import WRITERS
from tracker.io.recordings.table import Layout
from tracker.jobs.summary.behaviour import people
from tracker.jobs.summary.measures import measure

TIMES = np.arange(1500) / 25


def minute(times=TIMES):
    """A recording of one person who keeps still, with open eyes."""
    layout = Layout(68)
    rows = layout.arrays(np.tile(layout.blank, (len(times), 1)))
    rows["timestamp"], rows["frame"] = times, np.arange(len(times)) + 1
    rows["success"][:] = rows["confidence"][:] = rows["visibility"][:] = 1
    for name in "yaw", "pitch", "roll", "blink", "smile", "mouth_open":
        rows[name][:] = 0
    return rows


def during(start, end, times=TIMES):
    return (times >= start - 1e-6) & (times < end - 1e-6)


def measured(rows):
    (person,) = people(rows)
    return measure(person)


def test_blinks_are_counted_apart_from_long_closures_and_only_where_the_eyes_are_seen():
    rows = minute()
    for start, end in (0, 0.2), (5, 5.12), (9, 9.2), (20, 22), (31, 31.2), (41, 41.2), (49.8, 50):
        rows["blink"][during(start, end)] = 1
    rows["visibility"][during(30, 40), 36:42] = 0.1
    rows["confidence"][during(40, 45)] = 0.2
    rows["success"][during(50, 55)] = False
    found = measured(rows)
    assert (found.blinks, found.long_closures) == (2, 1)
    assert (found.in_view_s, found.eyes_seen_s, found.mouth_seen_s) == pytest.approx((55, 40, 50))
    assert (found.blinks_per_minute, found.mean_blink_s, found.long_closures_s) == pytest.approx((3, 0.16, 2))


def test_a_smile_behind_a_hand_does_not_count():
    rows = minute()
    rows["smile"][during(10, 20)] = 0.8
    rows["visibility"][during(16, 30), 48:] = 0
    assert measured(rows).smiling_s == pytest.approx(6)


@pytest.mark.parametrize("rate", [15, 25, 60])
def test_talking_is_not_a_yawn_or_jitter_and_no_measure_depends_on_the_rate(rate):
    times = np.arange(60 * rate) / rate
    rows = minute(times)
    rows["mouth_open"] += 0.15 * np.sin(times * 3 * np.pi) ** 2 * during(10, 20, times)
    rows["mouth_open"] += np.sin(times * np.pi / 3) ** 2 * during(30, 33, times)
    rows["mouth_open"] += np.random.default_rng(0).uniform(0, 0.02, len(times)) * during(40, 60, times)
    rows["yaw"][:] = 10 * abs(times % 4 - 2) - 10
    found = measured(rows)
    assert found.talking_s == pytest.approx(10, abs=0.3)
    assert (found.head_speed_deg_per_s, found.yaw_sd_deg) == pytest.approx((10, 20 / 12**0.5), abs=0.1)


def test_looking_away_is_from_the_usual_direction_and_by_the_gaze_if_there_is_one():
    rows = minute()
    rows["yaw"][:] = 30
    rows["yaw"][during(10, 14)] = 0
    assert measured(rows).looking_away_s == pytest.approx(4)
    rows["gaze_yaw"][:], rows["gaze_pitch"][:] = 30, 25 * during(20, 27)
    assert measured(rows).looking_away_s == pytest.approx(7)


def test_a_drop_out_is_not_time_in_view_and_what_was_not_measured_is_empty():
    rows = minute(TIMES + 100 * (TIMES >= 30))
    for name in "yaw", "blink", "smile":
        rows[name][:] = np.nan
    found = measured(rows)
    assert found.in_view_s == pytest.approx(60.96)
    assert {found.blinks, found.smiling_s, found.looking_away_s, found.head_speed_deg_per_s} == {None}


def write(path, ids):
    path.parent.mkdir(exist_ok=True)
    with closing(WRITERS[path.suffix](path, 68)) as writer:
        for number in range(10):
            writer.write(number, number / 10, [face_of(id=id) for id in ids if number >= id], None)


@pytest.mark.slow
def test_a_folder_gives_a_row_for_each_file_and_person_and_a_timeline(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, ids in {"a.csv": [0, 4], "=$b$.npz": [0], "nobody.jsonl": [], "c.unfinished.csv": [0]}.items():
        write(tmp_path / name, ids)
    for force in [], ["--force"]:
        assert main(["summary", ".", "-o", "all.csv", "--timeline", "pictures", *force]) == 0
    assert "c.unfinished.csv" in capsys.readouterr().err
    rows = csv.DictReader(io.StringIO((tmp_path / "all.csv").read_text()))
    assert [(row["file"], row["face_id"], row["in_view_s"]) for row in rows] == [
        ("'=$b$.npz", "0", "1.0"),
        ("a.csv", "0", "1.0"),
        ("a.csv", "4", "0.6"),
        ("nobody.jsonl", "", "0.0"),
    ]
    assert len(cv2.imread("pictures/a.png")) > len(cv2.imread("pictures/nobody.png"))


def test_a_bad_recording_is_named_and_nothing_is_replaced(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.csv", [0])
    (tmp_path / "bad.csv").write_text("words")
    assert main(["summary", "bad.csv", "a.csv"]) == 1
    printed = capsys.readouterr()
    assert "bad.csv is not a recording" in printed.err and printed.out.splitlines()[1].startswith("a.csv,0,")
    (tmp_path / "untimed.csv").write_text("frame,timestamp,success,x_0,y_0\n7,,1,2,3\n")
    assert main(["summary", "untimed.csv"]) == 1
    assert "no time for frame 7" in capsys.readouterr().err
    for line, cause in ("-o bad.csv", "already exists"), ("-o a.csv --force", "one of the recordings"):
        assert main(["summary", "a.csv", *line.split()]) == 1
        assert cause in capsys.readouterr().err
