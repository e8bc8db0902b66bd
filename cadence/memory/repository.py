"""Which repository, branch and project a folder belongs to.

`cadence.workspace.repository.git` needs subprocess and pathlib, which cost a hook two thirds of a Python
start. So HEAD and the remotes are read from their files, and git is spawned directly.
"""

from __future__ import annotations

import os
from hashlib import sha256

from cadence.base.encoding import decoded
from cadence.base.roots import repository_top
from cadence.errors import CadenceError


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def text_of(path: str, most: int = 1_000_000) -> str:
    """The start of a file, or nothing if there is no such file."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return decoded(file.read(most))


class Repository:
    """The checkout around a folder. Outside git, the folder stands for itself."""

    def __init__(self, folder: str) -> None:
        top = repository_top(folder)
        self.root = top or os.path.realpath(folder)
        self.git_dir = ""
        if top:
            # In a worktree or a submodule, `.git` is a file that names git's folder.
            linked = text_of(os.path.join(top, ".git")).removeprefix("gitdir:").strip()
            self.git_dir = os.path.join(top, linked or ".git")

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    def relative(self, path: str) -> str:
        """A path from the root, with `/`. The root itself is `.`."""
        return os.path.relpath(os.path.realpath(path), self.root).replace(os.sep, "/")

    def has(self, name: str) -> bool:
        return not name.startswith("../") and os.path.isfile(self.path(name))

    def branch(self) -> str:
        """The branch, or the commit of a detached HEAD."""
        head = text_of(os.path.join(self.git_dir, "HEAD")).strip() if self.git_dir else ""
        if head.endswith("/.invalid"):  # The refs are in a reftable.
            head = self.git("symbolic-ref", "-q", "HEAD") or self.git("rev-parse", "HEAD") or ""
        name = head.removeprefix("ref: ").strip()
        return name.removeprefix("refs/heads/") if "/" in name else name[:12]

    def project_id(self) -> str:
        if not self.git_dir:
            return f"local:{digest(self.root)}"
        link = text_of(os.path.join(self.git_dir, "commondir")).strip()
        common = os.path.realpath(os.path.join(self.git_dir, link))
        remotes = _remotes(text_of(os.path.join(common, "config")))
        main = os.path.dirname(common) if os.path.basename(common) == ".git" else common
        if not remotes:
            return f"local:{digest(main if link else self.root)}"
        name = next((name for name in ("origin", "upstream") if name in remotes), "")
        if not name and len(remotes) > 1:
            raise CadenceError(
                f"The remotes {', '.join(remotes)} leave open which project this is.",
                'Name it in .claude/project-memory.json: {"project_id": "NAME"}.',
            )
        return project_of(remotes[name or next(iter(remotes))], main)

    def git(self, *args: str) -> str | None:
        """What git prints, or None if it has no answer."""
        if not self.git_dir:
            return None
        if not hasattr(os, "posix_spawnp"):
            from pathlib import Path

            from cadence.workspace.repository import git

            return git.ask(Path(self.root), *args)
        reader, writer = os.pipe()
        streams = [(os.POSIX_SPAWN_DUP2, writer, 1), (os.POSIX_SPAWN_OPEN, 2, os.devnull, 1, 0)]
        # Inside a git hook, GIT_DIR and its kin would point git at another repository.
        env = {k: v for k, v in os.environb.items() if k[:4] != b"GIT_" or b"CONFIG" in k}
        command = ["git", "--no-optional-locks", "-C", self.root, *args]
        with open(reader, "rb") as output:
            try:
                child = os.posix_spawnp("git", command, env, file_actions=streams)
            except FileNotFoundError:
                return None
            finally:
                os.close(writer)
            answer = os.fsdecode(output.read())
        return None if os.waitpid(child, 0)[1] else answer


def project_of(url: str, root: str) -> str:
    """`host/owner/name`: the same over SSH and HTTPS, and free of credentials."""
    scheme, separator, rest = url.partition("://")
    if scheme == "file" or not (separator or ":" in url.partition("/")[0][2:]):
        return f"local:{digest(os.path.realpath(os.path.join(root, rest or url)))}"
    rest = (rest or url).rpartition("@")[2].partition("?")[0]
    host, _, path = rest.partition("/" if separator else ":")
    if not host.endswith("]"):
        host = host.rpartition(":")[0] or host
    host = host.lower().removeprefix("ssh.").removeprefix("altssh.").removeprefix("www.")
    path = path.strip("/").removesuffix(".git")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    # Forges ignore letter case. A plain server's folders may differ by nothing else.
    is_forge = host in ("github.com", "gitlab.com", "bitbucket.org", "dev.azure.com")
    return f"{host}/{path.lower() if is_forge else path}"


def _remotes(config: str) -> dict[str, str]:
    remotes: dict[str, str] = {}
    name = ""
    for line in map(str.strip, config.splitlines()):
        key, _, value = line.partition("=")
        if line.startswith("["):
            name = line.split('"')[1] if line.lower().startswith('[remote "') else ""
        elif name and key.strip().lower() == "url":
            remotes.setdefault(name, value.partition(" #")[0].strip().strip('"'))
    return remotes
