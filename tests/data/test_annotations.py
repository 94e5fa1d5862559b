import json

import cv2
import numpy as np
import pytest
from heads import IBUG, crowd
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tracker.data.annotations import FORMATS, SUFFIXES, asf, header
from tracker.data.annotations.entry import Entry, contours_from_edges
from tracker.data.annotations.formats import CODECS
from tracker.data.annotations.header import read_header
from tracker.data.annotations.read import read_labels
from tracker.data.annotations.write import Photo, save_shape, write_annotations
from tracker.errors import TrackerError
from tracker.io.images import read_image
from tracker.model.scheme import Contour, Scheme

TRIANGLE = np.array([[10.0, 20], [30, 21], [22, 35]])


def photo(path, size=(640, 480), orientation=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif[274] = orientation
    Image.new("RGB", size).save(path, exif=exif)
    return path


def clean(*paths):
    labels, problems = read_labels(paths)
    assert problems == []
    return labels


def read_text(folder, name, text):
    photo(folder / "a.jpg", (100, 50))
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_labels([folder])


@pytest.mark.parametrize("format", FORMATS)
def test_what_is_written_reads_back(tmp_path, format):
    shapes = crowd(4).round(0 if format == "dlib" else 3)
    shapes[1, 5] = np.nan
    names = ["a.jpg", "sub/Zoë & 李 'x'.PNG", "sub/empty.jpg", "sub/deeper/a.jpg"]
    faces = [shapes[:1], shapes[1:3], [], shapes[3:]]
    photos = [Photo(photo(tmp_path / name), found, name) for name, found in zip(names, faces, strict=True)]
    write_annotations(tmp_path, iter(photos), IBUG, format, force=False)
    labels = sorted(clean(tmp_path), key=lambda label: [p.image for p in photos].index(label.image))
    assert [label.image for label in labels] == [photos[i].image for i in (0, 1, 1, 3)]
    np.testing.assert_array_equal([label.points for label in labels], shapes)
    paths = [(contour.points, contour.closed) for contour in labels[0].contours]
    assert paths == ([] if format in ("pts", "dlib") else [(c.points, c.closed) for c in IBUG.contours])


@pytest.mark.parametrize("format", FORMATS)
def test_labels_in_a_folder_of_their_own_find_their_photos(tmp_path, format):
    images = [photo(tmp_path / "photos" / name) for name in ("p/1.jpg", "q/1.jpg")]
    photos = [Photo(image, [TRIANGLE], image.relative_to(tmp_path / "photos")) for image in images]
    write_annotations(tmp_path / "fits", photos, Scheme(3), format, force=False)
    assert [label.image for label in clean(tmp_path / "fits", tmp_path / "photos")] == images


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_is_replaced_without_force(tmp_path, format):
    path, image = tmp_path / f"a{SUFFIXES[format]}", photo(tmp_path / "a.jpg")
    path.write_text("mine")
    with pytest.raises(TrackerError, match="already exists"):
        save_shape(path, image, TRIANGLE, Scheme(3), force=False)
    assert path.read_text() == "mine"
    save_shape(path, image, TRIANGLE, Scheme(3), force=True)
    np.testing.assert_array_equal(clean(path)[0].points, TRIANGLE)


def test_written_names_never_lead_to_another_photo(tmp_path):
    counts = {"a.jpg": 1, "a.png": 1, "b.jpg": 2, "b_1.jpg": 1}
    photos = [Photo(photo(tmp_path / name), [TRIANGLE] * count) for name, count in counts.items()]
    write_annotations(tmp_path, photos, Scheme(3), "pts", force=False)
    assert sorted(label.image.name for label in clean(tmp_path)) == [
        "a.jpg",
        "a.png",
        "b.jpg",
        "b.jpg",
        "b_1.jpg",
    ]


@pytest.mark.parametrize(("format", "output"), [("pts", "out"), ("coco", "out"), ("pts", "one.pts")])
def test_two_photos_are_never_merged_under_one_name(tmp_path, format, output):
    photos = [Photo(photo(tmp_path / folder / "a.jpg"), [TRIANGLE]) for folder in "pq"]
    with pytest.raises(TrackerError, match=r"two photos|holds one face"):
        write_annotations(tmp_path / output, photos, Scheme(3), format, force=True)


COCO = {
    "images": [{"id": 7, "file_name": "a.jpg", "width": 100, "height": 50}],
    "annotations": [
        {"id": 1, "image_id": 7, "category_id": 1, "keypoints": [10, 20, 2, 30, 21, 1, 22, 35, 2]}
    ],
    "categories": [{"id": 1, "keypoints": ["a", "b", "c"], "skeleton": [[2, 3], [1, 2]]}],
}
GROUP = {"landmarks": {"points": [[20, 10], [21, 30], [35, 22]], "connectivity": [[0, 1]]}}
PARTS = "<part name='10' x='22' y='35'/><part name='2' x='30' y='21'/><part name='1' x='10' y='20'/>"
XML = "<?xml version='1.0' encoding='ISO-8859-1'?>\n"
XML += "<dataset><images><image file='{}'>{}</image></images></dataset>"
ASF = "# a comment\n3\n0 4 0.1 0.4 0 0 1\n0\t4\t0.3 0.42 1 0 2 0.00 0.00 0.00\n\n0 4 0.22 0.7 2 1 2\n"
SAMPLES = {
    "pts": ("a.pts", "version: 1\nn_points:  3\n{\n11 21\n31 22\n23 36\n}"),
    "pts with no header": ("A.PTS", "11.0\t21.0\n\n  31, 22\n2.3e1;36\n"),
    "pts of a second face": ("a_2.pts", "{\n11 21\n31 22\n23 36\n}\n"),
    "asf": ("a.ASF", ASF + "a.jpg\n"),
    "asf with a stale extension": ("other.asf", ASF + "C:\\data\\A.bmp\n"),
    "asf with a stale name": ("a.asf", ASF + "gone.bmp\n"),
    "ljson 2": ("a.ljson", json.dumps(GROUP | {"version": 2}, indent=1)),
    "ljson 3": ("a.ljson", json.dumps({"groups": {"x": GROUP, "box": {"landmarks": {"points": [[0, 0]]}}}})),
    "dlib": ("t.XML", XML.format("a.jpg", f"<box>{PARTS}</box><box/><box ignore='1'>{PARTS}</box>")),
    "dlib from elsewhere": ("t.xml", XML.format("D:\\old\\a.jpg", f"<box>{PARTS}</box>")),
    "coco": ("t.json", json.dumps(COCO, indent=1)),
}


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_each_format_as_people_leave_it(tmp_path, sample, mark, end):
    name, text = SAMPLES[sample]
    (label,), problems = read_text(tmp_path, name, mark + text.replace("\n", end))
    assert (label.image, problems) == (tmp_path / "a.jpg", [])
    np.testing.assert_array_equal(label.points, TRIANGLE)


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_file_is_a_problem_and_never_a_crash(tmp_path, sample):
    name, text = SAMPLES[sample]
    rng = np.random.default_rng(0)
    for _ in range(60):
        at = rng.integers(len(text))
        damaged = (
            text[:at]
            + rng.choice(["", "-", "[]", "null", "\0", "9" * 30, "1e999"])
            + text[at + rng.integers(4) :]
        )
        photo(tmp_path / "a.jpg", (100, 50))
        (tmp_path / name).write_text(damaged)
        labels, problems = read_labels([tmp_path / name])
        assert labels or problems
        assert all("\n" not in problem.cause for problem in problems)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.pts", "", "no points"),
        ("a.pts", "n_points: 3\n{\n1 2\n3 4\n", "n_points is 3, but 2"),
        ("a.pts", "1 2\n1,5 2,5\n", "line 2 should be x and y"),
        ("b.pts", "1 2\n", "no image named b"),
        ("a.asf", ASF.replace("0.42", "x"), "line 4 should give"),
        ("a.asf", ASF.replace("2 1 2", "2 1 9"), "outside 0 to 2"),
        ("a.ljson", '{"groups": [], "version": 1}', "version 1"),
        ("a.ljson", '{"landmarks": {}}', "lacks the field 'points'"),
        ("t.xml", "<dataset><images>", "is damaged"),
        ("t.xml", XML.format("b.jpg", f"<box>{PARTS}</box>"), "no image at"),
        ("t.xml", XML.format("a.jpg", f"<box>{PARTS}{PARTS}</box>"), "same name"),
        ("t.json", json.dumps(COCO).replace("100", "200"), "labelled at 200x50, but the image is 100x50"),
        ("t.json", json.dumps(COCO).replace('"image_id": 7', '"image_id": 8'), "no image has the id 8"),
    ],
)
def test_a_problem_names_its_file_and_cause(tmp_path, name, text, cause):
    labels, (problem,) = read_text(tmp_path, name, text)
    assert not labels
    assert name in problem.name
    assert cause in problem.cause


