import subprocess
import sys

import pytest

from hflhfs.threads import in_bands, parallel_map


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import hflhfs", {"torch", "numba", "matplotlib"}),
        (
            "import hflhfs, numpy; hflhfs.segment(numpy.eye(9), device='cpu')",
            {"torch", "sklearn", "matplotlib"},
        ),
        (
            "import benchmarks.gpu, hflhfs.hfl",
            {"pooch", "pillow_heif", "ipywidgets", "papermill", "platformdirs"},
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, unwanted, pytestconfig):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.check_output(command, text=True, cwd=pytestconfig.rootpath).split()
    assert "hflhfs" in loaded and not unwanted & set(loaded)


def test_parallel_map_keeps_order_nests_and_passes_errors_on():
    assert parallel_map(lambda n: sum(parallel_map(abs, range(n))), range(50)) == [
        sum(range(n)) for n in range(50)
    ]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / (n - 30), range(50))


@pytest.mark.parametrize("length", [0, 1, 2, 7, 100])
def test_bands_cover_each_row_once(length):
    rows = []
    in_bands(lambda start, stop: rows.extend(range(start, stop)), length)
    assert sorted(rows) == list(range(length))
