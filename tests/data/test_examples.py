import logging

import cv2
import numpy as np
import pytest
from heads import IBUG, MIRROR, crowd, head, view
from PIL import Image

from tracker.data.annotations import FORMATS
from tracker.data.annotations.header import read_header
from tracker.data.annotations.write import Photo, write_annotations
from tracker.data.checks import judge_shapes
from tracker.data.examples import load_examples
from tracker.data.impute import impute
from tracker.errors import TrackerError
from tracker.model.scheme import Scheme


def save(folder, shapes, format="pts"):
    """One photo a shape, where there is none yet."""
    folder.mkdir(exist_ok=True)
    for index in range(len(shapes)):
        if not (image := folder / f"{index:02}.jpg").exists():
            Image.new("L", (640, 480)).save(image)
    photos = [Photo(folder / f"{index:02}.jpg", [points]) for index, points in enumerate(shapes)]
    write_annotations(
        folder, photos, IBUG if len(shapes[0]) == 68 else Scheme(len(shapes[0])), format, force=True
    )
    return folder


def points_of(*paths):
    return np.array([example.points for example in load_examples(paths)[0]])


def test_the_same_labels_in_any_format_give_the_same_examples(tmp_path):
    shapes = crowd(12).round()
    shapes[3, 40] = np.nan
    results = []
    for format in FORMATS:
        folder = save(tmp_path / format, shapes[:-2], format)
        Image.new("L", (640, 480)).save(folder / "pair.png")
        pair = [shapes[-2] + (150, 0), shapes[-1] - (150, 0)]
        write_annotations(folder / "more", [Photo(folder / "pair.png", pair)], IBUG, format, force=False)
        for file in (folder / "more").glob("pair_*"):
            file.rename(folder / file.name)
        results.append(points_of(folder))
    assert (results[0].dtype, results[0].shape) == (np.float32, (12, 68, 2))
    assert np.isfinite(results[0]).all()
    for result in results[1:]:
        np.testing.assert_array_equal(result, results[0])


def test_labels_held_in_two_formats_count_once(tmp_path):
    shapes = crowd(5).round(3)
    for format in FORMATS:
        save(tmp_path, shapes, format)
    np.testing.assert_array_equal(points_of(tmp_path, tmp_path), shapes.astype(np.float32))


def test_every_bad_example_is_listed_at_once(tmp_path, caplog):
    shapes = crowd(30)
    shapes[2] += (500, 0)
    shapes[3] = shapes[3, list(MIRROR)]
    shapes[4] = np.random.default_rng(0).permutation(shapes[4])
    shapes[5, 30] += 90
    shapes[6, 10:] = np.nan
    shapes[7] /= 640
    save(tmp_path, shapes)
    (tmp_path / "00.jpg").unlink()
    (tmp_path / "01.pts").write_text("10 10\n50 10\n30 40\n")
    (tmp_path / "08.jpg").write_bytes(b"")
    with pytest.raises(TrackerError) as error:
        load_examples([tmp_path])
    causes = [
        "no image",
        "has 3 points, where the others have 68",
        "far outside",
        "left and right are swapped",
    ]
    causes += ["far from the others", "point 30", "only 10 of its 68", "in one place", "damaged"]
    lines = str(error.value).splitlines()[1:]
    for index, (line, cause) in enumerate(zip(lines, causes, strict=True)):
        assert f"{index:02}.pts: " in line
        assert cause in line
    assert len(load_examples([tmp_path], skip_bad=True)[0]) == 21
    assert "9 bad examples, left out" in caplog.text


def test_a_profile_a_scream_and_a_face_on_its_side_or_cut_by_the_edge_are_not_bad(tmp_path):
    unusual = [view(head(), yaw=75), view(head(0, 0, 2)), view(head(), roll=170), view(head()) - (290, 0)]
    assert len(points_of(save(tmp_path, [*crowd(25, turn=4), *unusual]))) == 29


def test_swapped_examples_are_found_even_when_they_are_many():
    shapes = crowd(20)
    shapes[:9] = shapes[:9, list(MIRROR)]
    assert judge_shapes(shapes).bad == dict.fromkeys(range(9), "left and right are swapped")


def test_missing_points_are_filled_in_even_when_no_example_is_whole():
    shapes = crowd(60)
    missing = (np.arange(68) - np.random.default_rng(0).integers(68, size=(60, 1))) % 68 < 6
    filled = impute(np.where(missing[..., None], np.nan, shapes))
    np.testing.assert_array_equal(filled[~missing], shapes[~missing])
    assert np.linalg.norm(filled - shapes, axis=2)[missing].mean() < 2  # of 63 between the eyes


def test_a_point_that_no_example_has_is_refused(tmp_path):
    shapes = crowd(5)
    shapes[:, 7] = np.nan
    with pytest.raises(TrackerError, match="no example has point 7"):
        load_examples([save(tmp_path, shapes, "ljson")])


@pytest.mark.parametrize("count", [2, 513])
def test_the_point_count_has_limits(tmp_path, count):
    with pytest.raises(TrackerError, match="takes 3 to 512"):
        load_examples([save(tmp_path, np.random.default_rng(0).uniform(0, 400, (1, count, 2)))])


@pytest.mark.parametrize(("plain", "shift"), [(4, 0), (0, 280)])
def test_labels_of_the_stored_picture_are_noticed(tmp_path, caplog, plain, shift):
    """By lying on their side among upright ones, or by one of them lying outside the picture."""
    caplog.set_level(logging.INFO)
    shapes = crowd(8).round() - (80, 0)
    shapes[-1, :, 1] += shift
    exif = Image.Exif()
    exif[274] = 6
    given = shapes.copy()
    for index in range(plain, 8):
        Image.new("L", (640, 480)).save(image := tmp_path / f"{index:02}.jpg", exif=exif)
        given[index] = read_header(image).to_stored(shapes[index])
    np.testing.assert_array_equal(points_of(save(tmp_path, given)), shapes)
    assert f"Read {8 - plain} labels by the other EXIF convention" in caplog.text
    np.testing.assert_array_equal(points_of(save(tmp_path, shapes)), shapes)


@pytest.mark.parametrize(
    "pixel", [np.uint8([200]), np.uint16([200 * 257] * 3), np.uint8([200, 200, 200, 255])]
)
def test_grey_deep_and_alpha_photos_read_as_bgr(tmp_path, pixel):
    cv2.imwrite(str(tmp_path / "a.png"), np.tile(pixel, (50, 60, 1)))
    (tmp_path / "a.pts").write_text("10 10\n50 10\n30 40\n")
    (example,), contours = load_examples([tmp_path])
    assert (example.size, contours) == ((60, 50), ())
    np.testing.assert_array_equal(example.read(), np.full((50, 60, 3), 200, np.uint8), strict=True)


@pytest.mark.parametrize(("folders", "count"), [(["imm37"], 37), (["faces/train", "faces/turned"], 3755)])
def test_real_sets_are_not_refused(data, folders, count):
    assert len(points_of(*(data / folder for folder in folders))) == count