def test_other_files_in_the_folder_are_passed_over_unless_named(tmp_path):
    for name, text in {"notes.json": "[1]", "voc.xml": "<annotation/>", "._a.pts": "\0"}.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(TrackerError, match="no labels in"):
        read_labels([tmp_path])
    assert "no landmarks" in read_labels([tmp_path / "voc.xml"])[1][0].cause


def test_a_label_does_not_take_the_photo_of_another_folder(tmp_path):
    for folder in "pq":
        save_shape(
            tmp_path / folder / "1.pts", photo(tmp_path / folder / "1.jpg"), TRIANGLE, Scheme(3), force=False
        )
    (tmp_path / "p/1.jpg").unlink()
    photo(tmp_path / "q/1.png")
    missing, ambiguous = read_labels([tmp_path])[1]
    assert "no image" in missing.cause
    assert "could be" in ambiguous.cause


def test_a_cvat_export(tmp_path):
    image = photo(tmp_path / "images/default/a.jpg", (100, 50))
    path = tmp_path / "annotations/person_keypoints_default.json"
    path.parent.mkdir()
    path.write_text(json.dumps(COCO).replace("30, 21, 1", "0, 0, 0"))
    (label,) = clean(path)
    assert (label.image, label.contours) == (image, (Contour((0, 1, 2)),))
    assert np.isnan(label.points).tolist() == [[False] * 2, [True] * 2, [False] * 2]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_imglab_names_outside_ascii(tmp_path, encoding):
    image = photo(tmp_path / "Zoe\u0308.jpg")  # decomposed, as macOS stores it
    (tmp_path / "t.xml").write_bytes(XML.format("Zo\u00eb.jpg", f"<box>{PARTS}</box>").encode(encoding))
    assert clean(tmp_path)[0].image == image


