import struct

import numpy as np
import pytest
from label_files import picture, scene, write
from PIL import Image, ImageFile, ImageOps

from mmagricl.data.images import check_image, find_images, image_size, load_instances, load_rgb, load_sensor
from mmagricl.errors import InputError

NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8)
GREEN, GREY = (40, 200, 40), (134, 134, 134)


@pytest.mark.parametrize(
    ("name", "image", "options", "colour"),
    [
        ("grey.png", scene().convert("L"), {}, GREY),
        ("grey16.png", np.asarray(scene().convert("L"), np.uint16) * 257, {}, GREY),
        ("grey16.tif", (np.asarray(scene().convert("L"), np.uint16) * 257).astype(">u2"), {}, GREY),
        ("rgba.png", scene().convert("RGBA"), {}, GREEN),
        ("palette.png", scene().quantize(4), {"transparency": b"\xff\x80"}, GREEN),
        ("cmyk.jpg", scene().convert("CMYK"), {"quality": 100}, GREEN),
        ("png_inside.jpg", scene(), {"format": "PNG"}, GREEN),
    ],
)
@pytest.mark.filterwarnings("error")
def test_every_mode_loads_as_8_bit_rgb(tmp_path, name, image, options, colour):
    pixels = load_rgb(picture(tmp_path / name, image, **options))
    assert (pixels.shape, pixels.dtype, pixels.flags.writeable) == ((48, 64, 3), np.uint8, True)
    assert pixels[16, 16].tolist() == pytest.approx(colour, abs=2)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_every_orientation_is_applied_once(tmp_path, suffix):
    for orientation in range(1, 9):
        path = picture(tmp_path / f"a{suffix}", NOISE[..., 0], orientation)
        with path.open("rb") as stream:
            expected = np.asarray(ImageOps.exif_transpose(Image.open(stream)).convert("RGB"))
        assert image_size(path) == ((48, 64) if orientation >= 5 else (64, 48))
        assert np.array_equal(load_rgb(path), expected)
        assert load_sensor(path).shape == expected.shape[:2]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
@pytest.mark.filterwarnings("ignore")
def test_a_photo_whose_orientation_points_past_its_exif_loads_as_it_is_stored(tmp_path, suffix):
    tag, short, values, offset = 274, 3, 3, 5000
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIII", 8, 1, tag, short, values, offset, 0)
    Image.fromarray(NOISE).save(path := tmp_path / f"a{suffix}", exif=exif)
    assert check_image(path)[:3] == (64, 48, 1)
    assert np.array_equal(load_rgb(path), np.asarray(Image.open(path)))


def test_a_big_jpeg_decodes_small_but_not_below_the_size_asked(tmp_path):
    path = picture(tmp_path / "a.jpg", scene(800, 400), orientation=6)
    assert load_rgb(path, at_least=100).shape == (200, 100, 3)
    assert load_rgb(path, at_least=101).shape == (400, 200, 3)
    assert load_rgb(path, at_least=500).shape == (800, 400, 3)


def test_sensors_keep_their_values(tmp_path):
    depth = np.array([[612, 745], [0, 65535]], np.uint16)
    thermal = np.array([[21.25, np.nan], [27.5, -3.5]], np.float32)
    for name, values in {"depth.png": depth, "thermal.tif": thermal}.items():
        loaded = load_sensor(picture(tmp_path / name, values))
        assert loaded.dtype == np.float32
        np.testing.assert_array_equal(loaded, values)
    with pytest.raises(InputError, match=r"thermal\.tif.*floating-point"):
        load_rgb(tmp_path / "thermal.tif")


def test_instance_ids_tell_colours_of_equal_brightness_apart(tmp_path):
    colours = np.array([[(0, 0, 0), (0, 1, 0), (1, 0, 0), (0, 1, 0)]], np.uint8)
    assert load_instances(picture(tmp_path / "a.png", colours)).tolist() == [[0, 256, 65536, 256]]
    assert load_instances(picture(tmp_path / "b.png", np.array([[0, 300]], np.uint16))).tolist() == [[0, 300]]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".webp"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_cut_and_empty_files_are_refused_by_name(tmp_path, suffix, share):
    whole = picture(tmp_path / f"whole{suffix}", NOISE).read_bytes()
    cut = write(tmp_path / f"cut{suffix}", whole[: int(len(whole) * share)])
    for read in (check_image, load_rgb, load_sensor):
        with pytest.raises(InputError, match=cut.name):
            read(cut)


def test_padding_after_a_jpeg_is_harmless(tmp_path):
    whole = picture(tmp_path / "whole.jpg", NOISE)
    padded = write(tmp_path / "padded.jpg", whole.read_bytes() + bytes(100))
    assert check_image(padded)[:2] == (64, 48)
    assert np.array_equal(load_rgb(padded), load_rgb(whole))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_checking_a_sound_file_decodes_nothing(tmp_path, monkeypatch, suffix):
    path = picture(tmp_path / f"a{suffix}")
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda self: pytest.fail("decoded"))
    assert check_image(path)[:2] == (64, 48)


def test_other_formats_are_not_opened_whatever_their_name(tmp_path):
    with pytest.raises(InputError, match="not a readable"):
        load_rgb(picture(tmp_path / "a.jpg", format="EPS"))


def test_find_images_is_recursive_sorted_and_skips_hidden_files(tmp_path):
    for name in ("b.JPG", "a/z.png", "c.Tiff", "._b.JPG", ".cache/d.png", "notes.txt"):
        write(tmp_path / name, "")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    found = [path.relative_to(tmp_path).as_posix() for path in find_images([tmp_path, tmp_path / "gone.png"])]
    assert found == ["a/z.png", "b.JPG", "c.Tiff", "gone.png"]
    with pytest.raises(InputError, match=r"gone\.png: no such file"):
        load_rgb(tmp_path / "gone.png")
