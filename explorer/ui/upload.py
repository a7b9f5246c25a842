"""The routes behind the form in `web/upload.js`. A file reaches no shared folder, and no one else's tab."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache, partial

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from ..catalog import Catalog
from ..errors import UserError, for_a_page
from ..formatting import to_json
from ..pages.your_file.choices import Chosen
from ..pages.your_file.own_file import EXAMPLE_NAME, OwnFile, example_csv, form_settings
from ..store.jobs import Report
from ..tables.reading import MB
from .visitors import Visitors

SETTINGS = form_settings(
    "CSV, TSV, JSON, JSON Lines, Parquet, xlsx or .eval", "Only this browser tab can see it.", "jspace/"
)
# Large files take turns in a line of their own, so that a small one never waits for them.
LARGE_FROM = 2 * MB
AT_ONCE = {"small": 4, "large": 1}
MAX_BYTES_WAITING = 400 * MB


class Uploads:
    """Takes visitors' files and choices, and answers each with the form's new state as JSON."""

    def __init__(self, visitors: Visitors, catalog: Catalog) -> None:
        self._visitors, self._catalog, self._n_bytes_waiting = visitors, catalog, 0
        self._lines = {name: asyncio.Semaphore(count) for name, count in AT_ONCE.items()}
        # By visitor, what is being done with their file at this moment.
        self._steps: dict[str, str] = {}

    def routes(self) -> list[Route]:
        example = cache(partial(example_csv, self._catalog))
        actions = {
            "send": self._send,
            "join": self._join,
            "form": self._form,
            "open": self._open,
            "results": self._results,
            "step": self._step,
        }
        return [
            Route(f"/jspace/{EXAMPLE_NAME}", lambda _: Response(example(), media_type="text/csv")),
            *(
                Route(f"/jspace/file/{name}", partial(self._answer, act), methods=["POST"])
                for name, act in actions.items()
            ),
        ]

    async def _answer(self, act: Callable[[str, bytes, str], Awaitable[str]], request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                self._n_bytes_waiting += len(chunk)
                if len(body) > SETTINGS["max_bytes"]:
                    raise UserError(f"That file {SETTINGS['refusal']}")
                if len(body) > LARGE_FROM and self._n_bytes_waiting > MAX_BYTES_WAITING:
                    raise UserError("The server is busy with other large files. Try again in a minute.")
            reply = await act(request.headers.get("x-visitor", ""), bytes(body), request.query_params.get("name", ""))
        except (UserError, ClientDisconnect) as error:
            reply = to_json({"error": for_a_page(error)})
        finally:
            self._n_bytes_waiting -= len(body)
        return Response(reply, media_type="application/json")

    async def _in_line(self, visitor: str, n_bytes: int, work: Callable[[Report], str]) -> str:
        def report(step: str) -> None:
            self._steps[visitor] = step

        try:
            report("Waiting for other visitors' files")
            async with self._lines["large" if n_bytes > LARGE_FROM else "small"]:
                report("")
                return await run_in_threadpool(work, report)
        finally:
            self._steps.pop(visitor, None)

    async def _step(self, visitor: str, _body: bytes, _name: str) -> str:
        return to_json(self._steps.get(visitor, ""))

    def _file_of(self, visitor: str) -> OwnFile:
        if (file := self._visitors.get(visitor)) is None:
            raise UserError("The upload has expired. Upload the file again.")
        return file

    async def _send(self, visitor: str, body: bytes, name: str) -> str:
        def read(report: Report) -> str:
            self._visitors.put(visitor, file := OwnFile(name, body, self._visitors.get(visitor), report))
            return to_json(file.form)

        return await self._in_line(visitor, len(body), read)

    async def _join(self, visitor: str, body: bytes, name: str) -> str:
        file = self._file_of(visitor)

        def read(report: Report) -> str:
            form = file.join(name, body, report)
            self._visitors.put(visitor, file)
            return to_json(form)

        return await self._in_line(visitor, len(body), read)

    async def _form(self, visitor: str, _body: bytes, _name: str) -> str:
        file = self._visitors.get(visitor)
        return to_json(file and file.form)

    async def _open(self, visitor: str, body: bytes, _name: str) -> str:
        file = self._file_of(visitor)
        try:
            chosen = TypeAdapter(Chosen).validate_json(body)
        except ValidationError as error:
            raise UserError("Those are not the form's choices. Reload the page.") from error

        def open_study(report: Report) -> str:
            form = file.open(chosen, self._catalog, report)
            self._visitors.put(visitor, file)
            return to_json(form)

        return await self._in_line(visitor, file.size, open_study)

    async def _results(self, visitor: str, _body: bytes, _name: str) -> str:
        file = self._file_of(visitor)
        return await self._in_line(visitor, file.size, lambda _: file.results())
