"""SQLite and SHA-256, straight from CPython's own modules.

`sqlite3` loads datetime and `hashlib` loads OpenSSL, which together cost a third of a Python
start. The standard library's `random` avoids `hashlib` in the same way.
"""

import sys

__all__ = ["sha256", "sqlite3"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from hashlib import sha256
else:
    import _sqlite3 as sqlite3

    try:
        sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
    except ImportError:  # Some distributions build Python without it.
        from hashlib import sha256
