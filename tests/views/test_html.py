"""`cadence report`, read in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from cadence.formats.results.summary import content_hash
from cadence.formats.results.summary_compact import expanded
from tests.support import shop
from tests.support.repo import DRAFT, Repo, draft_text

SUMMARY = DRAFT.replace("DRAFT.md", "SUMMARY.json")
MARKUP = "</style></title><img src=x><script>document.title=1</script>{{7*7}}\"'"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def settled_once(tmp_path_factory):
    repo = shop.build(Repo(tmp_path_factory.mktemp("settled") / "shop"))
    result = repo.cadence("settle", *shop.EXCUSES)
    assert result.status == 0, result.text
    return repo.root


@pytest.fixture
def settled(settled_once, tmp_path):
    return Repo(shutil.copytree(settled_once, tmp_path / "shop"))


@pytest.fixture
def visit(browser):
    """Opens a project's report. The page may ask for nothing else, and log no error."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    noise = []
    page.on("request", lambda request: request.is_navigation_request() or noise.append(request.url))
    page.on("console", lambda message: noise.append(message.text))

    def open_report(repo, *args):
        result = repo.cadence("report", "--json", *args)
        assert result.status == 0, result.text
        page.goto(f"file://{result.json['path']}")
        return page

    yield open_report
    page.close()
    assert noise == []


def texts(page, selector):
    return [" ".join(each.split()) for each in page.locator(selector).all_inner_texts()]


def test_the_first_screen_says_what_to_distrust(settled, visit):
    page = visit(settled)
    doubts = texts(page, ".doubts a")
    assert doubts[:4] == [
        "AC-4 is waived, not proven",
        "src/shop.py:19 receipt is unchecked",
        "The gate untested-change is waived",
        "AC-5 is attested, not proven",
    ]
    assert "The contract was amended after approval" in doubts
    assert "1 changed statement run by no test" in doubts
    assert texts(page, ".score") == ["3 of 5 criteria proven"]
    results = page.locator("#matrix tbody tr").nth(3).locator(".result").all()
    assert [each.get_attribute("aria-label") for each in results] == [*["yes"] * 5, "no", "yes"]
    box = page.locator("#matrix").bounding_box()
    assert box["y"] + box["height"] <= 800
    targets = page.eval_on_selector_all("a", "links => links.map(link => link.hash.slice(1))")
    assert set(targets) <= set(page.eval_on_selector_all("[id]", "all => all.map(e => e.id)"))


def test_a_criterion_stands_beside_its_test(settled, visit):
    page = visit(settled)
    said, shown = (page.locator(f"#criterion-AC-4 .{side}") for side in ("said", "shown"))
    assert 'Then it reads "Total: 36.00"' in said.inner_text()
    assert texts(shown, ".asserts .text") == ["assert receipt(36) is not None"]
    assert said.bounding_box()["y"] == shown.bounding_box()["y"]
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_diff_is_coloured_by_criterion(settled, visit):
    page = visit(settled)

    def row(code):
        return page.locator("#diff tr.added", has_text=code).first

    def style(code, name):
        return row(code).evaluate(f"row => getComputedStyle(row).{name}")

    assert texts(row("if not prices"), ".chip") == ["AC-1", "AC-2"]
    assert texts(row("raise ValueError"), ".chip") == ["AC-2"]
    assert texts(row("amount = 0"), ".chip") == ["no criterion"]
    lines = ("raise ValueError", "round(", "else 5", "def shipping")
    assert len({style(each, "backgroundColor") for each in lines}) == 4
    page.get_by_role("radio", name="AC-2").check()
    assert [style(each, "opacity") for each in lines[:2]] == ["1", "0.3"]
    assert "+ return 0 if amount > FREE_FROM else 5" in texts(page, "#mutants .plus")
    assert texts(page, "#excuses mark") == ["40", "50"]
    assert "The receipt's wording is not final" in texts(page, "#excuses q")


