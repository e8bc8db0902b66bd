import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT, anchors, links

OTHER_PAGES = [ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert {page.relative_to(ROOT).as_posix() for page in pages} - set(links(readme)) == set()


@pytest.mark.parametrize("page", [*PAGES, *OTHER_PAGES], ids=lambda page: page.name)
def test_every_link_into_the_project_resolves(page):
    for link in map(urlsplit, links(page)):
        if not link.scheme:
            target = page.parent / unquote(link.path) if link.path else page
            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in anchors(target), link.geturl()


def test_every_path_that_the_architecture_names_exists():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    paths = re.findall(r"`(\w\w+/[\w/.]*)`", text)
    assert "evidence/verdict/judge.py" in paths
    missing = [p for p in paths if not (ROOT / p).exists() and not (ROOT / "cadence" / p).exists()]
    assert missing == []
