"""Each visitor's upload, held in memory for a while and shown to nobody else."""

import threading

from cachetools import TTLCache

from ..errors import UserError
from ..pages.your_file.own_file import OwnFile
from ..scores.evaluation import Evaluation

KEPT_FOR_SECONDS = 2 * 3600
TOTAL_BYTES = 600 * 2**20
KEY_LENGTH = 32


class Visitors:
    """When memory runs short, the upload that was used longest ago is dropped."""

    def __init__(self) -> None:
        self._uploads: TTLCache[str, OwnFile] = TTLCache(TOTAL_BYTES, KEPT_FOR_SECONDS, getsizeof=lambda u: u.n_bytes)
        self._lock = threading.Lock()

    def put(self, visitor: str, upload: OwnFile) -> None:
        if len(visitor) != KEY_LENGTH:
            raise UserError("This tab has no visitor key. Reload the page and upload again.")
        if upload.n_bytes > TOTAL_BYTES:
            upload.evaluation = None
            raise UserError(f"{upload.name} is too large to hold for a visit. Open it from the command line instead.")
        with self._lock:
            self._uploads[visitor] = upload

    def get(self, visitor: str) -> OwnFile | None:
        with self._lock:
            return self._uploads.get(visitor)

    def upload_of(self, visitor: str) -> Evaluation | None:
        upload = self.get(visitor)
        return upload.evaluation if upload else None
