"""The studies that a running app or an export can show, kept open and reopened when their files change."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .data import STARTER_SCORES
from .errors import UserError, first_line
from .importers.columns import ColumnRoles
from .importers.user_files import open_file, with_columns
from .published import campaign, named_studies, upstream
from .scores import released
from .scores.activations import with_probe
from .scores.evaluation import Evaluation
from .scores.registry import scorers_for
from .store.cache import derived_dir
from .store.jobs import Jobs, Report, background, waiting_for
from .store.results import ResultCache
from .study.study import Study


@dataclass(eq=False)
class _Opening:
    """A named study, as of one version of its files."""

    name: str
    version: tuple[object, ...]
    jobs: Jobs
    open: Callable[[], Evaluation]

    @background
    def evaluation(self) -> Evaluation:
        self.jobs.report(f"Reading the {self.name} study")
        return self.open()


class Catalog:
    """The named studies in one cache, and the way to open a user's file."""

    def __init__(
        self,
        cache: Path,
        *,
        patience: float | None = None,
        report: Report = lambda _: None,
        warn: Report = lambda _: None,
    ) -> None:
        """`report` is told of progress, and `warn` of how a user's file was read."""
        self._warn = warn
        self.cache, self.jobs = cache, Jobs(patience=patience, report=report)
        self.download_progress = ""
        self.problems: list[str] = []
        self._opened: dict[str, _Opening] = {}

    def titles(self) -> dict[str, str]:
        """The title of each study at hand by its name, with the default first."""
        return {name: named_studies.TITLES[name] for name in named_studies.available(self.cache)}

    def version(self) -> tuple[object, ...]:
        """A key that changes when a fetch brings anything."""
        return named_studies.version_of(self.cache, campaign.NAME), *sorted(upstream.cached_names(self.cache))

    def evaluate(self, study: Study, *, private: bool = False) -> Evaluation:
        """The study with its detectors. The scores of a private one, such as an upload, are never written to disk."""
        shipped = STARTER_SCORES if study.about.name == named_studies.STARTER else None
        results = None if private else ResultCache(derived_dir(self.cache) / "fits", shipped)
        return Evaluation(study, scorers_for(study, self.cache), self.cache, self.jobs, results)

    def open(self, name: str) -> Evaluation:
        """The named study with its detectors. It may raise `Pending` while the study is read."""
        scorers = upstream.cached_names(self.cache) & {*released.FILES, released.ROUTERS}
        version = named_studies.version_of(self.cache, name), scorers
        if name not in self._opened or self._opened[name].version != version:
            self._opened[name] = _Opening(name, version, self.jobs, partial(self._read, name))
        return self._opened[name].evaluation()

    def size(self, name: str) -> int:
        """Return how many traces the named study has. If its table is built, that is not read."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            return int(pq.read_metadata(named_studies.table_path(self.cache, name)).num_rows)
        except (OSError, pa.ArrowException):
            return len(self.open(name).study)

    def _read(self, name: str) -> Evaluation:
        return self.evaluate(named_studies.open_study(self.cache, name))

    def open_source(self, source: str | Study, roles: ColumnRoles) -> Evaluation:
        """A study, the study of that name or the file at that path, with these roles. No page may name a path."""
        if isinstance(source, Study):
            study, known = with_columns(source, roles), source.about.notes
        elif source in named_studies.TITLES:
            named = waiting_for(lambda: self.open(source))
            return named if replace(roles, by="") == ColumnRoles() else self.open_source(named.study, roles)
        elif Path(source).exists():
            study, known = open_file(Path(source), roles), []
        else:
            studies = ", ".join(named_studies.TITLES)
            raise UserError(f"{source} is neither a file nor a study. The studies are {studies}.")
        if roles.activations:
            study = with_probe(study, roles)
        for note in (note for note in study.about.notes if note not in known):
            self._warn(note)
        return self.evaluate(study)

    def fetch_in_background(self) -> threading.Thread:
        """Start the downloads on a thread, and return it. It keeps `download_progress` and `problems` up to date."""
        from .published.fetch import fetch

        def note(message: str) -> None:
            self.download_progress = message

        def work() -> None:
            try:
                self.problems = fetch(self.cache, [], note)
            except OSError as error:
                self.problems = [f"Could not write to the cache ({first_line(error)}). Set JSPACE_CACHE elsewhere."]
            finally:
                self.download_progress = ""

        note("Checking for downloads")
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread
