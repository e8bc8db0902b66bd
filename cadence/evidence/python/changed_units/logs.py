"""Recognises statements that only write a log line, or make a logger."""

import ast
import re

from cadence.evidence.language.actions import is_an_action
from cadence.evidence.python.syntax.nodes import calls_in, last_name, root_name

_LOGGER = re.compile(r"(\w*_)?(log|logger|logging)|\w*logger", re.IGNORECASE)
"""`log`, `self._logger` and `app_logger`, but not `catalog`."""
_LEVELS = {
    *("trace", "debug", "info", "success", "warn", "warning", "error", "exception", "critical"),
    *("fatal", "log"),
}
_SET_UP = ("basicConfig", "setLevel", "addHandler")
_MAKERS = ("getLogger", "get_logger", "get_task_logger", "getChild")


def only_logs(statement: ast.AST) -> bool:
    """Whether it is like `log.info("paid")` or `log = logging.getLogger(__name__)`."""
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr=method)) as call):
            is_for_logs = method in _LEVELS or method in _SET_UP
            return is_for_logs and _is_logger(owner) and not _does_work(call)
        case ast.Assign(value=ast.Call() as call) | ast.AnnAssign(value=ast.Call() as call):
            return last_name(call) in _MAKERS
    return False


def _is_logger(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):  # `getLogger("db")`, or structlog's `log.bind(id=1)`.
        return last_name(node) in _MAKERS or bool(_LOGGER.fullmatch(root_name(node)))
    return bool(_LOGGER.fullmatch(last_name(node)))


def _does_work(call: ast.Call) -> bool:
    nodes = list(ast.walk(call))
    if any(isinstance(node, ast.NamedExpr | ast.Await | ast.Yield) for node in nodes):
        return True
    return any(is_an_action(last_name(inner)) for inner in calls_in(nodes))
