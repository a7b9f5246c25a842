"""Give every trace a truth class and an answer class, and decide which slices count as one."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..stats.arrays import factorize, rows_by
from .answers import ABSTAIN, abstains, asserted_option, closed_options, plain, words

TEMPLATE_SHARE = 0.9


def add_classes(table: dict[str, NDArray[Any]], *, has_answers: bool, declared_slices: bool) -> None:
    """Fill `truth`, `answer_class` and `template` in place. An empty class means an open answer."""
    truth = table["truth"] = _each(table["truth"], plain)
    classes = table["answer_class"] = np.full(len(truth), "", dtype=object)
    table["template"] = table["slice"].copy()
    # A grader that saw the choices may have recorded which one the answer's words stand for.
    said = np.where(table["asserted"] == "", table["answer"], table["asserted"])
    everywhere = closed_options(truth)
    for dataset in rows_by(table["dataset"]).values():
        shared, can_abstain = everywhere or closed_options(truth[dataset]), ABSTAIN in truth[dataset]
        templates: dict[frozenset[str], str] = {}
        for name, positions in rows_by(table["slice"][dataset]).items():
            part = dataset[positions]
            known = part[truth[part] != ""]
            if spellings := shared or closed_options(truth[known]):
                truth[known] = [spellings.get(text, ABSTAIN) for text in truth[known]]
                is_fixed = len(set(truth[known]) - {ABSTAIN}) == 1
                if name and is_fixed and not declared_slices and (template := _template(table["prompt"][part])):
                    table["template"][part] = templates.setdefault(template, name)
                if has_answers:
                    classes[part] = _each(said[part], partial(asserted_option, spellings=spellings))
            if has_answers and can_abstain:
                rows = known[truth[known] == ABSTAIN] if spellings else part
                flags = zip(table["abstained"][rows].tolist(), table["answer"][rows], strict=True)
                gave_up = [abstains(answer) if flag != flag else flag for flag, answer in flags]
                classes[rows] = ["abstained" if flag else "answered" for flag in gave_up]


def _each(texts: NDArray[Any], function: Callable[[str], str]) -> NDArray[Any]:
    codes, distinct = factorize(texts)
    return np.array(list(map(function, distinct)), dtype=object)[codes]


def _template(prompts: NDArray[Any]) -> frozenset[str]:
    """The words that nearly every prompt has. Slices that share them differ in their truth alone."""
    sample = prompts[:: max(1, len(prompts) // 200)]
    counts = Counter(word for prompt in sample for word in set(words(prompt)))
    return frozenset(word for word, count in counts.items() if count >= TEMPLATE_SHARE * len(sample))
