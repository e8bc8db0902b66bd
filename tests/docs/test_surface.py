from dataclasses import dataclass

import pytest

from tests.docs import meanings, reference, surface

REFRESH = f"Run `{reference.REFRESH}`."


@pytest.fixture(scope="module")
def pinned():
    return set(surface.PINNED.read_text("utf-8").splitlines())


def test_no_public_name_is_gone_or_changed(pinned):
    gone = sorted(pinned - set(surface.listing().splitlines()))
    assert gone == [], f"Users' programs rely on these. If they still work: {REFRESH}"


def test_no_name_becomes_public_by_accident(pinned):
    new = sorted(set(surface.listing().splitlines()) - pinned)
    assert new == [], f"Each is a lasting promise. If you mean it: {REFRESH}"


def test_the_reference_is_current():
    assert reference.PATH.read_text("utf-8") == reference.page(), REFRESH


def test_the_reference_explains_every_configuration_key():
    text = reference.PATH.read_text("utf-8")
    keys = [key for key, _, _ in surface.config_keys()] + list(surface.MEMORY_DEFAULTS)
    assert [key for key in keys if f"\n- `{key}`: " not in text] == []
    assert (
        "- `floor`: The lowest verdict that settles. `passing` accepts checks whose answer is "
        '`unknown`. One of `proven` or `passing`. Default: `"proven"`.\n'
    ) in text


@dataclass
class Settings:
    bare: int = 1
    explained: int = 2
    """How many there are."""


def test_a_key_without_an_explanation_stops_the_reference():
    found = meanings.config_meanings(Settings)
    assert found == {"bare": "", "explained": "How many there are."}
    with pytest.raises(ValueError, match="`bare` has no explanation"):
        reference.bullets(reference.Item(key, meaning) for key, meaning in found.items())
