"""Every call, command and widget at 0.15, 1.5 and 24 megapixels, as a Markdown table. Arguments pick rows."""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

import hflhfs
from hflhfs._core.threads import describe_cpu
from hflhfs.cli.batch import save

from .timing import photos

SIZES = (481, 321), (1500, 1000), (6000, 4000)


def on_pixels(call: Callable[..., Any], **options: Any) -> Callable[[Path], Callable[[], Any]]:
    return lambda path: partial(call, hflhfs.read_image(path), **options)


def run(*words: str | Path) -> Callable[[], Any]:
    return partial(
        subprocess.check_output, [sys.executable, "-m", "hflhfs", *words], stderr=subprocess.DEVNULL
    )


def command(*words: str) -> Callable[[Path], Callable[[], Any]]:
    return lambda path: run(*words, path, "-o", path.parent / "out")


def with_truth(job: str) -> Callable[[Path], Callable[[], Any]]:
    """`evaluate` or `train` on one photo, with HFS's regions standing in for its truth."""

    def prepare(path: Path) -> Callable[[], Any]:
        folder = Path(tempfile.mkdtemp(dir=path.parent))
        save(folder / "truth" / f"{path.stem}.png", hflhfs.segment(path).astype("uint16"))
        if job == "train":
            return run("train", path.parent, folder / "truth", "-o", folder / "mine.npz")
        found = 255 * hflhfs.boundaries(path, "fast") if job == "boundaries" else hflhfs.segment(path, "fast")
        save(folder / f"{path.stem}.png", found.astype("uint8" if job == "boundaries" else "uint16"))
        return run("evaluate", job, folder, folder / "truth")

    return prepare


def widget(path: Path) -> Callable[[], Any]:
    """Typing a photo's path into notebook 12's explorer, until its regions show."""
    from hflhfs import display

    chooser = display.choose_photo(lambda image: (image, hflhfs.hierarchy(image)))
    display.explore(lambda chosen: display.draw_regions(chosen[0], chosen[1].cut()), chosen=chooser)
    return partial(setattr, chooser.path, "value", str(path))


def jobs() -> dict[str, Callable[[Path], Callable[[], Any]]]:
    """For each row, what prepares the call that is timed."""
    return {
        "`read_image`": lambda path: partial(hflhfs.read_image, path),
        **{
            f"`boundaries`, {m}": on_pixels(hflhfs.boundaries, model=m) for m in ("se", "hfl", "fast", "best")
        },
        **{
            f"`segment`, {m}": on_pixels(hflhfs.segment, model=m)
            for m in ("hfs", "hfs-enhanced", "fast", "best")
        },
        "`segment_batch` of 4": lambda path: partial(hflhfs.segment_batch, [hflhfs.read_image(path)] * 4),
        "`hierarchy`": on_pixels(hflhfs.hierarchy),
        "`Hierarchy.cut`": lambda path: hflhfs.hierarchy(path).cut,
        "`eigenvectors`": lambda path: partial(hflhfs.eigenvectors, hflhfs.boundaries(path, "fast")),
        "`semantic_segmentation`": on_pixels(hflhfs.semantic_segmentation),
        "`semantic_boundaries`": on_pixels(hflhfs.semantic_boundaries),
        **{f"`proposals`, {m}": on_pixels(hflhfs.proposals, method=m) for m in ("edgeboxes", "bing-mtse")},
        "`saliency`": on_pixels(hflhfs.saliency),
        "`hflhfs segment`": command("segment"),
        "`hflhfs boundaries --model fast`": command("boundaries", "--model", "fast"),
        **{f"`hflhfs evaluate {kind}`": with_truth(kind) for kind in ("boundaries", "regions")},
        "`hflhfs train`": with_truth("train"),
        "A widget, on a new photo": widget,
    }


def measure(name: str, paths: list[Path]) -> None:
    jobs()[name](paths[0])()
    cells = []
    for path in paths:
        times: list[float] = []
        while sum(times) < 0.3 and len(times) < 9:
            call, start = jobs()[name](path), time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
            if name.startswith("`Hierarchy"):  # Its preparation is the slow part.
                break
        cells.append(f"{min(times) * 1000:.3g} ms" if min(times) < 1 else f"{min(times):.1f} s")
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(
        "|",
        " | ".join([name, *cells, f"{peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.1f} GB"]),
        "|",
        flush=True,
    )


def main() -> None:
    print(
        describe_cpu(), "\n\n| | 0.15 MP | 1.5 MP | 24 MP | Peak memory |\n|---|---|---|---|---|", flush=True
    )
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{width}.jpg") for width, _ in SIZES]
        for path, size in zip(paths, SIZES):
            Image.fromarray(photos(*size, 1)[0]).save(path, quality=92)
        for name in jobs():
            if any(word in name for word in sys.argv[1:] or [""]):
                # A process for each row, so that the peak is its own.
                process = multiprocessing.get_context("spawn").Process(target=measure, args=(name, paths))
                process.start()
                process.join()


if __name__ == "__main__":
    main()
