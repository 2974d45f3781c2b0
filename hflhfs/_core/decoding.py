"""Image files as their samples, upright, whatever their names say. Pillow reads all but deep TIFF and PNG."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

MAX_PIXELS = 80_000_000
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_TURNS = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE"}
_TURNS |= {6: "ROTATE_270", 7: "TRANSVERSE", 8: "ROTATE_90"}
_NO_PIXELS = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}  # Pillow names these, but has no decoder.


class Decoded(NamedTuple):
    values: np.ndarray
    """(H, W, 1 to 4): grey or colour, and then any alpha. With `cmyk`, the four inks."""
    white: float | None = None  # where the file says what it is
    profile: bytes | None = None
    indices: np.ndarray | None = None  # (H, W), if the colours came from a palette
    cmyk: bool = False
    lossy: bool = False


def decode(source: Any, contents: BinaryIO | None = None, limit: int = MAX_PIXELS) -> Decoded:
    """A PIL image, or the first frame of a file. Given `contents`, such as an upload, `source` names them."""
    if isinstance(source, Image.Image):
        return _from_pillow(source, getattr(source, "filename", "") or "The image", limit)
    with nullcontext(contents) if contents else Path(source).open("rb") as file:
        is_tiff = file.read(4) in _TIFF
        if is_tiff and (decoded := _from_tifffile(file, source, limit)):
            return decoded
        with _explained(source):
            picture = _open(file)
        # Of 16-bit colours Pillow keeps the upper 8 bits, which for a 12-bit picture is next to nothing.
        if picture.format != "PNG" or str(picture.tile[0].args) not in ("RGB;16B", "RGBA;16B", "LA;16B"):
            return _from_pillow(picture, source, limit)
        from imagecodecs import png_decode

        check_area(picture.height, picture.width, limit)
        file.seek(0)
        with _explained(source):
            values = png_decode(data := file.read())
        # To look for an orientation, Pillow decodes the pixels again. So ask only if there may be one.
        orientation = any(name in data for name in (b"eXIf", b"exif", b"adobe.xmp")) and _orientation(picture)
        return Decoded(_upright(values, orientation), profile=picture.info.get("icc_profile"))


def is_picture(path: Path) -> bool:
    """Whether a file is named as a picture, even if it is damaged, or is one under any other name."""
    if path.suffix.lower() in (".heic", ".heif", ".jpg", ".png"):
        return True
    if (kind := Image.registered_extensions().get(path.suffix.lower())) in Image.OPEN:
        return kind not in _NO_PIXELS
    with suppress(Exception), path.open("rb") as file:
        return _open(file).format not in _NO_PIXELS
    return False


def check_area(height: int, width: int, limit: int = MAX_PIXELS) -> None:
    if height == 0 or width == 0:
        raise ValueError(f"The image is empty ({width}x{height}). Check the crop or slice that made it.")
    if height * width > limit:
        raise ValueError(f"{width}x{height} is over the limit of {limit:,} pixels. Shrink the image.")


def _open(file: BinaryIO) -> Any:
    file.seek(4)
    if file.read(4) == b"ftyp":
        import pillow_heif

        pillow_heif.register_heif_opener()
    return Image.open(file)


def _from_pillow(picture: Image.Image, name: Any, limit: int) -> Decoded:
    check_area(picture.height, picture.width, limit)
    with _explained(name):
        picture.load()
    profile, lossy = picture.info.get("icc_profile"), picture.format in ("JPEG", "MPO", "HEIF", "AVIF")
    picture = _upright(picture, _orientation(picture))
    indices = np.array(picture) if picture.mode == "P" else None
    plain = picture.mode in ("L", "RGB") and not picture.has_transparency_data
    cmyk = picture.mode == "CMYK" and bool(profile)
    if not (plain or cmyk or picture.mode[0] in "IF"):  # convert() would clip deep samples.
        grey = picture.mode in ("1", "L", "LA")
        picture = picture.convert(("L" if grey else "RGB") + "A" * picture.has_transparency_data)
    return Decoded(np.atleast_3d(np.array(picture)), None, profile, indices, cmyk, lossy)


def _from_tifffile(file: BinaryIO, name: Any, limit: int) -> Decoded | None:
    """Grey and RGB of any depth and layout. None for palettes, inks and the like, which Pillow converts."""
    import tifffile

    with _explained(name):
        page: Any = tifffile.TiffFile(file, offset=0).pages.first
    if (kind := getattr(page.photometric, "name", "")) not in ("MINISWHITE", "MINISBLACK", "RGB"):
        return None
    check_area(page.imagelength, page.imagewidth, limit)
    with _explained(name):
        planes = page.asarray(squeeze=False)[:, 0]
    values, count = np.moveaxis(planes, 0, 2).reshape(*planes.shape[1:3], -1), 3 if kind == "RGB" else 1
    bits, top = np.max(page.bitspersample), np.max(page.tags.valueof("MaxSampleValue", 0))
    is_shallow = bits < 16 and values.dtype.kind in "bu"
    white = 2**bits - 1 if is_shallow else top if top >= values.max() > 0 else None
    colours, extras = values[..., :count], [int(each) for each in page.extrasamples]
    if kind == "MINISWHITE":
        colours = (white or colours.max()) - colours.astype(np.result_type(colours, np.uint8))
    if {1, 2} & set(extras):  # Alpha, by which the colours have or have not been multiplied.
        alpha = values[..., count + min(extras.index(each) for each in (1, 2) if each in extras), None]
        if 1 in extras:
            opaque = white or (np.iinfo(alpha.dtype).max if alpha.dtype.kind == "u" else 1)
            gain = opaque / np.where(alpha > 0, alpha, opaque)
            colours = (colours * gain).clip(0, opaque).astype(alpha.dtype)
        colours = np.concatenate([colours, alpha], 2, dtype=alpha.dtype, casting="unsafe")
    turned = _upright(colours, page.tags.valueof("Orientation", 1))
    return Decoded(turned, white and float(white), page.iccprofile, lossy=page.compression in (6, 7))


def _orientation(picture: Image.Image) -> Any:
    # Only this entry is read, and none is written back, so that a malformed one elsewhere does no harm.
    with suppress(Exception):
        return picture.getexif().get(ExifTags.Base.Orientation)
    return None


def _upright(image: Any, orientation: Any) -> Any:
    """A PIL image or an (H, W, C) array, turned as its EXIF orientation says."""
    if (turn := _TURNS.get(orientation) if isinstance(orientation, int) else None) is None:
        return image
    if isinstance(image, Image.Image):
        return image.transpose(Image.Transpose[turn])
    places = np.arange(image[..., 0].size, dtype=np.int32).reshape(image.shape[:2])
    return image.reshape(places.size, -1)[np.array(_upright(Image.fromarray(places), orientation))]


@contextmanager
def _explained(name: Any) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise ValueError(f"{name} is over the limit of {MAX_PIXELS:,} pixels. Shrink it.") from None
    except UnidentifiedImageError:
        raise OSError(f"{name} is not an image, or is damaged. Save it again as PNG or JPEG.") from None
    except Exception as error:  # Decoders raise every kind, from struct.error to TypeError.
        raise OSError(f"{name} is truncated or damaged ({error}). Copy or download it again.") from error
