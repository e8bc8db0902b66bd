"""What the copy holds, and that it can always be put back."""

import errno
import os
import random
import shutil
import subprocess

import pytest

from cadence.sandbox.conditions import Conditions
from cadence.sandbox.copying import selection
from cadence.sandbox.copying.snapshot import Snapshot
from cadence.sandbox.copying.working_copy import WorkingCopy
from tests.support.branch import FEE, FREE_FROM_50, branch, in_a_process, needs_landlock, verify
from tests.support.repo import Repo

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

TEST = "from shop import fee\n\ndef test_fee():\n    {}\n    assert fee(50) == 0\n"


def copy_of(repo, folder):
    copy = WorkingCopy(Snapshot(repo.root, folder / "snapshot"), folder / "copy")
    copy.restore()
    return copy


def listing(folder):
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (*folders, *files)):
            if os.path.islink(path):
                found[path] = os.readlink(path)
            else:
                is_file = os.path.isfile(path)
                with open(path if is_file else os.devnull, "rb") as file:
                    found[path] = (os.stat(path).st_mode, file.read())
    return found


def replace_with_link(path, outside):
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    path.symlink_to(outside)


def rewrite_with_its_date(path, outside):
    status = path.stat()
    path.write_bytes(path.read_bytes().upper())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


DAMAGE = [
    replace_with_link,
    rewrite_with_its_date,
    lambda path, outside: path.write_text("other"),
    lambda path, outside: path.unlink(),
    lambda path, outside: shutil.rmtree(path),
    lambda path, outside: path.chmod(0),
    lambda path, outside: path.rename(f"{path}.moved"),
    lambda path, outside: (path / "new/deep").mkdir(parents=True),
    lambda path, outside: (path.unlink(), path.mkdir()),
    lambda path, outside: (shutil.rmtree(path), path.touch()),
]


@pytest.mark.parametrize("seed", range(10))
def test_any_damage_is_undone_and_no_link_is_followed(repo, tmp_path, seed):
    chance, names = random.Random(seed), ["a.py", "b/c.py", "b/d/e.txt", "b/d/f.txt", "g/h.log"]
    outside = Repo(tmp_path / "outside").write(dict.fromkeys(["c.py", "d/e.txt"], "theirs")).root
    copy = copy_of(branch(repo, dict.fromkeys(names, "ours"), {}, "*.log"), tmp_path)
    clean, theirs = listing(copy.folder), listing(outside)
    for _ in range(5):
        for name in chance.sample([*names, "b", "b/d", "g", ".git/index", "."], 4):
            path = copy.root / name
            try:
                if path.resolve().is_relative_to(copy.folder):
                    chance.choice(DAMAGE)(path, outside)
            except OSError:
                continue
        copy.prepare({"b/c.py": b"mutant", "b/d/e.txt": None, "i/j.py": b""}, Conditions())
        assert (copy.root / "b/c.py").read_text() == "mutant"
        copy.restore()
        assert (listing(copy.folder), listing(outside)) == (clean, theirs)


@pytest.mark.parametrize("layout", ["checkout", "worktree", "of another user"])
def test_git_answers_as_in_the_project(repo, tmp_path, monkeypatch, layout):
    branch(repo, {"a.py": "", "b.py": ""}, {}, "packages/").git("tag", "v1")
    repo.git("remote", "add", "origin", "../origin")
    if layout == "worktree":
        repo.git("worktree", "add", "-q", "../other")
        repo = Repo(tmp_path / "other")
    repo.commit("Later")
    repo.write({"staged.py": "", "packages/pyvenv.cfg": ""}).git("add", "staged.py")
    repo.write({"a.py": "edited", "untracked.py": ""})
    if layout == "of another user":
        if os.geteuid():
            pytest.skip("needs root, for chown")
        subprocess.run(["chown", "-R", "1001", repo.root], check=True)
        (tmp_path / "gitconfig").write_text(f"[safe]\ndirectory = {repo.root}\n")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    twin = Repo(copy_of(repo, tmp_path).root)
    for question in ("ls-files", "status -sb", "describe --tags", "log --format=%H", "remote"):
        assert twin.git(*question.split()) == repo.git(*question.split())
    assert twin.git("rev-parse", "--show-toplevel") == str(twin.root)


