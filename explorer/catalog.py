"""The studies that a running app or an export can show, kept open and reopened when their files change."""

import threading
from pathlib import Path

from .detectors import released
from .detectors.evaluation import Evaluation
from .errors import UserError, first_line
from .importers import campaign, named_studies
from .importers.flat import Columns
from .importers.tables import read_table
from .importers.user_files import file_study, with_scores
from .store import upstream
from .store.fetch import fetch
from .store.jobs import Jobs, Report


class Catalog:
    def __init__(self, cache: Path, *, patience: float | None = None, report: Report = lambda _: None) -> None:
        self.cache, self.patience, self.report = cache, patience, report
        self.progress = ""
        self.problems: list[str] = []
        self._opened: dict[str, tuple[object, Jobs]] = {}

    def new_jobs(self) -> Jobs:
        return Jobs(patience=self.patience, report=self.report)

    def titles(self) -> dict[str, str]:
        return {name: named_studies.TITLES[name] for name in named_studies.available(self.cache)}

    def version(self) -> tuple[object, ...]:
        """Changes when a fetch brings anything."""
        files = upstream.local_path(self.cache, "").glob("*")
        return named_studies.version_of(self.cache, campaign.NAME), *sorted(path.name for path in files)

    def open(self, name: str) -> Evaluation:
        scorers = [released.is_cached(self.cache, file) for file in (*released.FILES, released.ROUTERS)]
        version = named_studies.version_of(self.cache, name), scorers
        if name not in self._opened or self._opened[name][0] != version:
            self._opened[name] = version, self.new_jobs()

        def work(report: Report) -> Evaluation:
            report(f"Reading the {name} study")
            return Evaluation(named_studies.open_study(self.cache, name), self.cache, self.new_jobs())

        return self._opened[name][1].result(name, work)

    def open_source(self, source: str, mapping: Columns) -> Evaluation:
        """A study by name, or a file by path. Only the command line may name a path."""
        if source in named_studies.TITLES:
            if mapping.names_label or mapping.answer or mapping.truth or mapping.cluster:
                raise UserError(f"{source} is a study, with its own labels, answers and truths. Leave those flags out.")
            evaluation = self.open(source)
            study = with_scores(evaluation.study, mapping)
            return evaluation if study is evaluation.study else Evaluation(study, self.cache, self.new_jobs())
        path = Path(source)
        if not path.exists():
            raise UserError(
                f"{source} is neither a file nor a study. The studies are {', '.join(named_studies.TITLES)}."
            )
        return Evaluation(file_study(read_table(path), mapping, path.name), self.cache, self.new_jobs())

    def fetch_in_background(self) -> threading.Thread:
        def note(message: str) -> None:
            self.progress = message

        def work() -> None:
            try:
                self.problems = fetch(self.cache, [], note)
            except OSError as error:
                self.problems = [f"Could not write to the cache ({first_line(error)}). Set JSPACE_CACHE elsewhere."]
            finally:
                self.progress = ""

        note("Checking for downloads")
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread
