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
        self._manifest: ModelManifest = json.loads(manifest)
        self._engine = BrowserEngine(self._manifest, script, tokenizer)
        self._detector = LoadedDetector.from_dict(self._manifest["detector"])

    async def answer(self, call: str, send: Callable[[str], None]) -> None:
        """Send each patch as JSON. `call` is a `Call` of explorer/web/live/model.js."""
        try:
            async for patch in self._patches(json.loads(call)):
                send(json.dumps(patch))
        except UserError as error:
            send(json.dumps({"set": {"error": str(error)}}))

    async def _patches(self, call: dict[str, Any]) -> AsyncIterator[Patch]:
        asked = call["request"]
        if asked.get("intervention"):
            raise UserError("An edited run can be repeated only in the app.")
        if "word" in asked:
            request = PinRequest(**asked)
            require_same_model(self._engine, request, MAX_PROMPT_TOKENS + MAX_NEW_TOKENS)
            async for patch in pin_later(self._engine, request):
                yield patch
            return
        sent = []
        async for patch in run(self._engine, self._request(asked, call.get("study"))):
            sent.append(patch)
            yield patch
            if "stop" in patch["set"]:
                yield {"set": {"risk": risk_of(assemble(sent), lambda: self._detector)}}

    def _request(self, asked: dict[str, Any], study: str | None) -> Request:
        """A run that repeats a trace of the detector's own study gets that study's token limit."""
        history = tuple(map(tuple, asked["prompt"]["history"]))
        return Request(
            Prompt(**asked["prompt"] | {"history": history}),
            self._manifest["study_new_tokens"] if study == self._manifest["study"] else asked["max_new_tokens"],
            asked["pins"],
            Protocol(asked["protocol"]),
            lenses=PAGE_LENSES,
            max_prompt_tokens=MAX_PROMPT_TOKENS,
            answer_first=True,
            response=asked.get("response"),
        )
