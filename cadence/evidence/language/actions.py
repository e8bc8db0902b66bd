"""Tells from its name whether a call does work, in any language."""

import re

_ACTION = re.compile(
    r"_?(pop\w*|next|add|append|insert|update|set|clear|remove|delete|create|save|write|read\w*|send"
    r"|post|put|commit|execute|run|push|shift|unshift|splice)([_A-Z]\w*)?"
)


def is_an_action(name: str) -> bool:
    """Such a call matters even inside a log line: `log.info("%s", queue.pop())`."""
    return bool(_ACTION.fullmatch(name))
