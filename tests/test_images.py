import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from hflhfs import images
from hflhfs._core.files import atomic_write
from hflhfs.images import as_boundary_map, as_rgb, read_image

RGB = np.random.default_rng(0).integers(0, 256, (7, 9, 3), np.uint8)
GREY = RGB[..., :1].repeat(3, axis=2)
PALETTE = Image.fromarray(np.arange(63, dtype=np.uint8).reshape(7, 9))
PALETTE.putpalette(RGB.tobytes())
DEEP = RGB[..., 0].astype(np.uint16) * 257
STORED_AS = {
    1: RGB,
    2: RGB[:, ::-1],
    3: RGB[::-1, ::-1],
    4: RGB[::-1],
    5: RGB.swapaxes(0, 1),
    6: np.rot90(RGB),
    7: RGB[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(RGB, -1),
}


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_exif_orientation_comes_out_upright(orientation, suffix, tmp_path):
    exif, path = Image.Exif(), tmp_path / f"photo{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(STORED_AS[orientation]).save(path, exif=exif, lossless=True)
    np.testing.assert_array_equal(read_image(path), RGB)
    with Image.open(path) as picture:
        np.testing.assert_array_equal(as_rgb(picture), RGB)


@pytest.mark.parametrize(
    ("name", "picture", "expected"),
    [
        ("grey.png", Image.fromarray(RGB[..., 0]), GREY),
        ("grey-alpha.png", Image.fromarray(RGB[..., 0]).convert("LA"), GREY),
        ("palette.png", PALETTE, RGB),
        ("alpha.png", Image.fromarray(RGB).convert("RGBA"), RGB),
        ("print.tif", Image.fromarray(RGB).convert("CMYK"), RGB),
        ("deep.png", Image.fromarray(DEEP), GREY),
        ("deep.tiff", Image.fromarray(DEEP.astype(">u2")), GREY),
        ("deep.pgm", Image.fromarray(DEEP), GREY),
        ("float.tif", Image.fromarray(RGB[..., 0] / np.float32(255)), GREY),
        ("bits.png", Image.fromarray(RGB[..., 0] > 127), (GREY > 127) * 255),
        ("фото é.PNG", Image.fromarray(RGB), RGB),
    ],
)
def test_every_kind_of_file_gives_the_clean_image(name, picture, expected, tmp_path):
    picture.save(tmp_path / name)
    for source in (tmp_path / name, str(tmp_path / name), picture):
        assert as_rgb(source).dtype == np.uint8
        np.testing.assert_array_equal(as_rgb(source), expected)


def test_heic_is_read(tmp_path):
    import pillow_heif

    pillow_heif.from_pillow(Image.new("RGB", (64, 48), (200, 90, 30))).save(tmp_path / "phone.HEIC")
    np.testing.assert_allclose(
        read_image(tmp_path / "phone.HEIC"), np.full((48, 64, 3), (200, 90, 30)), atol=4
    )


def test_every_kind_of_array_gives_the_clean_image():
    rng = np.random.default_rng(1)
    for _ in range(20):
        clean = rng.integers(0, 256, (*rng.integers(1, 9, 2), 3), np.uint8)
        assert as_rgb(clean) is clean
        floats = [(clean / 255).astype(dtype) for dtype in (np.float16, np.float32, np.float64)]
        others = (
            clean.astype(np.uint16) * 257,
            np.asfortranarray(clean),
            np.dstack([clean, clean[..., 0] | 255]),
        )
        for array in (*floats, *others):
            array.flags.writeable = False
            result = as_rgb(array)
            assert result.flags.c_contiguous and result.dtype == np.uint8 and np.array_equal(result, clean)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (RGB.transpose(2, 0, 1), "channels first"),
        (RGB[None], "one image"),
        (RGB[:0], "empty"),
        (RGB * 1.0, "Divide by 255"),
        (RGB / 255 - 0.5, "Rescale"),
        (np.full((2, 2), np.nan), "NaN"),
        (RGB.astype(int), "ambiguous"),
        (None, "not NoneType"),
        (np.broadcast_to(np.uint8(0), (10_000, 10_000, 3)), "limit"),
    ],
)
def test_an_ambiguous_array_is_refused_with_its_cause(array, cause):
    with pytest.raises(ValueError, match=cause):
        as_rgb(array)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_bad_file_is_refused_with_its_cause(suffix, tmp_path, monkeypatch):
    path = tmp_path / f"bad{suffix}"
    with pytest.raises(FileNotFoundError, match="bad"):
        read_image(path)
    path.write_text("words")
    with pytest.raises(OSError, match="not an image"):
        read_image(path)
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[:1500])
    with pytest.raises(OSError, match="truncated"):
        read_image(path)
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    with pytest.raises(ValueError, match="limit"):  # From the header, before the missing pixels are noticed.
        read_image(path)


def test_boundary_maps_become_unit_floats(tmp_path):
    Image.fromarray(DEEP).save(tmp_path / "deep.png")
    Image.fromarray(GREY).save(tmp_path / "grey.png")
    for source in (tmp_path / "deep.png", tmp_path / "grey.png", RGB[..., 0], RGB[..., 0] / 255):
        result = as_boundary_map(source, RGB.shape)
        assert result.dtype == np.float32 and np.allclose(result, RGB[..., 0] / 255)
    for source, cause in ((RGB, "one grey channel"), (DEEP.T, "Resize"), (RGB[..., 0] * 1.0, "255")):
        with pytest.raises(ValueError, match=cause):
            as_boundary_map(source, RGB.shape)


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "new folder" / "file.txt"
    with atomic_write(path) as partial:
        partial.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "old"


def test_reading_and_drawing_import_nothing_heavy(pytestconfig, monkeypatch):
    monkeypatch.chdir(pytestconfig.rootpath)
    script = """
import sys, hflhfs.cli, hflhfs.datasets
image = hflhfs.read_image("docs/picture.jpg")
hflhfs.display.draw_regions(image, image[..., 0])
print(*{"IPython", "ipywidgets", "matplotlib", "numba", "pillow_heif", "pooch", "torch"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