def test_a_settled_phase_shows_the_code_that_was_measured(settled, visit):
    settled.commit()
    settled.write({"src/shop.py": "LATER = 1\n", "tests/test_shop.py": None}).commit()
    settled.edit(DRAFT, "Then the total is 36", "Then anything goes")
    page = visit(settled)
    assert "amount = 0" in page.inner_text("#diff")
    assert "LATER" not in page.inner_text("#diff")
    assert "Then the total is 36" in page.inner_text("#criterion-AC-1")
    assert "def test_ten_percent_off" in page.inner_text("#criterion-AC-1")
    assert "edited after it was settled: AC-1" in texts(page, ".high")[0]


def test_code_that_cannot_be_found_again_is_not_replaced_by_todays(settled, visit):
    page = visit(settled.write({"src/shop.py": "LATER = 1\n"}))
    assert "neither in the tree nor in a commit" in page.inner_text("#diff")
    assert "LATER" not in page.inner_text("#diff")


def test_an_edited_or_damaged_summary_comes_first(settled, visit):
    settled.edit(SUMMARY, '"verdict": "waived"', '"verdict": "proven"')
    page = visit(settled)
    assert "does not match its hash" in texts(page, ".doubts li")[0]
    assert texts(page, ".score") == ["3 of 5 criteria proven"]
    page = visit(settled.write({SUMMARY: "{"}))
    assert "SUMMARY.json:1: is damaged" in texts(page, ".doubts li")[0]


def test_users_words_stay_text(settled, visit):
    def marked(value, key=""):
        if isinstance(value, dict):
            return {name: marked(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [marked(each, key) for each in value]
        fixed = ("result", "path", "verdict", "base", "confirmed_by")
        is_free = isinstance(value, str) and key not in fixed
        return value + MARKUP if is_free else value

    # In the longer form, which has each check's result under a key.
    data = marked(expanded(json.loads(settled.read(SUMMARY)))) | {"schemaVersion": 3}
    data["files"] = json.loads(settled.read(SUMMARY))["files"]
    data["contentHash"] = {"value": content_hash(data)}
    page = visit(settled.write({SUMMARY: json.dumps(data)}))
    assert page.locator("img, script").count() == 0
    assert page.inner_text("h1").endswith(MARKUP)
    assert MARKUP in page.inner_text("#mutants")


def test_an_open_draft_is_measured_now_and_older_phases_are_only_recorded(repo, visit):
    claims = [{"id": "AC-1", "pass": True, "evidence": "ai-verified"}]
    old = {"schemaVersion": 1, "draftId": "00-01", "completedAt": "2020", "taskResults": []}
    folder = ".cadence/phases/00-old/00-01-"
    files = {
        f"{folder}DRAFT.md": draft_text(),
        f"{folder}SUMMARY.json": json.dumps(old | {"acResults": claims}),
    }
    repo.base(files).approved(*[""] * 5).cadence("block", "T1", "--notes", "No printer")
    repo.write({"src/a.py": f"# {MARKUP} \u202e\nA = 1\n", "src/a.bin": "\0"})
    page = visit(repo)
    assert texts(page, ".high a") == [
        "5 criteria are unproven",
        "src/a.bin is not-run",
        "src/a.py:2 A is not-run",
    ]
    assert "No printer" in page.inner_text("#doubts")
    assert "The whole suite and the gates have not run" in page.inner_text("#doubts")
    assert f"# {MARKUP} \\u202e" in page.inner_text("#diff")
    assert "It is not text" in page.inner_text("#diff")
    assert texts(page, "#phases .pill") == ["open", "recorded"]
    page = visit(repo, "00-old")
    assert texts(page, ".score") == ["1 criterion recorded, none proven"]
    assert page.locator(".proven").count() == 0


def test_wrong_usage(repo):
    repo.base({"notes.md": "Mine."}).cadence("init")
    assert "no phase to report on" in repo.cadence("report").err
    assert repo.cadence("report", "-o", "notes.md").status == 2
    assert repo.read("notes.md") == "Mine."
