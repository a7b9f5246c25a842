"""The score `probe`, trained on a user's own activations."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..formatting import examples, listed, number
from ..importers.arrays import ActivationFile
from ..importers.columns import ColumnRoles
from ..importers.extending import nameable
from ..importers.labels import is_among
from ..importers.logs import SAMPLE_ID
from ..stats.arrays import Flags, Floats, Rows, factorize
from ..stats.intervals import Interval, Ranking
from ..stats.pairs import auroc
from ..study.study import Study
from ..tables.parsing import as_text
from .base import Scorer
from .column import ColumnDetector, own_columns
from .fits import N_FOLDS, Fitted
from .layer_probes import WIDENING, train_layer_probes
from .split_probe import train_on_split

PROBE = "probe"
# Each row's out-of-fold score at every layer.
LAYER_SCORES = "layer_scores"
HOW = (
    f"Ridge regression on the activations, scored out of fold ({N_FOLDS} folds, no cluster split). "
    "Each fold's layer is chosen on the other folds alone."
)
HOW_IF_SPLIT = (
    "Ridge regression on the activations, trained on the rows with {}, which also chose the layer. "
    "Only the other rows are scored."
)


class ActivationProbe(ColumnDetector):
    """The score that `with_probe` added to the study."""

    def how_scored(self, study: Study, rows: Rows, fits: Sequence[Fitted]) -> str:
        return "held out" if study.about.probe_training else "out of fold"


def own_scores(study: Study, cache: Path) -> Scorer | None:
    """The file's own columns, and after them the probe if there is one."""
    columns = own_columns(study, cache)
    if LAYER_SCORES not in study.table:
        return columns
    training = study.about.probe_training
    how, widening = (HOW_IF_SPLIT.format(training), 1) if training else (HOW, WIDENING)
    probe = ActivationProbe(
        id=PROBE, family="hidden", short=PROBE, label=PROBE, how=how, column=PROBE, widening=widening
    )
    others = columns.detectors if columns else []
    if others:
        how += " The other scores are the file's own."
    return Scorer("columns", "Your own scores", how, [*others, probe], *((probe, others[0]) if others else ()))


def aurocs_by_layer(wrong: Floats, layer_scores: Floats, clusters: Rows, widening: float) -> list[Interval]:
    """The AUROC of each column of scores on the rows that have them, with its interval."""
    known = ~np.isnan(wrong + layer_scores[:, 0])
    return [Ranking(wrong[known], scores, clusters[known], widening).interval() for scores in layer_scores[known].T]


def with_probe(study: Study, roles: ColumnRoles) -> Study:
    """The study with the score `probe`, trained on the activations that `roles` names, and notes on how that went."""
    path = Path(roles.activations)
    if PROBE in study.about.score_columns:
        raise UserError(f"The activations add a score named {PROBE}, and there is one already. Rename that column.")
    file, rows, is_log = ActivationFile(path), np.arange(len(study)), SAMPLE_ID in study.table
    if file.n_rows != len(study):
        # A log has a row for each filter or epoch of a sample.
        rows, samples = factorize(study.table["split_group"] if is_log else rows)
        if file.n_rows != len(samples):
            raise UserError(
                f"{path.name} has {file.n_rows:,} rows, but {study.about.title} has {len(study):,}. "
                "Its first axis must be the rows, in the same order, with the ungraded ones too."
            )
    layer_of = file.layer if file.n_rows == len(study) else lambda index: file.layer(index)[rows]
    given = layer_of, file.layer_numbers, study.wrong, _clusters(study)
    probes = train_on_split(*given, _is_training(study, roles)) if roles.train else train_layer_probes(*given)
    notes = [f"The probe was trained on {path.name}.", *probes.notes]
    if roles.train:
        column, value = roles.training_rows
        others = sorted(set(as_text(nameable(study)[column])) - {value})
        notes.append(
            f"The probe's test rows are those where {column} is {examples([own or 'blank' for own in others])}."
        )
    if is_log:
        first = examples(study.table["id"][np.unique(rows, return_index=True)[1][:6]].tolist())
        notes[0] += f" Its rows were taken to be in the log's order: {first}."
    known = ~np.isnan(probes.score)
    if len(file.layer_numbers) > 1:
        aurocs = [auroc(study.wrong[known], scores) for scores in probes.layer_scores[known].T]
        by_layer = [f"{layer}: {number(own, '.2f')}" for layer, own in zip(file.layer_numbers, aurocs, strict=True)]
        chosen = listed(list(map(str, probes.layers)))
        chooser = "training rows" if roles.train else "folds"
        notes[0] += f" Its {chooser} chose layer {chosen}. AUROC by layer: {', '.join(by_layer)}."
    added = {PROBE: probes.score, LAYER_SCORES: np.fromiter(probes.layer_scores, object, len(study))}
    if probes.n_copies and not roles.train:
        # Copies are not independent, so they are resampled together too.
        added["split_group"] = np.where(known, probes.clusters.astype(str), "").astype(object)
    about = replace(study.about, notes=[*study.about.notes, *notes], probe_layers=file.layer_numbers)
    return Study(replace(about, probe_training=roles.train), study.table | added)


def _is_training(study: Study, roles: ColumnRoles) -> Flags:
    name, value = roles.training_rows
    return np.asarray(is_among(nameable(study)[name], [value]) == 1)


def _clusters(study: Study) -> Rows:
    """With no cluster named, rows that repeat a prompt still stay in one fold: a probe would recognise them."""
    prompts = study.table["prompt"]
    if (
        len(np.unique(study.clusters)) < len(study)
        or (study.table["split_group"] != "").any()
        or len(set(prompts)) < 2 * N_FOLDS
        or (prompts == "").any()
    ):
        return study.clusters
    return factorize(prompts)[0]
