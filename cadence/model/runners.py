"""The kinds of test that a project has, and the advice that depends on them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Runners:
    """One of the two is always true."""

    has_pytest: bool = True
    has_titles: bool = False
    """It has tests that go by titles: those of Vitest, of Jest, or of `junit.command`."""

    def link(self, criterion: str) -> str:
        """What completes "Link a test with"."""
        marker, title = f'@pytest.mark.ac("{criterion}")', f"`{criterion}` in its title"
        if self.has_pytest and self.has_titles:
            return f"{title}, or in Python {marker}"
        return marker if self.has_pytest else title

    @property
    def how_to_fill_in(self) -> str:
        """The next step for a new DRAFT or SPEC. Only pytest runs examples."""
        if not self.has_pytest:
            return "fill it in"
        which = " about Python code" if self.has_titles else ""
        return f"fill it in, with an example under each criterion{which}"
