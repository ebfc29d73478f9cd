"""The `compile` command."""

import click

from tracker.base.errors import OutputError


@click.command("compile")
def compile_kernels() -> None:
    """Compile the tracker now, so that no later run waits for it.

    One set of kernels serves every preset and every kind of frame. They are made for this kind of processor,
    and kept in NUMBA_CACHE_DIR if that is set. The folder may be read-only afterwards.
    """
    from tracker.engine.presets import create
    from tracker.maths.compute.cache import writable_folder

    if not (folder := writable_folder()):
        raise OutputError(
            "there is nowhere to keep compiled kernels: set NUMBA_CACHE_DIR to a writable folder"
        )
    create()
    click.echo(f"The tracker is compiled, and kept in {folder}")
