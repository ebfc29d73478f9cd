"""The requests that the page makes."""

import itertools
import mimetypes
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tracker.base.errors import InputError, TrackerError
from tracker.editor import views
from tracker.editor.actions import Action
from tracker.editor.document import Document
from tracker.editor.exporting import ExportJob, Order, clear_abandoned_exports
from tracker.editor.pictures import Pictures
from tracker.runs.project import storage

STATIC = Path(__file__).with_name("static")


class Api:
    """Each public method answers a request, on a worker thread. Its keywords are the parts of the path."""

    def __init__(self, document: Document) -> None:
        self._document, self._project = document, document.project
        self._footage = self._project.snapshot().footage
        self._pictures = Pictures(self._footage)
        self._exports: dict[int, ExportJob] = {}
        self._numbers = itertools.count(1)
        clear_abandoned_exports()

    def close(self) -> None:
        for job in self._exports.values():
            job.discard()
        self._pictures.close()

    def clip(self) -> object:
        return views.clip(self._footage, self._document.path)

    def frame(self, index: int, kind: str, centre: int | None = None) -> Response:
        return Response(
            self._pictures.encoded(index, kind, centre), media_type=mimetypes.types_map[f".{kind}"]
        )

    def state(self) -> object:
        return views.state(self._document)

    def project_file(self) -> Response:
        """For when it cannot be saved."""
        path = self._document.path
        headers = {
            "Content-Disposition": f"attachment; filename*=utf-8''{quote(path.name, errors='replace')}"
        }
        return Response(storage.encode(self._project.snapshot(), path), headers=headers)

    def times(self) -> object:
        return self._project.snapshot().times.round(6).tolist()

    def path(self, id: int) -> Response:
        return _binary(views.path(self._project.snapshot(), id))

    def motion(self, id: int) -> Response:
        return _binary(views.motion(self._project.snapshot(), id))

    def edit(self, body: bytes) -> object:
        return {"id": self._document.edit(msgspec.json.decode(body, type=Action))}

    def undo(self) -> None:
        self._document.undo()

    def redo(self) -> None:
        self._document.redo()

    def retry(self) -> None:
        self._document.solving.restart()
        self._document.save()

    def start_export(self, body: bytes) -> object:
        name = storage.project_name(self._document.path)
        number = next(self._numbers)
        self._exports[number] = ExportJob(self._project, msgspec.json.decode(body, type=Order), name)
        return {"number": number}

    def export(self, number: int) -> object:
        return views.export(self._export(number))

    def download(self, number: int) -> Response:
        job = self._export(number)
        if job.file is None:
            raise InputError("the export is not finished")
        return FileResponse(job.file, filename=views.export(job)["file"])

    def discard_export(self, number: int) -> None:
        self._export(number).discard()
        self._exports.pop(number, None)

    def _export(self, number: int) -> ExportJob:
        if number not in self._exports:
            raise InputError("the export has been discarded: start it again")
        return self._exports[number]


def application(api: Api, token: str) -> Starlette:
    """The page and its requests, all under /TOKEN/, so that the page's own links carry the token."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may list another, and browsers refuse that
    routes = [
        _route("GET", "/clip", api.clip),
        _route("GET", "/frames/{index:int}.{kind}", api.frame),
        _route("GET", "/frames/{index:int}.{kind}/near/{centre:int}", api.frame),
        _route("GET", "/state", api.state),
        _route("GET", "/times", api.times),
        _route("GET", "/project", api.project_file),
        _route("GET", "/paths/{id:int}", api.path),
        _route("GET", "/motion/{id:int}", api.motion),
        _route("POST", "/edits", api.edit, takes_body=True),
        _route("POST", "/undo", api.undo),
        _route("POST", "/redo", api.redo),
        _route("POST", "/retry", api.retry),
        _route("POST", "/exports", api.start_export, takes_body=True),
        _route("GET", "/exports/{number:int}", api.export),
        _route("GET", "/exports/{number:int}/file", api.download),
        _route("DELETE", "/exports/{number:int}", api.discard_export),
    ]
    page = StaticFiles(directory=STATIC, html=True)
    return Starlette(routes=[Mount(f"/{token}/api", routes=routes), Mount(f"/{token}", page)])


def _route(method: str, path: str, answer: Callable[..., object], *, takes_body: bool = False) -> Route:
    async def endpoint(request: Request) -> Response:
        body = [await request.body()] if takes_body else []
        try:
            result = await run_in_threadpool(answer, *body, **request.path_params)
        except (TrackerError, msgspec.DecodeError, UnicodeError) as error:
            return PlainTextResponse(str(error).encode(errors="replace"), 400)
        if isinstance(result, Response):
            return result
        return Response(msgspec.json.encode(result), media_type="application/json")

    return Route(path, endpoint, methods=[method])


def _binary(data: bytes) -> Response:
    return Response(data, media_type="application/octet-stream")
