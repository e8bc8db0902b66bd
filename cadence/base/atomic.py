"""The one way in which Cadence replaces a file."""

import os


def write_atomically(
    path: str, data: bytes, *, mode: int | None = None, durable: bool = False
) -> None:
    """Replace the file in one step, so that a reader finds the old data or the new.

    A link at `path` is replaced and not followed, since a cloned repository may have put it there.
    `mode` gives the file's permissions, which otherwise are those of any new file.
    `durable` waits for the disk, so that the same holds after a power cut. A hook cannot wait.
    """

    def create(name: str, flags: int) -> int:
        # Nobody else may open a private file in the moment before its mode is set.
        return os.open(name, flags, 0o666 if mode is None else 0o600)

    folder, name = os.path.split(path)
    partial = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(partial, "wb", opener=create) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if mode is not None:
            os.chmod(partial, mode)
        os.replace(partial, path)
    finally:
        if os.path.exists(partial):
            os.unlink(partial)
