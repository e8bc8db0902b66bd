"""Changed product files that need no test, or that no pytest test can be expected to check."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from cadence.evidence.language.protocol import FileVersions
from cadence.evidence.python.changed_code import ChangedCode
from cadence.model.scripts import COMPONENTS, SCRIPTS

_EXEMPT_NAMES = {
    "it is a type stub": "*.pyi py.typed *.d.ts *.d.[cm]ts",
    "it is a lock file": "*.lock *-lock.json *-lock.yaml pylock*.toml go.sum npm-shrinkwrap.json",
    "it only pins dependencies": (
        "*requirements*.txt *requirements*.in constraints*.txt pipfile environment*.y*ml go.mod "
        "runtime.txt pnpm-workspace.yaml"
    ),
    "it holds packaging settings": (
        "pyproject.toml setup.cfg manifest.in package.json cargo.toml hatch.toml uv.toml pdm.toml "
        "poetry.toml pixi.toml meson.build cmakelists.txt citation.cff version version.txt"
    ),
    "it holds a tool's settings": (
        ".* tox.ini tox.toml pytest.ini mypy.ini ruff.toml pylintrc pyrightconfig.json ty.toml "
        "codecov.y*ml renovate.json* tsconfig*.json *.config.js *.config.[cm][jt]s *.config.ts "
        "vitest.workspace.* jest.*.json jsconfig.json turbo.json biome.json* *.config.*.[jt]s "
        "alembic.ini script.py.mako towncrier.toml mkdocs.y*ml zensical.toml mise.toml"
    ),
    "it sets up CI or deployment": (
        "dockerfile dockerfile.* *.dockerfile containerfile docker-compose*.y*ml compose.y*ml "
        "compose.*.y*ml jenkinsfile *-pipelines.y*ml appveyor.y*ml procfile fly.toml vagrantfile"
    ),
    "it is a build or development script": (
        "makefile *.mk make.bat justfile taskfile.y*ml *.stories.* *.bench.[jt]s"
    ),
}
"""For each reason, the patterns of the file names that it holds for."""
_SCRIPT = "it is a build or development script"
_SCRIPTS = {
    "setup.py": rb"setuptools|distutils|skbuild",
    "tasks.py": rb"(from|import) invoke",
    "conf.py": rb"sphinx|html_theme|extensions",
    "manage.py": rb"execute_from_command_line",
    **dict.fromkeys(("noxfile.py", "toxfile.py", "fabfile.py", "dodo.py", "duties.py"), b""),
    **dict.fromkeys(("hatch_build.py", "pdm_build.py", "versioneer.py"), b""),
}
"""Each with what its text must hold, since a `tasks.py` may as well be the product's."""
_DEVELOPMENT_FOLDERS = (
    "benchmarks",
    "benchmark",
    "bench",
    "performance",
    "examples",
    "ci",
    "docs_src",
)
_SCRIPT_FOLDERS = ("scripts", "tools", "bin")
_CHORE = re.compile(r"(^|[_-])(release|bump|changelog|docs?|lint|build|publish|bench\w*)($|[_-])")
"""`scripts/bump_version.py` is a chore, whereas `scripts/refund_orders.py` needs a test."""
_LANGUAGES = {
    "JavaScript": ".js .jsx .mjs .cjs .vue .svelte",
    "TypeScript": ".ts .tsx .mts .cts",
    "CSS": ".css .scss .sass .less",
    "C": ".c .h",
    "C++": ".cc .cpp .cxx .hh .hpp .cu",
    "Cython": ".pyx .pxd .pxi",
    "shell": ".sh .bash .zsh .fish .ps1 .bat .cmd",
    "Rust": ".rs",
    "Go": ".go",
    "Java": ".java",
    "Kotlin": ".kt .kts",
    "C#": ".cs",
    "Swift": ".swift",
    "Ruby": ".rb",
    "PHP": ".php",
    "Perl": ".pl .pm",
    "Lua": ".lua",
    "R": ".r",
    "Fortran": ".f .f90",
    "Terraform": ".tf",
    "Protocol Buffers": ".proto",
    "notebook": ".ipynb",
}
_ASSETS = {
    "an image": ".png .jpg .jpeg .gif .svg .ico .webp .avif .bmp",
    "a font": ".woff .woff2 .ttf .otf .eot",
    "a recording": ".mp3 .mp4 .ogg .wav .webm",
    "a translation catalogue": ".po .pot .mo .xlf .xliff",
    "a source map": ".map",
}


def why_file_is_exempt(file: FileVersions, change: ChangedCode) -> str:
    """Why no change to this file needs a test. Empty if one may."""
    path = PurePosixPath(file.path)
    if not file.is_python:
        for reason, patterns in _EXEMPT_NAMES.items():
            if any(fnmatchcase(path.name.lower(), pattern) for pattern in patterns.split()):
                return reason
        if path.parent.name == "requirements" and path.suffix in (".txt", ".in"):
            return "it only pins dependencies"
    if change.layout.is_listed_as_source(file.path):
        return ""
    return _SCRIPT if _is_for_development(path, file.new or file.old or b"", change) else ""


def _is_for_development(path: PurePosixPath, text: bytes, change: ChangedCode) -> bool:
    """Whether it is a known script, or lies in a folder of them. No part of a package is."""
    top = path.parts[0]
    if top.startswith(".") and top != "..":
        return True  # Such as `.devcontainer/`.
    if path.suffix in SCRIPTS and "dist" in path.parts:
        return True  # A bundler wrote it.
    if top in _DEVELOPMENT_FOLDERS:
        return top not in change.layout.packages or top.startswith("bench")
    if (change.root / path.parent / "__init__.py").exists():
        return False
    if top in _SCRIPT_FOLDERS and _CHORE.search(path.stem):
        return True
    return path.name in _SCRIPTS and re.search(_SCRIPTS[path.name], text) is not None


def why_file_is_unknown(file: FileVersions) -> str:
    """Why pytest cannot measure a file. Empty for data, such as SQL or JSON."""
    suffix = PurePosixPath(file.path).suffix.lower()
    if suffix in (*SCRIPTS, *COMPONENTS):
        return "no runner can measure it, since no package.json above it has Vitest or Jest"
    for language, suffixes in _LANGUAGES.items():
        if suffix in suffixes.split():
            return f"{language} code is not supported"
    for asset, suffixes in _ASSETS.items():
        if suffix in suffixes.split():
            return f"it is {asset}, which no test is expected to open"
    if not suffix and (file.new or b"").startswith(b"#!"):
        return "scripts without the suffix .py are not supported"
    return ""


def holds_logic(file: FileVersions) -> bool:
    """Whether it is a program in another language, and not a style sheet, an image or data."""
    suffix = PurePosixPath(file.path).suffix.lower()
    if not suffix:
        return (file.new or b"").startswith(b"#!")
    return any(suffix in known.split() for name, known in _LANGUAGES.items() if name != "CSS")
