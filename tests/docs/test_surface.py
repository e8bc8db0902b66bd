import pytest

from tests.docs import reference, surface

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
