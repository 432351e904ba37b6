import importlib
import subprocess
import sys

import pytest

from confoundry.analysis import kernels

BUNDLE = """
from confoundry.analysis.embeddings import psi
seeds = psi.seeds(["a", "b"])
psi.similarities(psi.semantic(seeds, seeds[::-1], [1, 2]), seeds)
used = psi._words, psi._votes, psi._distances
"""
LOOP = """
from confoundry.analysis.kernels import kernel
from part import factor

@kernel
def scaled(value):
    return factor() * value
"""
PART = """
from confoundry.analysis.kernels import inlined

@inlined
def factor():
    return {}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Write a kernel whose factor is in another file, and import both afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def install(factor):
        (tmp_path / "loop.py").write_text(LOOP)
        (tmp_path / "part.py").write_text(PART.format(factor))
        importlib.invalidate_caches()
        kernels._digest.cache_clear()
        for name in ("loop", "part"):
            sys.modules.pop(name, None)
        return importlib.import_module("loop").scaled

    return install


def test_a_second_process_compiles_nothing():
    exec(BUNDLE, {})
    counts = "print([(len(each.stats.cache_hits), len(each.stats.cache_misses)) for each in used])"
    printed = subprocess.check_output([sys.executable, "-c", BUNDLE + counts], text=True)
    assert printed.strip() == str([(1, 0)] * 3)


def test_an_upgrade_of_what_a_kernel_draws_on_is_noticed(install):
    assert install(2)(5) == 10
    assert (again := install(2))(5) == 10
    assert again.stats.cache_hits
    assert install(3)(5) == 15


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's cache folder")
def test_a_read_only_installation_uses_the_users_cache_or_none(install, tmp_path, monkeypatch):
    # A file in a folder's place stops even root.
    (tmp_path / "__pycache__").touch()
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert install(2)(5) == 10
    assert list((tmp_path / "cache").rglob("*.nbc"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "__pycache__"))
    assert install(2)(5) == 10
