"""What each setting means, for the reference."""

import ast
import inspect
from dataclasses import fields, is_dataclass
from itertools import pairwise

from cadence.memory import place
from cadence.workspace.notify import WEBHOOK

MEMORY_SETTINGS = {
    "version": "The version of this file's format.",
    "mode": "Where the store is: `shared` for your own data folder, or `local` for the project's "
    "`.memory/project-memory`. `disabled` turns memory off, unless a folder is named for it.",
    "project_id": "A name for the project, in place of its git remote. You need one if the "
    "repository has several remotes, and none is called `origin` or `upstream`.",
    "retention_days": "How many days records are kept, or fewer if the store grows past 200 MB. "
    "Decisions are always kept.",
    "trusted_paths": "The sources whose records are trusted. The defaults stand for observed "
    "commands, Cadence's own results, and `cadence memory add`. Other records are marked as "
    "untrusted.",
    "allow_hook_paths": "Whether `trusted_paths` may include `claude_code.hook.*`, which stands "
    "for text that the host's hooks passed on.",
    "enable_claude_hook_capture_paths": "Another name for `allow_hook_paths`.",
}

VARIABLES = {
    place.VARIABLE: "The folder in which project memory is kept, unless `--data-dir` names one.",
    WEBHOOK: 'The URL to which anomalies are posted when `notify = "webhook"`.',
}


def config_meanings(table, prefix=""):
    """The docstring of each field of a dataclass of settings, by dotted key. It is "" if missing."""
    docstrings = _field_docstrings(table)
    meanings = {}
    for field in fields(table):
        if is_dataclass(field.type):
            meanings |= config_meanings(field.type, f"{prefix}{field.name}.")
        else:
            meanings[prefix + field.name] = docstrings.get(field.name, "")
    return meanings


def _field_docstrings(table):
    """The string below each field, by name. Python drops these, so they come from the source."""
    (definition,) = ast.parse(inspect.getsource(table)).body
    docstrings = {}
    for statement, following in pairwise(definition.body):
        if isinstance(statement, ast.AnnAssign) and isinstance(following, ast.Expr):
            docstrings[statement.target.id] = ast.literal_eval(following.value)
    return docstrings
