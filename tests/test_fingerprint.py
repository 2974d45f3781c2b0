"""The stage cache's key. It reads bytecode, so CI also runs this file on the next Python."""

import sys
import threading
from types import ModuleType

import numpy as np
import pytest

import hflhfs
from hflhfs.course.fingerprint import fingerprint


def key(source, **names):
    """The key of the function `f` that a notebook cell defines."""
    namespace = {"__name__": "__main__", **names}
    exec(source, namespace)
    return fingerprint(namespace["f"])


@pytest.mark.parametrize(
    "source",
    [
        "def f(x): return x + ?",
        "def f(x, y=?): return x + y",
        "def f(x, *, y=?): return x + y",
        "K = ?\ndef f(x): return [K * y for y in x]",
        "def g(): return ?\ndef h(): return g()\ndef f(): return h()",
        "def g(n): return f(n - ?)\ndef f(n): return n and g(n)",
        "import numpy as np\ntable = np.full(5000, 0)\ntable[2500] = ?\ndef f(i): return table[i]",
        "def make(k): return lambda: k\nf = make(?)",
        "def f(x): return x in {'a', 'b', ?}",
        "steps = {'a': lambda: ?}\ndef f(): return steps['a']()",
        "import functools\nf = functools.partial(max, ?)",
        "import functools\n@functools.cache\ndef g(): return ?\ndef f(): return g()",
        "import contextlib\n@contextlib.contextmanager\ndef g(): yield ?\ndef f(): return g()",
        "import numba\n@numba.njit\ndef g(): return ?\ndef f(): return g()",
        "import numba\n@numba.vectorize\ndef g(x): return x + ?\ndef f(x): return g(x)",
        "class A:\n  k = ?\nclass B(A): pass\ndef f(): return B().k",
        "class A:\n  @property\n  def k(self): return ?\nf = A()",
        "class A:\n  @classmethod\n  def k(cls): return ?\nf = A.k",
        "import dataclasses as d\n@d.dataclass\nclass A:\n  x: int = 0\n  def k(self): return ?\nf = [A()]",
        "import typing\nclass A(typing.NamedTuple):\n  x: int\nf = A(?)",
        "import enum\nclass A(enum.Enum):\n  x = ?\nf = A.x",
        "import numpy as np\nf = np.random.default_rng(?)",
        "a = [?]\na.append(a)\nf = a",
    ],
)
def test_a_key_follows_what_the_code_reaches(source):
    one, two = source.replace("?", "1"), source.replace("?", "2")
    assert key(one) == key(one) != key(two)


def test_a_key_ignores_prose_layout_annotations_and_unrelated_code():
    plain = "def g(x):\n  if x: return None\n  return 2\ndef f(x): return g(x) + 1"
    dressed = '''
unrelated = 5
def g(x: int) -> int | None:
    """Prose."""
    if x:
        # A comment.
        return None
    return 2

def f(x: float) -> float:
    """More prose."""
    return (
        g(x)
        + 1
    )
'''
    assert key(plain) == key(dressed)


@pytest.mark.parametrize(
    "source",
    [
        "import hflhfs\ndef f(): return hflhfs.sample.used()",
        "from hflhfs.sample import used\ndef f(): return used()",
        "def f():\n  from hflhfs.sample import other, used\n  return used()",
        "def f():\n  from hflhfs import sample\n  return [sample.used() for _ in 'ab']",
        "def f():\n  import hflhfs.sample\n  return hflhfs.sample.used()",
        "def f():\n  import hflhfs.sample as module\n  return module.used()",
    ],
)
def test_a_key_covers_the_part_of_the_package_in_use_and_no_more(source, monkeypatch):
    def key_with(constant=1, unused=1, state=1):
        module = ModuleType("hflhfs.sample")
        exec(f"K = {constant}\n_memo = [{state}]\ndef used(): return K, _memo, _LOCK", vars(module))
        exec(f"def unused(): return {unused}\ndef other(): pass", vars(module))
        module._LOCK = threading.Lock()
        monkeypatch.setitem(sys.modules, "hflhfs.sample", module)
        monkeypatch.setattr(hflhfs, "sample", module, raising=False)
        return key(source)

    assert key_with() == key_with(unused=2) == key_with(state=2) != key_with(constant=2)


def test_arrays_are_keyed_by_value_not_by_layout():
    rng = np.random.default_rng(0)
    for _ in range(20):
        array = rng.random(rng.integers(2, 6, 2))
        changed = array.copy()
        changed.flat[rng.integers(array.size)] += 1e-9
        assert fingerprint(array, array) == fingerprint(array, np.asfortranarray(array))
        assert fingerprint(array[:, 0]) == fingerprint(array[:, 0].copy())
        others = array, changed, array.ravel(), array.view(np.int64)
        assert len({fingerprint(other) for other in others}) == 4
    assert len({fingerprint(value) for value in (1, 1.0, True, "1", b"1", [1], (1,))}) == 7


def test_what_cannot_be_keyed_is_refused():
    with pytest.raises(ValueError, match="generator"):
        fingerprint(x for x in "ab")
