"""Each lesson has its shape, runs as a hand-out, can be run again in any order, and judges answers well."""

import re
import statistics
from runpy import run_path

import nbformat
import pytest

from hflhfs.course.notebooks import NOTEBOOKS, copy_notebooks, execute, find_notebooks

LESSONS = [path for path in find_notebooks(lessons=True) if "scorecard" not in path.name]
each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
TRY_ANSWERS = """
from runpy import run_path as _run
exec({solution!r}, _scope := dict(globals()))
assert (_said := lesson.verdict({name!r}, _scope[{name!r}])).startswith("Right"), _said
assert lesson.verdict({name!r}, {name}).startswith("Not yet"), "the stub passes"
_said = lesson.verdict({name!r}, _run({checks!r})["MISTAKES"][{name!r}])
assert _said.startswith("Not yet") and " gave " in _said, "the likely mistake: " + _said
"""


def tagged(cell, tag):
    return tag in cell.metadata.get("tags", ())


def exercises(cells):
    """Each exercise's name and solution."""
    for task, stub, solution in zip(cells, cells[1:], cells[2:]):
        if tagged(stub, "exercise"):
            assert task.cell_type == "markdown" and tagged(solution, "solution")
            assert solution.metadata["jupyter"]["source_hidden"] and not solution.outputs
            yield re.fullmatch(r"check\((\w+)\)", stub.source.splitlines()[-1])[1], solution.source


@each_lesson
def test_a_lesson_has_short_cells_a_diagram_and_exercises(path):
    cells = nbformat.read(path, 4).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    lengths = [len(source.splitlines()) for source in code]
    assert statistics.median(lengths) <= 6 and max(lengths) <= 25
    assert len(list(exercises(cells))) >= 2 and any("lesson.diagram(" in source for source in code)
    assert not any(re.search(r"\bRun\(|\.stage\b|\.record\(|\bsize [=!]=", source) for source in code)
    assert any("https://" in cell.source for cell in cells) and path.stat().st_size < 1_500_000


@each_lesson
@pytest.mark.usefixtures("cache")
def test_a_lesson_runs_forwards_then_backwards_and_its_checks_judge_well(path, tmp_path, monkeypatch):
    monkeypatch.setenv("HFLHFS_DATA", str(tmp_path / "data"))
    notebook, checks = nbformat.read(path, 4), NOTEBOOKS / "checks" / f"lesson_{path.name[:2]}.py"
    answers = dict(exercises(notebook.cells))
    assert answers.keys() == run_path(checks)["CASES"].keys()
    code = [cell for cell in notebook.cells if cell.cell_type == "code" and not tagged(cell, "solution")]
    tries = [
        TRY_ANSWERS.format(name=name, solution=text, checks=str(checks)) for name, text in answers.items()
    ]
    again = [cell.source for cell in reversed(code) if not tagged(cell, "parameters")]
    notebook.cells = code + [nbformat.v4.new_code_cell(source) for source in (*tries, *again)]
    nbformat.write(notebook, tmp_path / path.name)
    executed = execute(tmp_path / path.name, tmp_path / "executed.ipynb", "toy")
    complaints = [o.text for cell in executed.cells for o in cell.outputs if o.get("name") == "stderr"]
    assert not [text for text in complaints if "Warning: " in text and "HF Hub" not in text]
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("solutions", [True, False])
def test_every_link_in_a_copy_of_the_course_leads_somewhere(solutions, tmp_path):
    copy_notebooks(tmp_path, solutions)
    for path in tmp_path.rglob("*.ipynb"):
        for cell in nbformat.read(path, 4).cells:
            links = re.findall(r"\]\((?!https?:|#)([^)#]+)", cell.source) * (cell.cell_type == "markdown")
            assert all((path.parent / link).exists() for link in links), (path.name, links)
            assert solutions or not tagged(cell, "solution")
    assert (tmp_path / "experiments").exists() == solutions


def test_a_hand_out_is_never_mixed_with_answers(tmp_path):
    copy_notebooks(tmp_path)
    with pytest.raises(ValueError, match="holds answers"):
        copy_notebooks(tmp_path, solutions=False)
