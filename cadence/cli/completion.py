"""`cadence completion`, and suggestions that come from the project's own files."""

from collections.abc import Callable, Iterable

import click

from cadence.errors import CadenceError


def suggesting(
    names: Callable[[], Iterable[str]],
) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def suggest(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        try:
            return [name for name in names() if name.lower().startswith(typed.lower())]
        except CadenceError:  # A message would land in the middle of the user's line.
            return []

    return suggest


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    Load it with `eval "$(cadence completion bash)"`, or `cadence completion fish | source`.
    """
    from click.shell_completion import shell_complete

    root = context.find_root().command
    shell_complete(root, {}, "cadence", "_CADENCE_COMPLETE", f"{shell}_source")