def test_asf_keeps_paths_holes_and_isolated_points():
    paths = Contour((0, 1, 2), True, outer=True), Contour((3, 4, 5), True, hole=True), Contour((7, 8))
    text = asf.dump([Entry(np.full((9, 2), 0.5), image="a.bmp")], Scheme(9, paths))
    assert "\n2\t5\t0.500000000\t0.500000000\t6\t6\t6\n" in text
    assert asf.parse(text.encode())[0].contours == paths
    assert asf.parse(text.replace("\t9\t", "\t7\t").encode())[0].contours == paths  # the report's own example


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7))))
def test_chaining_keeps_each_edge_once_whatever_their_order(edges):
    contours = contours_from_edges(edges, 8)
    chained = sorted(tuple(sorted(edge)) for edge in Scheme(8, contours).edges.tolist())
    assert chained == sorted({(min(edge), max(edge)) for edge in edges if edge[0] != edge[1]})
    assert contours_from_edges([edge[::-1] for edge in reversed(edges)], 8) == contours


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_header_turns_points_as_the_decoder_turns_pixels(tmp_path, suffix, orientation):
    stored = np.zeros((32, 48), np.uint8)
    stored[7:10, 11:14] = 255
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(stored).save(path := tmp_path / f"a{suffix}", exif=exif, quality=100)
    upright, found = read_image(path)[..., 0], read_header(path)
    assert found.size == upright.shape[::-1]
    spot = cv2.findNonZero((upright > 128).astype(np.uint8)).reshape(-1, 2).mean(0, keepdims=True)
    np.testing.assert_array_equal(found.to_upright(np.array([[12.0, 8]])), spot)
    np.testing.assert_array_equal(found.to_stored(spot), [[12, 8]])


def test_dlib_labels_are_of_the_stored_picture_and_the_others_of_the_upright_one(tmp_path):
    image = photo(tmp_path / "a.jpg", (100, 50), orientation=6)
    for suffix in SUFFIXES.values():
        save_shape(tmp_path / f"a{suffix}", image, TRIANGLE, Scheme(3), force=False)
    assert "x='20' y='39'" in (tmp_path / "a.xml").read_text()
    assert "11.000 21.000" in (tmp_path / "a.pts").read_text()
    np.testing.assert_array_equal([label.points for label in clean(tmp_path)], [TRIANGLE] * 5)


def test_a_photo_over_the_limit_or_damaged_is_refused_from_its_header(tmp_path, monkeypatch):
    monkeypatch.setattr(header, "MAX_PIXELS", 10**6)
    with pytest.raises(TrackerError, match="limit of 1 megapixels"):
        read_header(photo(tmp_path / "a.png", (1001, 1000)))
    (tmp_path / "b.jpg").write_text("no")
    with pytest.raises(TrackerError, match="damaged"):
        read_header(tmp_path / "b.jpg")


def blank_photo(path):
    path.parent.mkdir(exist_ok=True)
    Image.new("RGB", (40, 40)).save(path)
    return path


def test_dlib_gets_names_as_they_are_and_coco_its_usual_folder(tmp_path):
    photos = [Photo(blank_photo(tmp_path / "Q&A's.jpg"), [TRIANGLE])]
    for format in "dlib", "coco":
        write_annotations(tmp_path, photos, Scheme(3, ()), format, force=False)
    assert (tmp_path / "annotations/person_keypoints_default.json").exists()
    written = (tmp_path / "labels.xml").read_bytes()
    assert b'''file="Q&A's.jpg"''' in written
    for data in written, written.replace(b"&", b"&amp;"):
        assert [entry.image for entry in CODECS["dlib"].parse(data)] == ["Q&A's.jpg"]


def test_writing_again_leaves_no_label_of_a_face_that_is_gone(tmp_path):
    photo, other = (blank_photo(tmp_path / name) for name in ("a.jpg", "a_3.jpg"))

    def write(faces, force):
        write_annotations(
            tmp_path / "out", [Photo(photo, [TRIANGLE] * faces)], Scheme(3, ()), "pts", force=force
        )
        return sorted(path.stem for path in (tmp_path / "out").iterdir())

    write_annotations(tmp_path / "out", [Photo(other, [TRIANGLE])], Scheme(3, ()), "pts", force=False)
    assert write(2, force=False) == ["a_1", "a_2", "a_3"]
    assert write(1, force=True) == ["a", "a_3"]
    with pytest.raises(TrackerError, match="already exists"):
        write(0, force=False)
    assert write(0, force=True) == ["a_3"]
