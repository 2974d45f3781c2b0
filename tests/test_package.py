import ast
import re
import subprocess
import sys
from importlib.util import resolve_name

import pytest

from hflhfs._core.files import PACKAGE
from hflhfs._core.threads import in_bands, parallel_map

LAYERS = ("__main__", "cli", "course", "training", "display", "applications", "api", "modern", "hfl hfs")
LAYERS += ("models", "evaluation", "datasets", "_core devices images")


def imports_of(path):
    """The parts of the package that a file imports, at its top or within functions."""
    package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
    waiting = [ast.parse(path.read_text(encoding="utf-8"))]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (
                f"{module}.{each.name}".split(".")[1] for each in node.names if module.startswith("hflhfs")
            )
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            waiting += ast.iter_child_nodes(node)


def test_imports_run_down_the_layers_and_neither_paper_imports_the_other():
    depth = {part: level for level, layer in enumerate(LAYERS) for part in layer.split()}
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for used in imports_of(path):
            assert used == part or depth[used] > depth[part] or {used, part} <= set(LAYERS[-1].split()), (
                f"{path} imports {used}"
            )
            assert used == part or used not in ("hfl", "hfs"), f"{path} takes from {used} what is _core's"


def test_the_package_stays_small():
    sources = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")]
    assert sum(len(path.read_bytes().splitlines()) for path in sources) < 10_000


def test_every_name_in_the_docs_is_reachable_after_a_bare_import(pytestconfig):
    root = pytestconfig.rootpath
    pages = [root / "README.md", root / "data" / "README.md", *root.glob("docs/*.md")]
    names = {
        name for page in pages for name in re.findall(r"(?<![\w/.])hflhfs(?:\.\w+)+", page.read_text("utf-8"))
    }
    assert "hflhfs.evaluation.folders" in names
    modules = "hflhfs.training", "hflhfs.images", "hflhfs.evaluation.folders", "hflhfs.hfs.training"
    for code in (*modules, "; ".join(sorted(names))):
        subprocess.run([sys.executable, "-c", f"import hflhfs; {code}"], check=True)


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
