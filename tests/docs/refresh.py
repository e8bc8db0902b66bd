"""Rewrites the reference and the pinned list of public names: `python -m tests.docs.refresh`."""

from tests.docs import reference, surface

if __name__ == "__main__":
    before, now = surface.PINNED.read_text("utf-8").splitlines(), surface.listing()
    for line in sorted(set(before) - set(now.splitlines())):
        print(f"No longer promised: {line}")
    surface.PINNED.write_text(now, "utf-8", newline="\n")
    reference.PATH.write_text(reference.page(), "utf-8", newline="\n")
