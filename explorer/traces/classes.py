"""Give every trace a truth class and an answer class, and decide which slices count as one."""

from collections import Counter

import pandas as pd

from .answers import ABSTAIN, abstains, asserted_option, closed_options, plain, words

TEMPLATE_SHARE = 0.9


def add_classes(table: pd.DataFrame, *, has_answers: bool, declared_slices: bool) -> None:
    """Fill `truth`, `answer_class` and `template` in place. An empty class means an open answer."""
    table["truth"] = table["truth"].map({truth: plain(truth) for truth in table["truth"].unique()})
    table["answer_class"] = ""
    table["template"] = table["slice"]
    everywhere = closed_options(table["truth"].unique())
    columns = ["slice", "truth", "answer", "asserted", "abstained", "prompt"]
    for _, dataset in table[["dataset", *columns]].groupby("dataset", sort=False):
        shared = everywhere or closed_options(dataset["truth"].unique())
        can_abstain = (dataset["truth"] == ABSTAIN).any()
        templates: dict[frozenset[str], str] = {}
        for name, part in dataset.groupby("slice", sort=False):
            known = part[part["truth"] != ""]
            spellings = shared or closed_options(known["truth"].unique())
            if spellings:
                table.loc[known.index, "truth"] = known["truth"].map(spellings).fillna(ABSTAIN)
                is_fixed = known["truth"].map(spellings).nunique() == 1
                if name and is_fixed and not declared_slices and (template := _template(part["prompt"])):
                    table.loc[part.index, "template"] = templates.setdefault(template, str(name))
            if has_answers and spellings:
                # A grader that saw the choices may have recorded which one the answer's words stand for.
                said = known["asserted"].mask(known["asserted"] == "", known["answer"])
                classes = {answer: asserted_option(answer, spellings) for answer in said.unique()}
                table.loc[known.index, "answer_class"] = said.map(classes)
            if has_answers and can_abstain:
                rows = known[known["truth"] == ABSTAIN] if spellings else known
                flags = zip(rows["abstained"], rows["answer"], strict=True)
                gave_up = [abstains(answer) if pd.isna(flag) else flag for flag, answer in flags]
                table.loc[rows.index, "answer_class"] = ["abstained" if flag else "answered" for flag in gave_up]


def _template(prompts: pd.Series) -> frozenset[str]:
    """The words that nearly every prompt has. Slices that share them differ in their truth alone."""
    sample = prompts.iloc[:: max(1, len(prompts) // 200)]
    counts = Counter(word for prompt in sample for word in set(words(prompt)))
    return frozenset(word for word, count in counts.items() if count >= TEMPLATE_SHARE * len(sample))
