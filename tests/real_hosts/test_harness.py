import subprocess

from tests.real_hosts.harness import say


def test_a_host_follows_the_script_and_sees_none_of_our_environment(host, tmp_path, monkeypatch):
    monkeypatch.setenv("OUTER_SETTING", "leaked")
    project = tmp_path / "project"
    subprocess.run(["git", "init", "-q", project], check=True)
    script = [
        host.shell("echo sum=$((40 + 2)) outer=${OUTER_SETTING:-unset}"),
        host.write(project / "made.txt", "hello\n"),
        say("All done."),
    ]
    run = host.run(project, "Do the steps", script)
    assert "Do the steps" in run.heard(0)
    assert "sum=42 outer=unset" in run.heard(1)
    assert (project / "made.txt").read_text() == "hello\n"
    assert "All done." in run.output
