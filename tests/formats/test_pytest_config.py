"""We read pytest's configuration as pytest does."""

import random

import pytest
from _pytest.config.findpaths import load_config_dict_from_file

from cadence.formats.external import pytest_config

INI = (
    *("[pytest]", "[tool:pytest]", "[pytest]  # ours", "[tox]", "", "; note", "  more # why"),
    *("addopts = -x", "testpaths: a 'b c'", "TestPaths=d", "markers = slow", "markers ="),
)
TOML = (
    *("[pytest]", "[tool.pytest]", "[tool.pytest.ini_options]", "[tool.ruff]", "[project]"),
    *("addopts = '-x'", "testpaths = ['a', 'b c']", "markers = ['slow']"),
)


def as_pytest_reads(path, text):
    path.write_text(text)
    found = load_config_dict_from_file(path)
    return found and {key: each.value for key, each in found.items() if key != "markers"}


@pytest.mark.parametrize("name", pytest_config.NAMES)
def test_any_file_that_pytest_accepts_means_the_same_to_us(name, tmp_path):
    dice, compared = random.Random(name), 0
    for _ in range(300):
        lines = dice.sample(TOML if name.endswith(".toml") else INI, dice.randrange(5))
        text = "\n".join(lines)
        try:
            theirs = as_pytest_reads(tmp_path / name, text)
        except (pytest.UsageError, pytest.fail.Exception):
            continue
        ours, _ = pytest_config.split(name, text)
        assert (ours and {key: ours[key] for key in ours if key != "markers"}) == theirs, text
        marked = pytest_config.with_marker(name, text)
        assert as_pytest_reads(tmp_path / name, marked) == (theirs or {}), text
        assert "ac(*ids)" in str(load_config_dict_from_file(tmp_path / name)["markers"].value)
        compared += 1
    assert compared > 50
