"""What a view is given: the reader's choices, and the studies that this reader may see."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...audit.plan import MAX_CONTROLS
from ...catalog import Catalog
from ...errors import UserError, for_a_page
from ...published.named_studies import TITLES
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...store.jobs import Pending
from ...study.study import Group
from . import blocks as b
from .blocks import Link
from .shapes import Block, Choice, Tab, View

UPLOAD = "upload"
# Between the added controls in a URL.
SEPARATOR = "|"


@dataclass(frozen=True)
class Links:
    """Makes links to the pages of one study. A block that needs no more of the request can be memoized."""

    study: str

    def __call__(self, page: str, **params: str) -> Link:
        return {"page": page, "study": self.study, **params}

    def audit(self, score: Detector, group: Group, **params: str) -> Link:
        """Return the link to this score's audit on this group."""
        return self("confounds", group=group.name, score=score.id, **params)

    def traces(self, score: Detector, group: Group, **filters: str) -> Link:
        """Return the link to the traces that this score's AUROC counts."""
        return self("traces", group=group.name, score=score.id, scored="1", **filters)


@dataclass(frozen=True)
class PageRequest:
    """A reader's request. A view learns each choice through `choose`, which also puts it in the page's URL."""

    catalog: Catalog
    params: Mapping[str, str]
    # Studies beyond the catalog's: a visitor's upload, or files named on the command line.
    own: Mapping[str, Evaluation] = field(default_factory=dict)
    # The site's studies, when the view is being exported. Open-ended choices are then not offered.
    exported: Sequence[str] | None = None
    # The choices that this rendering has settled on, and a warning for each that could not be met.
    state: Link = field(default_factory=dict, init=False)
    notices: list[Block] = field(default_factory=list, init=False)

    @cached_property
    def studies(self) -> dict[str, str]:
        titles = {name: evaluation.study.about.title for name, evaluation in self.own.items()} | self.catalog.titles()
        return titles if self.exported is None else {name: titles[name] for name in self.exported}

    def open(self, name: str) -> Evaluation:
        return self.own.get(name) or self.catalog.open(name)

    @cached_property
    def study_choice(self) -> Choice:
        wanted = self.params.get("study")
        if wanted == UPLOAD and wanted not in self.studies:
            raise UserError("This link is to an upload, which only its own browser tab can see. Upload the file again.")
        if (wanted in TITLES and wanted not in self.studies) or not self.studies:
            raise UserError(f"The {wanted or 'default'} study is not in the cache. Run: python app.py fetch")
        return self.choose("study", "Study", self.studies, resets=["*"])

    @cached_property
    def evaluation(self) -> Evaluation:
        return self.open(self.study_choice["value"])

    def choose(
        self,
        name: str,
        label: str,
        options: Mapping[str, str],
        default: str = "",
        resets: Sequence[str] = (),
        elsewhere: Container[str] = (),
    ) -> Choice:
        """Return a menu. Its `value` is the reader's choice if that is on offer, and else the default.

        A choice among those that exist `elsewhere` was carried over from another view, and gives way in silence.
        """
        value = default if default in options else next(iter(options))
        wanted = self.params.get(name) or value
        if wanted in options:
            value = wanted
        elif wanted not in elsewhere:
            notice = f"{label}: there is no {wanted!r} here, so this shows {options[value]}."
            self.notices.append(b.warning(notice))
        self.state[name] = value
        return {"name": name, "label": label, "value": value, "options": list(options.items()), "resets": resets}

    def choose_several(self, name: str, offered: Iterable[str], separator: str, refusal: str = "") -> tuple[str, ...]:
        """Return those on offer that the parameter lists, in its order. With `refusal`, any other is reported."""
        asked, offered = dict.fromkeys(filter(None, self.params.get(name, "").split(separator))), set(offered)
        chosen = tuple(option for option in asked if option in offered)
        if refusal and (unknown := [option for option in asked if option not in offered]):
            self.notices.append(b.warning(f"{unknown[0]!r} {refusal}"))
        self.state[name] = separator.join(chosen)
        return chosen

    def choose_controls(self, offered: Iterable[str]) -> tuple[str, ...]:
        """Return the controls that the reader added, as far as the audit can take them."""
        added = self.choose_several(
            "control", offered, SEPARATOR, "is no column that varies here, so it is not held fixed."
        )
        room = max(0, MAX_CONTROLS - len(self.evaluation.study.about.controls))
        if len(added) > room:
            notice = (
                f"At most {MAX_CONTROLS} columns can be held fixed, so {added[room]!r} is not. Remove another first."
            )
            self.notices.append(b.warning(notice))
            self.state["control"] = SEPARATOR.join(added[:room])
        return added[:room]

    def choose_group(
        self, groups: Iterable[Group], default: str = "", left_out: Container[str] = ()
    ) -> tuple[Choice, Group]:
        """Return the menu of these groups and any other that the link names, but for the datasets `left_out`."""
        study = self.evaluation.study
        known = study.pools | study.groups
        names = {group.name for group in groups} | ({self.params.get("group", "")} & study.groups.keys())
        options = {
            name: study.name_of(group)
            for name, group in known.items()
            if name in names and group.dataset not in left_out
        }
        choice = self.choose("group", "Dataset or slice", options, default, elsewhere=known)
        return choice, known[choice["value"]]

    def choose_score(self, default: Detector, resets: Sequence[str] = ()) -> tuple[Choice, Detector]:
        scores = self.evaluation.scores if self.exported is None else self.evaluation.headline_scores
        choice = self.choose("score", "Score", {s.id: s.label for s in scores.values()}, default.id, resets)
        return choice, scores[choice["value"]]

    @property
    def to(self) -> Links:
        return Links(self.study_choice["value"])

    def credit(self) -> list[Block]:
        """Return the study's notes and credit, for the foot of a page."""
        about = self.evaluation.study.about
        source = [" ", b.outside_link("Source", about.url)] if about.url else []
        notes = [b.note(for_a_page(text)) for text in about.notes]
        return [*notes, b.note([about.credit, *source])] if about.credit else notes


@dataclass(frozen=True)
class Page:
    """A tab of the app and of the site."""

    id: str
    name: str
    question: str
    view: Callable[[PageRequest], list[Block]]
    # Every set of choices that the static site carries, each default before its alternatives.
    exported_choices: Callable[[PageRequest], Iterable[Link]]
    # A page that is reached from another has that page's id here, and no entry in the navigation bar.
    parent: str = ""

    @property
    def tab(self) -> Tab:
        return {"id": self.id, "name": self.name, "question": self.question, "parent": self.parent}

    def render(self, request: PageRequest) -> View:
        """Return the view for a request, which is left as it was."""
        request = replace(request)
        request.state["page"] = self.id
        try:
            blocks = self.view(request)
        except Pending as pending:
            blocks = [b.waiting(str(pending))]
        except UserError as error:
            blocks = [b.warning(for_a_page(error)), b.buttons([("Back to this page's default", {"page": self.id})])]
            return {"state": request.state, "blocks": blocks, "error": for_a_page(error)}
        return {"state": request.state, "blocks": request.notices + blocks}