def test_the_limits_hold_for_all_ignored_files_together(repo, monkeypatch):
    monkeypatch.setattr(selection, "MOST_IGNORED_FILES", 12)
    monkeypatch.setattr(selection, "MOST_LINKS", 6)
    folders = {f"out{n}/{k}": "" for n in range(5) for k in range(4)}
    logs = {f"{n}.log": "" for n in range(20)}
    branch(repo, {"a.py": ""}, {**folders, **logs, ".env": ""}, "out*/\n*.log\n.env")
    chosen = selection.select(repo.root, repo.root)
    ignored = set(chosen.copied) - {"a.py", "pytest.ini", ".gitignore"}
    assert ({name.split("/")[0] for name in ignored}, len(ignored)) == (
        {".env", "out0", "out1"},
        11,
    )
    assert (chosen.linked, sorted(chosen.left_out)) == (["out2", "out3", "out4"], sorted(logs))


def test_large_tracked_files_share_a_limit(repo, monkeypatch):
    monkeypatch.setattr(selection, "LARGE_FILE_BYTES", 100)
    monkeypatch.setattr(selection, "MOST_LARGE_BYTES", 500)
    branch(repo, {f"{size}.bin": "x" * size for size in (50, 200, 250, 300)}, {})
    assert selection.select(repo.root, repo.root).linked == ["300.bin"]


@needs_landlock
@pytest.mark.parametrize(
    "use",
    [
        "open('data/a/new.txt', 'w').write(open('data/a/1.txt').read())",
        "open('data/a/1.txt', 'a').write('')",
        "assert open('3.log').read() == 'kept'",
    ],
)
def test_what_is_linked_or_left_out_can_still_be_used(repo, monkeypatch, use):
    monkeypatch.setattr(selection, "MOST_IGNORED_FILES", 2)
    monkeypatch.setattr(selection, "MOST_LINKS", 2)
    ignored = {name: "kept" for n in range(4) for name in (f"data/a/{n}.txt", f"{n}.log")}
    head = {**ignored, "shop.py": FREE_FROM_50, "test_shop.py": TEST.format(use)}
    result = verify(branch(repo, {"shop.py": FEE}, head, "data/\n*.log"))
    assert result.status == 0, result.text


@needs_landlock
def test_a_base_that_empties_a_linked_folder_is_still_caught(repo, monkeypatch):
    monkeypatch.setattr(selection, "MOST_IGNORED_FILES", 2)
    code = "from pathlib import Path\ndef purge(folder):\n    for p in {}.iterdir():\n        p.unlink()\n"
    test = """
        from cleanup import purge

        def test_purge(tmp_path):
            (tmp_path / "a.png").touch()
            purge(tmp_path)
            assert list(tmp_path.iterdir()) == []
    """
    uploads = {f"uploads/{n}.png": "" for n in range(4)}
    head = {**uploads, "cleanup.py": code.format("folder"), "test_cleanup.py": test}
    result = verify(branch(repo, {"cleanup.py": code.format("Path('uploads')")}, head, "uploads/"))
    assert (result.status, len(list(repo.root.glob("uploads/*")))) == (0, 4), result.text


def test_a_full_disk_is_named(repo, monkeypatch):
    def fill(*args, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    branch(repo, {"shop.py": FEE}, {"shop.py": FREE_FROM_50, "test_shop.py": TEST.format("")})
    monkeypatch.setattr(shutil, "copy2", fill)
    result = verify(repo)
    assert (result.status, "no space left" in result.err, "TMPDIR" in result.err) == (1, True, True)


@needs_landlock
def test_so_is_one_that_fills_up_during_a_run(repo, tmp_path):
    (small := tmp_path / "small").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", small]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        test = TEST.format("open('big.out', 'wb').write(bytes(3 << 20))")
        branch(repo, {"shop.py": FEE}, {"shop.py": FREE_FROM_50, "test_shop.py": test}, "*.out")
        result = in_a_process(repo, env={**os.environ, "TMPDIR": str(small)})
    finally:
        subprocess.run(["umount", "--lazy", small], check=True)
    assert (result.status, f"no space left in {small}" in result.err) == (1, True), result.text
