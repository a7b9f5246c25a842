"""Give every trace a truth class and an answer class, and decide which slices count as one."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..grading.answers import ABSTAIN, MAX_OPTIONS, OTHER, abstains, asserted_option, closed_options, plain, words
from ..stats.arrays import factorize, rows_by

# A word in this share of a slice's prompts is part of its template, and not of any one question.
TEMPLATE_SHARE = 0.9
# Fewer rows than this, graded against what their classes say, may be the grader's mistakes.
MIN_CONFUSED_ROWS = 5


def add_classes(table: dict[str, NDArray[Any]], *, has_answers: bool, declared_slices: bool) -> None:
    """Fill `truth`, `answer_class` and `template` in place. An empty class means an open answer."""
    written = table["truth"]
    truth = table["truth"] = _each(written, plain)
    classes = table["answer_class"] = np.full(len(truth), "", dtype=object)
    table["template"] = table["slice"].copy()
    said = said_in(table)
    everywhere = closed_options(truth)
    # Most slices have the same options and the same few answers.
    option_of = cache(lambda spellings, answer: asserted_option(answer, dict(spellings)))
    for dataset in rows_by(table["dataset"]).values():
        shared, can_abstain = everywhere or closed_options(truth[dataset]), ABSTAIN in truth[dataset]
        templates: dict[frozenset[str], str] = {}
        for name, positions in rows_by(table["slice"][dataset]).items():
            part = dataset[positions]
            known = part[truth[part] != ""]
            if spellings := shared or closed_options(truth[known]):
                truth[known] = list(map(spellings.get, truth[known].tolist(), repeat(ABSTAIN)))
                is_fixed = len(set(truth[known]) - {ABSTAIN}) == 1
                if name and is_fixed and not declared_slices and (template := _template(table["prompt"][part])):
                    table["template"][part] = templates.setdefault(template, name)
                if has_answers:
                    classes[part] = _each(said[part], partial(option_of, tuple(spellings.items())))
            if has_answers and can_abstain:
                rows = known[truth[known] == ABSTAIN] if spellings else part
                flags = zip(table["abstained"][rows].tolist(), table["answer"][rows], strict=True)
                gave_up = [abstains(answer) if flag != flag else flag for flag, answer in flags]
                classes[rows] = ["abstained" if flag else "answered" for flag in gave_up]
        if _are_confused(said[dataset], written[dataset], truth[dataset], table["wrong"][dataset]):
            truth[dataset], options = written[dataset], set(written[dataset]) - {""}
            chosen = [text if text in options else OTHER for text in said[dataset]]
            classes[dataset] = chosen if len(options) <= MAX_OPTIONS else ""


def said_in(table: dict[str, NDArray[Any]]) -> NDArray[Any]:
    """The answer that a grader extracted, if it recorded one, and else the whole of it."""
    return np.where(table["asserted"] == "", table["answer"], table["asserted"])


def _are_confused(said: NDArray[Any], written: NDArray[Any], truth: NDArray[Any], wrong: NDArray[Any]) -> bool:
    """Whether truths that read alike, as >50K and <=50K do, are graded as different. They then stay as written."""
    class_of = dict(zip(written.tolist(), truth.tolist(), strict=True))
    if len(set(class_of.values())) == len(class_of):
        return False
    swapped = (said != written) & (_each(said, lambda text: class_of.get(text, "")) == truth) & (truth != "")
    return bool((wrong[swapped] == 1).sum() >= max(MIN_CONFUSED_ROWS, (wrong[swapped] == 0).sum()))


def _each(texts: NDArray[Any], function: Callable[[str], str]) -> NDArray[Any]:
    codes, distinct = factorize(texts)
    return np.array(list(map(function, distinct)), dtype=object)[codes]


def _template(prompts: NDArray[Any]) -> frozenset[str]:
    """The words that nearly every prompt has. Slices that share them differ in their truth alone."""
    sample = prompts[:: max(1, len(prompts) // 200)]
    counts = Counter(word for prompt in sample for word in set(words(prompt)))
    return frozenset(word for word, count in counts.items() if count >= TEMPLATE_SHARE * len(sample))
