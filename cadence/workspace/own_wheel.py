"""The installed Cadence, packed as a wheel again, for machines that have no index to get it from."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib import metadata, resources
from pathlib import Path

from cadence import __version__

NAME = f"pytest_cadence-{__version__}-py3-none-any.whl"
_INFO = f"pytest_cadence-{__version__}.dist-info"
_PACKAGES = ("cadence", "cadence_hosts", "cadence_pytest_plugin")


def packed() -> bytes:
    files = dict(_files())
    rows = [f"{name},sha256={_digest(data)},{len(data)}" for name, data in files.items()]
    files[f"{_INFO}/RECORD"] = "\n".join([*rows, f"{_INFO}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as wheel:
        for name, data in files.items():
            # A bare ZipInfo has a fixed date, so the same code gives the same bytes.
            wheel.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _files() -> Iterator[tuple[str, bytes]]:
    """From the packages' folders, since the record of an editable install lists none of them."""
    for package in _PACKAGES:
        folder = Path(str(resources.files(package)))
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                yield path.relative_to(folder.parent).as_posix(), path.read_bytes()
    installed = metadata.distribution("pytest-cadence")
    for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
        yield f"{_INFO}/{name}", (installed.read_text(name) or "").encode()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
