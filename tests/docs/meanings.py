"""What arguments and settings mean, for the reference. Options have their own help texts."""

import ast
import inspect
from dataclasses import fields, is_dataclass
from itertools import pairwise

from cadence.memory import place
from cadence.sandbox.cores import CORES
from cadence.workspace.cache import NO_CACHE
from cadence.workspace.notify import WEBHOOK

# An entry may begin with the words of a command or of a group. The longest match is used.
_ARGUMENTS = {
    "PHASE": "A phase's name, such as `01-login`.",
    "NUM": "The number of a DRAFT or SPEC within that phase, such as `01`.",
    "TASK": "A task's id, such as `T1`, or a DRAFT's id, such as `01-01`, for the whole DRAFT.",
    "completion SHELL": "Your shell.",
    "config KEY": "A [configuration key](#configuration), such as `floor` or `reviewer.model`.",
    "config VALUE": "Its new value.",
    "draft check PATH": "The DRAFT's file. By default, the active DRAFT is read.",
    "draft import PATH": "The spec's file or folder.",
    "explain TERM": "The word to explain. Without it, all of them are listed.",
    "handoff LABEL": "A few words for the file's name.",
    "hook EVENT": "The event to answer.",
    "memory ID": "A record's id, as the brief or a search shows it.",
    "memory IDS": "The ids of the records.",
    "memory TEXT": "The decision, in your own words.",
    "memory WORDS": "The words to look for.",
    "milestone ID": "A milestone's id, as `cadence milestone list` shows it.",
    "recommendation ID": "A recommendation's id, as `cadence recommendation list` shows it.",
    "settle run": "This word changes nothing: `cadence settle run` is the same as `cadence settle`.",
    "slash NAME": "The slash command's name without its prefix, such as `next`.",
    "spec check PATH": "The SPEC's file. By default, the open SPEC is read.",
}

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
    CORES: "How many [runs in the sandbox](sandbox.md#several-cores) may go on at once.",
    NO_CACHE: "If it is not empty, [earlier findings](cache.md) are neither reused nor stored.",
    place.VARIABLE: "The folder in which project memory is kept, unless `--data-dir` names one.",
    WEBHOOK: 'The URL to which anomalies are posted when `notify = "webhook"`.',
}


def argument_meaning(words, name):
    """What a positional argument of the command with these words means, or None."""
    for length in range(len(words), -1, -1):
        key = " ".join([*words[:length], name])
        if key in _ARGUMENTS:
            return _ARGUMENTS[key]
    return None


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
