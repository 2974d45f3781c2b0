"""`segment` against OpenCV's HFS at its defaults, on the bundled photos."""

from functools import cache, partial

import cv2

import hflhfs

from .timing import photos, report, side_by_side


def main() -> None:
    engine = cache(cv2.hfs.HfsSegment_create)  # made once for each size, outside the timing
    calls = {
        "cv2.hfs": lambda image: engine(*image.shape[:2]).performSegmentCpu(image, False),
        "hflhfs.segment": partial(hflhfs.segment, device="cpu"),
        "hflhfs.segment, fast": partial(hflhfs.segment, model="fast", device="cpu"),
    }
    whole = {"hflhfs.segment, not shrunk": partial(hflhfs.segment, device="cpu", working_pixels=10**8)}
    for size, count, repeats in (((160, 120), 7, 9), ((481, 321), 7, 9), ((1500, 1000), 3, 3)):
        chosen = calls | whole if size[0] > 1000 else calls
        report("{} photos, {}x{}".format(count, *size), side_by_side(chosen, photos(*size)[:count], repeats))
    batch = photos(481, 321) * 30
    seconds = side_by_side({"hflhfs.segment_batch": partial(hflhfs.segment_batch, device="cpu")}, [batch])
    report(
        f"{len(batch)} photos, 481x321, per photo",
        {name: each / len(batch) for name, each in seconds.items()},
    )


if __name__ == "__main__":
    main()
