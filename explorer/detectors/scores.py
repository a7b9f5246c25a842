"""The scores that a study can show, and the sets in which they are compared."""

from dataclasses import dataclass
from pathlib import Path

from ..importers import campaign
from ..traces.features import FAMILIES, FEATURES
from ..traces.study import Study
from . import released
from .fits import HIDDEN

CONFIDENCE, ENTROPY = "bl_first_token_logprob", "ws_mean_entropy"


@dataclass(frozen=True)
class Score:
    id: str
    family: str
    # Its name inside its own set, and its name anywhere else.
    short: str
    label: str
    how: str
    # The column of an untrained score, and +1 if higher values of it mean likelier wrong.
    column: str = ""
    direction: int = 1
    cost: str = "the answer's own pass"

    @property
    def method(self) -> str:
        return self.id.partition(":")[0] if not self.column else "column"


@dataclass(frozen=True)
class Scorer:
    id: str
    label: str
    how: str
    scores: list[Score]
    # The increment is the challenger's AUROC less the baseline's.
    challenger: Score | None = None
    baseline: Score | None = None

    @property
    def focus(self) -> Score:
        return self.challenger or self.scores[-1]


METHODS = {
    "frozen": ("Frozen", "The preregistered LightGBM classifiers, trained on Stage 1 and applied to Stage 2."),
    "in_domain": ("In-domain", "Trained within each dataset or slice, in 5 folds; every score is out of fold."),
    "lodo": ("Leave one dataset out", "Trained on the other datasets of the same model, less any shared question."),
    "router": ("Published router", "Each model's router, fitted on its trivia rows: in-sample there."),
    "router_e4b": ("Published E4B router", "E4B's router on each model's z-scores; in-sample on E4B's trivia rows."),
}


def feature_score(name: str) -> Score:
    feature = FEATURES[name]
    how = f"One feature, untrained; {'higher' if feature.direction > 0 else 'lower'} is taken as likelier wrong."
    family = "logprob" if name in FAMILIES["logprob"] else "workspace"
    return Score(name, family, feature.label, feature.label, how, name, feature.direction)


def _by_family(method: str, families: list[str]) -> Scorer:
    label, how = METHODS[method]
    scores = {f: Score(f"{method}:{f}", f, f.capitalize(), f"{label}: {f}", how) for f in families}
    if method.startswith("router"):
        scores = {"logprob": feature_score(CONFIDENCE)} | scores
    return Scorer(method, label, how, list(scores.values()), scores.get("combined"), scores.get("logprob"))


def _own_columns(study: Study) -> Scorer:
    scores = []
    for name, direction in study.about.score_columns.items():
        how = f"The file's own column; higher is taken as likelier {'wrong' if direction > 0 else 'right'}."
        scores.append(Score(name, "own", name, name, how, f"meta.{name}", direction, cost="unknown"))
    how = "Columns of the file, as they are. Whether they were fitted on these rows is not known here."
    scores.sort(key=lambda score: study.has(score.column))
    filled = [score for score in scores if study.has(score.column)]
    pair = (filled[-1], filled[0]) if len(filled) > 1 else (None, None)
    return Scorer("columns", "The file's own scores", how, scores, *pair)


def _single_features() -> Scorer:
    how = "One feature per family, in a direction fixed in advance; combined is their mean rank. Nothing is trained."
    both = Score("single:combined", "combined", "Mean rank of both", "Mean rank of logprob and entropy", how)
    confidence = feature_score(CONFIDENCE)
    return Scorer("single", "Single feature", how, [confidence, feature_score(ENTROPY), both], both, confidence)


def _rivals(study: Study, lens: Score) -> Scorer:
    how = METHODS["in_domain"][1]

    def probe(name: str, family: str, label: str) -> Score:
        return Score(name, family, label, label, how)

    asked = "The model's own probability that its answer is true; untrained."
    optional = {
        f"logit.{ENTROPY}": probe("rival:logit_lens", "logit_lens", "Logit-lens probe"),
        HIDDEN: probe("rival:hidden", "hidden", "Hidden-state probe"),
        "p_true": Score("p_true", "p_true", "P(True)", "P(True)", asked, "p_true", -1, "one more forward pass"),
    }
    rivals = [score for column, score in optional.items() if study.has(column)]
    controls = [probe("control:shuffled", "control", "Shuffled-label probe"), feature_score("bl_answer_len")]
    how = "The in-domain workspace probe beside simpler signals and two null controls. Probes are scored out of fold."
    return Scorer("rivals", "Rivals and controls", how, [lens, *rivals, *controls], lens, (rivals or controls)[0])


def scorers_for(study: Study, cache: Path) -> list[Scorer]:
    """The first is the default."""
    scorers = [_own_columns(study)] if study.about.score_columns else []
    families = [family for family in ("logprob", "workspace") if any(map(study.has, FAMILIES[family]))]
    if not families:
        return scorers
    families += ["combined"] * (len(families) == 2)
    if study.about.name == campaign.NAME and released.is_cached(cache, *released.FILES):
        scorers.append(_by_family("frozen", families))
    in_domain = _by_family("in_domain", families)
    scorers.append(in_domain)
    if len(study.datasets) > 1:
        scorers.append(_by_family("lodo", families))
    if study.has(CONFIDENCE) and study.has(ENTROPY):
        scorers.insert(
            0 if study.about.name == campaign.NAME and len(scorers) == 2 else len(scorers), _single_features()
        )
        models = {info.model for info in study.about.datasets.values()}
        early = study.about.name != campaign.NAME and released.is_cached(cache, released.ROUTERS)
        if early and models & released.routers(cache, "workspace").keys():
            scorers += [_by_family(method, ["workspace", "combined"]) for method in ("router", "router_e4b")]
        scorers.append(_rivals(study, in_domain.scores[1]))
    return scorers
