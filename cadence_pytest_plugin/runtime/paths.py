"""Which project file a path stands for, and making imports come from the tree under test."""

from __future__ import annotations

import os
import sys

from cadence_pytest_plugin.protocol.environment import PLUGIN_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

    from cadence_pytest_plugin.protocol.request import RunRequest

_INSTALL_FOLDERS = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_LIBRARIES = ("<", _STANDARD_LIBRARY + os.sep, PLUGIN_FOLDER + os.sep)
_NOT_THE_PROJECT = (os.path.dirname(os.path.realpath(os.__file__)), os.path.realpath(PLUGIN_FOLDER))


class PathMapper:
    """Gives a project file one name, such as `src/shop.py`, whichever copy of it was loaded.

    A file may come from the tree under test (`root`), another checkout, or an installed copy. After
    `redirect`, this is also an import finder, which loads the project's modules from `root` alone.
    """

    def __init__(self, request: RunRequest) -> None:
        self.root = request["root"]
        self._packages = request["packages"]
        self._absent = frozenset(request["absent"])
        self._edited = frozenset(request["edited"])
        self._way_up = _way_to_top(self.root)
        # Longest first, because a worktree may lie inside the main checkout.
        self._trees = sorted({self.root, *request["other_checkouts"]}, key=len, reverse=True)
        self._known: dict[str, str | None] = {}
        self.loaded_elsewhere: dict[str, str] = {}
        """Project files that were loaded from elsewhere with other contents, and from where."""

    def name_of(self, filename: str) -> str | None:
        """The project file that this file is, or is an exact copy of. None for any other."""
        if filename not in self._known:
            try:
                is_library = self._is_library(filename)
                self._known[filename] = None if is_library else self._identify(filename)
            except Exception:  # A test has mocked what we use, and must not fail for it.
                return None
        return self._known[filename]

    def _is_library(self, filename: str) -> bool:
        """Whether it is not the project's, by its name alone: a test may count calls of `os.path`."""
        for folder in _INSTALL_FOLDERS:
            if folder in filename:
                top = filename.rpartition(folder)[2].partition(os.sep)[0]
                return top.removesuffix(".py") not in self._packages
        return filename.startswith(_LIBRARIES)

    def _identify(self, filename: str) -> str | None:
        name = self._counterpart(filename)
        if name is None:
            name = self._in_a_neighbour(filename)
            if name is None or name not in self._edited:
                return None  # Of a monorepo's other packages, only the changed files matter.
        if self._is_ours(filename, name):
            return name
        if _contents(filename) == _contents(os.path.join(self.root, name)):
            return name
        self.loaded_elsewhere[name] = filename
        return None

    def _counterpart(self, filename: str) -> str | None:
        """The project's name for a path in any checkout or installed copy, whatever it holds."""
        path = os.path.realpath(filename) + os.sep
        for folder in _INSTALL_FOLDERS:
            if folder in path:
                parts = path.rpartition(folder)[2].split(os.sep)[:-1]
                home = self._packages.get(parts[0].removesuffix(".py")) if parts else None
                return None if home is None else "/".join(filter(None, [home, *parts]))
        if not path.startswith(tuple(folder + os.sep for folder in _NOT_THE_PROJECT)):
            for tree in self._trees:
                if path.startswith(tree + os.sep):
                    return path[len(tree) + 1 : -1].replace(os.sep, "/")
        return None

    def _in_a_neighbour(self, filename: str) -> str | None:
        """In a monorepo, the way from the project to a file of another package, as `../lib/a.py`."""
        if not self._way_up or self._is_library(filename):
            return None
        path = os.path.realpath(filename)
        if any(folder in path + os.sep for folder in _INSTALL_FOLDERS):
            return None
        for tree in self._trees:
            if path.startswith(os.path.normpath(os.path.join(tree, self._way_up)) + os.sep):
                return os.path.relpath(path, tree).replace(os.sep, "/")
        return None

    def _is_ours(self, filename: str, name: str) -> bool:
        """Whether it is the very file in the tree under test."""
        return os.path.realpath(filename) == os.path.realpath(os.path.join(self.root, name))

    def look_at_imports(self) -> None:
        """Notice foreign copies of modules even if no function of theirs was called."""
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in self._packages and isinstance(module, type(sys)):
                # Plain attribute access would wake a lazy module.
                origin = object.__getattribute__(module, "__dict__").get("__file__")
                if isinstance(origin, str):
                    self.name_of(origin)

    def redirect(self) -> None:
        """Make later imports of the project come from the tree under test."""
        for index, entry in enumerate(sys.path):
            if not os.path.isabs(entry):
                continue
            name = self._counterpart(entry)  # The root itself is "".
            if name is None:
                name = self._in_a_neighbour(entry)
            if name is None:
                continue
            ours = os.path.join(self.root, name)
            if os.path.isdir(ours):
                sys.path[index] = os.path.normpath(ours)
        sys.meta_path.insert(0, self)

    def find_spec(
        self, module: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """What the other finders find, moved to the tree under test if it is a project file."""
        later = sys.meta_path[sys.meta_path.index(self) + 1 :] if self in sys.meta_path else []
        spec = None
        for finder in later:
            if hasattr(finder, "find_spec"):
                spec = finder.find_spec(module, path, target)
                if spec:
                    break
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        if _is_standard_or_ours(spec.origin):
            return spec  # Most imports are, and resolving their links would slow every start.
        name = (
            self._counterpart(spec.origin)
            or self._in_a_neighbour(spec.origin)
            or self._in_another_clone(module, spec.origin)
        )
        if name is None or self._is_ours(spec.origin, name):
            return spec
        if name in self._absent:
            raise ModuleNotFoundError(f"No module named {module!r}", name=module)
        ours = os.path.join(self.root, *name.split("/"))
        return _moved(spec, ours) if os.path.isfile(ours) else spec

    def _in_another_clone(self, module: str, origin: str) -> str | None:
        """The project's name for a module in a clone that git does not know to be ours.

        An editable install may point at one.
        """
        home = self._packages.get(module.partition(".")[0])
        if home is None or origin.startswith(_LIBRARIES):
            return None
        stem = "/".join(filter(None, [home, *module.split(".")]))
        for name in (f"{stem}.py", f"{stem}/__init__.py"):
            if origin.replace(os.sep, "/").endswith(f"/{name}"):
                return name
        return None


def _is_standard_or_ours(filename: str) -> bool:
    """Whether it belongs to the standard library or to this plugin, by its name alone."""
    is_installed = any(folder in filename for folder in _INSTALL_FOLDERS)
    return filename.startswith(_LIBRARIES) and not is_installed


def _way_to_top(root: str) -> str:
    """From the project to the top of its repository, as `../../`. Empty if it is the top."""
    way = ""
    for _ in range(root.count(os.sep)):
        if os.path.exists(os.path.join(root, way, ".git")):
            return way
        way += os.pardir + os.sep
    return ""


def _moved(spec: ModuleSpec, filename: str) -> ModuleSpec | None:
    """A spec for the same module, loaded from this file."""
    from importlib.util import spec_from_file_location

    folders = spec.submodule_search_locations
    if folders is not None:
        # An installed copy may hold built files that the tree lacks.
        folders = [os.path.dirname(filename), *folders]
    return spec_from_file_location(spec.name, filename, submodule_search_locations=folders)


def _contents(filename: str) -> bytes | None:
    try:
        with open(filename, "rb") as file:
            return file.read()
    except OSError:
        return None
