"""The `edit` command."""

import threading
from typing import Any

import click

from tracker.base.errors import OutputError
from tracker.cli.flags import SOURCE_FLAGS, with_flags
from tracker.cli.messages import say
from tracker.cli.signals import stopping_on_signals


@click.command()
@click.argument("source", metavar="[SOURCE|PROJECT]", required=False)
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=0, help="By default, a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@with_flags(SOURCE_FLAGS)
def edit(source: str | None, port: int, no_browser: bool, **options: Any) -> None:
    """Mark, fix, measure and export tracks in the browser.

    SOURCE is a video file, a folder or quoted glob of images, or a multi-page TIFF. Every edit is saved to a
    project beside it, NAME.track.json. With no argument, it opens a generated clip.
    """
    import webbrowser

    from tracker.editor.opening import make_demo_clip, open_project
    from tracker.editor.server import Server

    project, path = open_project(str(make_demo_clip()) if source is None else source, **options)
    server = Server(project, path, port)
    if options["fps"] is not None and path.exists():
        server.document.save()
    with stopping_on_signals(server.stop), server:
        say(f"Edits are saved to {path}. Open this address, and press Ctrl-C here when you have finished:")
        click.echo(server.address)
        if not no_browser:  # on a thread, since some browsers do not return until they close
            threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
        server.wait()
    if server.document.save_error:
        raise OutputError(f"the last edits are not saved: {server.document.save_error}")
