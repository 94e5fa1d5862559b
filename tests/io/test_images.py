from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from tracker.data.annotations.header import read_header
from tracker.errors import TrackerError
from tracker.io import images
from tracker.io.images import list_images, read_image

PICTURE = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)


@pytest.mark.parametrize(
    "stored",
    [
        PICTURE,
        PICTURE.astype(np.uint16) * 257,
        np.rint(PICTURE * (4095 / 255)).astype(np.uint16),
        np.dstack([PICTURE, np.full((24, 32), 128, np.uint8)]),
    ],
    ids=["8-bit", "16-bit", "12-bit", "alpha"],
)
def test_every_depth_reads_as_the_same_picture(tmp_path, stored):
    path = tmp_path / "é 顔.PNG"
    path.write_bytes(cv2.imencode(".png", stored)[1])
    assert np.array_equal(read_image(path), PICTURE)


@pytest.mark.parametrize(
    "stored", [PICTURE[..., 0], PICTURE[..., 0] / np.float32(255)], ids=["8-bit", "float"]
)
def test_grey_gets_three_channels(tmp_path, stored):
    cv2.imwrite(str(tmp_path / "grey.tif"), stored)
    assert np.array_equal(read_image(tmp_path / "grey.tif"), PICTURE[..., [0, 0, 0]])


def test_exif_turns_the_picture_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PICTURE).save(tmp_path / "phone.jpg", exif=exif)
    stored = read_image(tmp_path / "phone.jpg", rotate=False)
    assert stored.shape == PICTURE.shape
    assert np.array_equal(read_image(tmp_path / "phone.jpg"), np.rot90(stored, -1))


def test_an_avif_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PICTURE).save(tmp_path / "phone.avif", exif=exif)
    stored = read_image(tmp_path / "phone.avif", rotate=False)
    assert stored.shape == PICTURE.shape
    assert np.array_equal(read_image(tmp_path / "phone.avif"), np.rot90(stored, -1))


def test_a_heic_photo_opens_upright_and_a_cut_one_is_refused(tmp_path):
    """The stored picture is 64x32, red on the left and blue on the right, and tagged to turn clockwise."""
    path = Path(__file__).parents[1] / "stored" / "turned.heic"
    image = read_image(path)
    assert image.shape == (64, 32, 3) and read_header(path).size == (32, 64)
    assert image[8, 16].argmax() == 2 and image[56, 16].argmax() == 0
    (tmp_path / "cut.heic").write_bytes(path.read_bytes()[:-40])
    with pytest.raises(TrackerError, match="is damaged"):
        read_image(tmp_path / "cut.heic")


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_truncated_image_is_refused(tmp_path, suffix, share, capfd):
    encoded = cv2.imencode(suffix, PICTURE)[1]
    (tmp_path / f"cut{suffix}").write_bytes(encoded[: int(share * len(encoded))])
    with pytest.raises(TrackerError, match=r"cut.* is damaged"):
        read_image(tmp_path / f"cut{suffix}")
    assert "libpng" not in capfd.readouterr().err


def test_an_image_past_the_limit_is_refused(tmp_path, monkeypatch):
    cv2.imwrite(str(tmp_path / "large.png"), PICTURE)
    monkeypatch.setattr(images, "MAX_PIXELS", 24 * 32 - 1)
    with pytest.raises(TrackerError, match="over the limit"):
        read_image(tmp_path / "large.png")


def test_a_folder_is_listed_in_natural_order_without_hidden_files(tmp_path):
    wanted = ["a/1.png", "Frame2.JPG", "frame10.jpeg", "take 2/x.bmp", "take 10/x.bmp"]
    for name in [*wanted, "._frame1.jpg", ".cache/1.png", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert list_images(tmp_path) == [tmp_path / name for name in wanted]
