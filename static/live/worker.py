"""What worker.js runs under Pyodide: the Live page's calls, answered by the same run as in the app."""

import hashlib
import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from ...explorer.errors import UserError
from ...explorer.readouts.schema import Patch, assemble
from ...live.run.protocols import MAX_NEW_TOKENS, Protocol
from ...live.run.request import PAGE_LENSES, PinRequest, Prompt, Request
from ...live.run.risk import LoadedDetector, risk_of
from ...live.run.running import pin_later, require_same_model, run
from .engine import BrowserEngine
from .shapes import MAX_PROMPT_TOKENS, ModelManifest


class Sha256:
    """A running hash of bytes that JavaScript holds."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def update(self, chunk: Any) -> None:
        self._hash.update(chunk.to_bytes())

    def hexdigest(self) -> str:
        return self._hash.hexdigest()


class LiveWorker:
    """The model of the site's Live page. `script` and `tokenizer` come from engine.js and tokenizer.js."""

    def __init__(self, manifest: str, script: Any, tokenizer: Any) -> None:
        fields: ModelManifest = json.loads(manifest)
        self._engine = BrowserEngine(fields, script, tokenizer)
        self._detector = LoadedDetector.from_dict(fields["detector"])

    async def answer(self, call: str, send: Callable[[str], None]) -> None:
        """Send each patch as JSON. `call` is a `Call` of explorer/web/live/model.js."""
        try:
            async for patch in self._patches(json.loads(call)["request"]):
                send(json.dumps(patch))
        except UserError as error:
            send(json.dumps({"set": {"error": str(error)}}))

    async def _patches(self, asked: dict[str, Any]) -> AsyncIterator[Patch]:
        if asked.get("intervention"):
            raise UserError("An edited run can be repeated only in the app.")
        if "word" in asked:
            request = PinRequest(**asked)
            require_same_model(self._engine, request, MAX_PROMPT_TOKENS + MAX_NEW_TOKENS)
            async for patch in pin_later(self._engine, request):
                yield patch
            return
        sent = []
        async for patch in run(self._engine, _request(asked)):
            sent.append(patch)
            yield patch
            if "stop" in patch["set"]:
                yield {"set": {"risk": risk_of(assemble(sent), lambda: self._detector)}}


def _request(asked: dict[str, Any]) -> Request:
    history = tuple(map(tuple, asked["prompt"]["history"]))
    return Request(
        Prompt(**asked["prompt"] | {"history": history}),
        asked["max_new_tokens"],
        asked["pins"],
        Protocol(asked["protocol"]),
        lenses=PAGE_LENSES,
        max_prompt_tokens=MAX_PROMPT_TOKENS,
        answer_first=True,
        response=asked.get("response"),
    )
