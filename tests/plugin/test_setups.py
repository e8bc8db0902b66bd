"""pytest as projects configure, extend and call it."""

from tests.support.calc import NEW_TESTS, TEST, honest

INI = "[pytest]\npythonpath = src\n"
NO_COVER = {NEW_TESTS: TEST.replace("def test", "@pytest.mark.no_cover\ndef test")}


def test_settle_runs_everything_whatever_addopts_asks(repo):
    plugins = "-p xdist.plugin -n1 -p pytest_cov.plugin --cov=src"
    base = {
        "pytest.ini": f"{INI}addopts = {plugins} --lf --lfnf=none --sw",
        ".cadence/config.toml": 'pytest_args = ["--", "tests"]',
        "tests/test_a.py": "def test_old_failure():\n    assert 0",
    }
    result = honest(repo, base=base).write(NO_COVER).settle()
    assert (result.status, result.criterion()["verdict"]) == (0, "proven"), result.text


def test_a_strict_project_may_turn_the_cache_off(repo):
    config = 'pytest_args = ["-p", "no:cacheprovider", "--strict-config"]'
    result = honest(repo, base={".cadence/config.toml": config}).cadence("verify", "coverage")
    assert result.status == 0, result.text


def test_a_test_that_pauses_coverage_is_still_followed(repo, monkeypatch):
    monkeypatch.setenv("COVERAGE_CORE", "ctrace")
    checks = honest(repo).write(NO_COVER).pytest("-p", "pytest_cov.plugin", "--cov=src").checks()
    assert (checks["asserted"], checks["exercised"]) == ("yes", "yes")


def test_node_ids_may_be_reworded(repo):
    """As xdist before 3.9 does for its groups, and many a conftest for its reports."""
    hooks = """
        import pytest
        def reword(item, text):
            item.__class__ = type(type(item).__name__, (type(item),), {"nodeid": text})
            type(item).__hash__ = lambda item: hash(item.nodeid)
        def pytest_itemcollected(item):
            reword(item, f"Nice {item.name}")
        def pytest_collection_modifyitems(items):
            for item in items:
                reword(item, f"{item.nodeid}@group")
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport():
            (yield).get_result().nodeid = "Nicer"
    """
    result = honest(repo, base={"conftest.py": hooks}).pytest()
    tests = [(each["nodeid"], each["outcome"]) for each in result.criterion()["tests"]]
    assert (result.status, tests) == (0, [(f"{NEW_TESTS}::test_double", "passed")])


def test_settings_in_another_folder_mix_up_no_tests(repo):
    """Outside pytest's rootdir, both of these have the node id `::test_double`."""
    honest(repo, base={"ci/pytest.ini": INI.replace("src", "../src")})
    repo.write({"tests/test_z.py": "def test_double():\n    assert 0"})
    args = ("--cadence-full", "-c", "../ci/pytest.ini", "test_new.py", "test_z.py")
    assert repo.pytest(*args, cwd="tests").criterion()["verdict"] == "proven"


def test_a_report_that_pytest_takes_for_a_test_is_explained(repo):
    honest(repo).edit("pyproject.toml", "pythonpath", 'python_functions = "*_double"\npythonpath')
    args = ("--cadence-json", "../report.json")
    first = repo.plain_pytest(*args, "-p", "xdist.plugin", "-n1")
    assert (first.returncode, "1 passed" in first.stdout) == (0, True), first.stdout
    assert "write --cadence-json=PATH" not in first.stdout
    assert "write --cadence-json=PATH" in repo.plain_pytest(*args).stdout


def test_loaded_by_a_conftest_it_does_not_pass_in_silence(repo, monkeypatch):
    monkeypatch.delenv("PYTEST_PLUGINS")
    repo.write({"conftest.py": "pytest_plugins = ['cadence_pytest_plugin']"})
    done = repo.plain_pytest("--cadence")
    assert (done.returncode, "-p cadence_pytest_plugin" in done.stderr) == (4, True)


def test_a_program_may_import_cadence_and_then_start_pytest(repo):
    """pytest marks each package in a plugin's wheel like this."""
    marking = "import cadence, cadence_hosts, pytest\n"
    marking += "pytest.register_assert_rewrite('cadence', 'cadence_hosts')"
    repo.write({"conftest.py": marking, "test_a.py": "def test_a():\n    pass"})
    assert repo.plain_pytest("-W", "error").returncode == 0
