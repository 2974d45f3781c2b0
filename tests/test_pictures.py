"""Pictures as cameras, scanners and programs really save them give what a viewer shows."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
import torch
from PIL import Image, ImageCms

import hflhfs
from hflhfs import datasets, evaluation
from hflhfs._core.exposure import well_exposed
from hflhfs.images import as_rgb, read_image

PHOTO = datasets.photo("coffee", side=150)
GREY = PHOTO[..., 1]
UNIT = PHOTO / np.float32(255)


def deep(bits, values=PHOTO, dtype=np.uint16):
    return np.rint(values / 255 * (2**bits - 1)).astype(dtype)


TIFFS = {
    "12 bits in 16": (deep(12), {}),
    "10 bits in 16, grey": (deep(10, GREY), {}),
    "14 bits, LZW": (deep(14), {"compression": "lzw", "predictor": True}),
    "16 bits, big-endian, tiled": (deep(16), {"byteorder": ">", "tile": (32, 32)}),
    "12 bits, packed": (deep(12, GREY), {"bitspersample": 12}),
    "0 to 255 in int32": (GREY.astype(np.int32), {}),
    "0 to 255 in uint32": (PHOTO.astype(np.uint32), {}),
    "all of uint32": (deep(32, PHOTO, np.uint32), {}),
    "0 to 255 in float": (GREY.astype(np.float32), {}),
    "float RGB": (UNIT, {"compression": "zlib", "predictor": True}),
    "half RGB": (UNIT.astype(np.float16), {}),
    "double, BigTIFF": (UNIT.astype(float), {"bigtiff": True}),
    "planes": (deep(16).transpose(2, 0, 1), {"planarconfig": "separate", "photometric": "rgb"}),
    "white is zero": (255 - GREY, {"photometric": "miniswhite"}),
    "white is zero, deep": (65535 - deep(16, GREY), {"photometric": "miniswhite"}),
    "a fourth band": (np.dstack([PHOTO, 0 * GREY]), {"extrasamples": ["unspecified"]}),
}


@pytest.mark.parametrize("name", TIFFS)
def test_every_ordinary_tiff_gives_the_clean_picture(name, tmp_path):
    values, options = TIFFS[name]
    options = {"photometric": "rgb" if values.ndim == 3 else "minisblack"} | options
    tifffile.imwrite(tmp_path / "a.tif", values, **options)
    expected = PHOTO if values.ndim == 3 else np.dstack([GREY] * 3)
    np.testing.assert_allclose(read_image(tmp_path / "a.tif").astype(int), expected, atol=1)


@pytest.mark.parametrize(
    "values", [GREY.astype(np.int16) * 7 - 1000, GREY.astype(np.uint16) * 3 + 30_000, GREY / np.float32(9e4)]
)
def test_measurements_of_any_range_keep_their_detail(values, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", values)
    read = read_image(tmp_path / "a.tif")[..., 0]
    assert np.corrcoef(read.ravel(), GREY.ravel())[0, 1] > 0.999 and np.ptp(read) > 100


def test_twelve_bits_in_a_png_or_an_array(tmp_path):
    for values, expected in ((deep(12), PHOTO), (deep(12, GREY), np.dstack([GREY] * 3))):
        (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(values))
        for source in (tmp_path / "a.png", values):
            np.testing.assert_array_equal(as_rgb(source), expected)


@pytest.mark.parametrize("place", [33, -12], ids=["before the pixels", "after them"])
def test_a_deep_png_is_turned_upright_and_a_truncated_one_is_refused(place):
    exif, data = Image.Exif(), bytes(imagecodecs.png_encode(deep(16)))
    exif[274] = 6
    body = b"eXIf" + exif.tobytes()[6:]
    chunk = (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)
    turned = read_image("a.png", io.BytesIO(data[:place] + chunk + data[place:]))
    assert np.array_equal(turned, np.rot90(PHOTO, -1))
    with pytest.raises(OSError, match="truncated"):
        read_image("a.png", io.BytesIO(data[:2000]))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".gif"])
@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0)])
def test_a_logo_shows_on_its_clear_ground_and_hidden_pixels_never_do(suffix, ink, ground, tmp_path):
    logo = np.pad(np.ones((30, 40), bool), 30)
    hidden = np.random.default_rng(0).integers(0, 4, (*logo.shape, 3)) * 60
    values = np.dstack([np.where(logo[..., None], ink, hidden), 255 * logo]).astype(np.uint8)
    Image.fromarray(values).save(path := tmp_path / f"a{suffix}", lossless=True, exact=True)
    for source in (path, values):
        np.testing.assert_array_equal(as_rgb(source)[..., 1], np.where(logo, ink, ground))
    assert np.mean(hflhfs.segment(path) == logo) > 0.995


def test_half_clear_pixels_blend_whether_or_not_they_were_multiplied(tmp_path):
    for name, red in (("unassalpha", 200), ("assocalpha", 100)):
        tifffile.imwrite(
            tmp_path / "a.tif", np.full((4, 5, 4), (red, 0, 0, 128), np.uint8), extrasamples=[name]
        )
        np.testing.assert_allclose(read_image(tmp_path / "a.tif")[0, 0], (227, 127, 127), atol=1.5)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_colour_profile_is_applied_and_a_broken_one_is_not(suffix, tmp_path):
    plain = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = plain.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    for profile, expected in ((swapped, PHOTO[..., ::-1]), (plain, PHOTO), (plain[:200], PHOTO)):
        Image.fromarray(PHOTO).save(tmp_path / f"a{suffix}", icc_profile=profile)
        np.testing.assert_allclose(read_image(tmp_path / f"a{suffix}").astype(int), expected, atol=1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "entry", [(0x011A, 2, 4, 65), (0x010F, 11, 1, 7), (0x8769, 4, 1, 9999), (0x0128, 5, 9, 9999)]
)
def test_a_malformed_exif_entry_neither_stops_nor_tilts_a_photo(entry, tmp_path):
    entries = struct.pack("<HHII", 0x0112, 3, 1, 6) + struct.pack("<HHII", *entry)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)
    Image.fromarray(np.rot90(PHOTO)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert np.abs(read_image(tmp_path / "a.jpg").astype(int) - PHOTO).mean() < 5


def test_a_file_is_known_by_its_content(tmp_path):
    import pillow_heif

    pillow_heif.from_pillow(Image.fromarray(PHOTO)).save(heic := io.BytesIO(), quality=95)
    (tmp_path / "phone.jpg").write_bytes(heic.getvalue())
    tifffile.imwrite(tmp_path / "scan.png", UNIT, photometric="rgb")
    for name in ("phone.jpg", "scan.png"):
        assert np.abs(read_image(tmp_path / name).astype(int) - PHOTO).mean() < 5


def test_a_tensor_on_the_cpu_is_a_picture():
    for tensor in (torch.tensor(PHOTO), torch.tensor(UNIT).permute(2, 0, 1).requires_grad_()):
        np.testing.assert_array_equal(hflhfs.segment(tensor), hflhfs.segment(PHOTO))


@pytest.mark.parametrize("model", ["hfs", "fast"])
@pytest.mark.parametrize(("gain", "offset"), [(1 / 8, 0), (1 / 3, 0), (1 / 5, 110), (1 / 4, 190)])
def test_a_dark_or_hazy_copy_gives_about_the_clean_result(model, gain, offset):
    coverings, ratios = [], []
    for name in ("astronaut", "coffee", "china"):
        photo = datasets.photo(name, side=300)
        clean, copy = (hflhfs.segment(each, model) for each in (photo, np.uint8(photo * gain + offset + 0.5)))
        coverings.append(evaluation.compare_regions([copy], clean[None]).covering[0])
        ratios.append((copy.max() + 1) / (clean.max() + 1))
    assert np.mean(coverings) > 0.6 and 0.75 < np.mean(ratios) < 1.3


def test_well_exposed_photos_and_blank_frames_are_left_alone():
    random, ramp = np.random.default_rng(0), np.linspace(0, 1, 300)[:, None]
    pictures = [datasets.photo(name) for name in datasets.PHOTOS]
    for level, noise, shading in ((0, 0, 0), (8, 2, 0), (128, 5, 0), (30, 0, 12), (100, 1, 40), (250, 1, 0)):
        frame = level + shading * ramp + random.normal(0, noise, (200, 300, 3))
        Image.fromarray(frame.clip(0, 255).astype(np.uint8)).save(jpeg := io.BytesIO(), "jpeg")
        pictures += [frame.clip(0, 255).astype(np.uint8), np.array(Image.open(jpeg))]
    assert [well_exposed(picture) is picture for picture in pictures] == [True] * len(pictures)
