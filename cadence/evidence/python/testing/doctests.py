"""Gives the base's code today's doctests, which live in the product's own files."""

from cadence.evidence.python.changed_code import ChangedCode
from cadence.model.record import Test


def with_todays_docstring(module: bytes, doctest: Test, change: ChangedCode) -> bytes:
    """The base's version of a module, with a last line that sets the doctest's docstring."""
    return module + b"\n" + _assignment(doctest, change).encode("ascii", "backslashreplace")


def _assignment(doctest: Test, change: ChangedCode) -> str:
    """The line of code, or an empty string if the base lacks what the docstring belongs to."""
    path, _, dotted = doctest.nodeid.partition("::")
    # The id is like `shop/cart.py::shop.cart.Cart.total`, and does not say where the module ends.
    parts = dotted.split(".")
    for start in range(1, len(parts)):
        name = ".".join(parts[start:])
        if name not in change.now(path).definitions:
            continue
        if name not in change.before(path).definitions:
            return ""
        return f"getattr({name}, '__func__', {name}).__doc__ = {doctest.docstring!a}"
    return f"__doc__ = {doctest.docstring!a}"
