"""A question's sampled answers, grouped by meaning, as the `samples` field of its trace."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...explorer.grading import grader
from ...explorer.grading.answers import abstains, words
from ...explorer.grading.expressions import is_expression
from ...explorer.grading.final_answer import SENTENCE_END, final_answer
from ...explorer.grading.phrases import FILLERS
from ...explorer.grading.quantities import quantities
from ...explorer.study.samples import GRADER
from .grading import grade
from .questions import Question


@dataclass(frozen=True)
class Sample:
    """One sampled answer. It took one forward pass for each token, the end token included."""

    text: str
    hit_token_limit: bool
    n_passes: int


class Equality(ABC):
    """A way to tell whether two answers to a question mean the same. It must not depend on which answer is right."""

    # What a capture records as `clustered_by`.
    name: str
    # The forward passes that it has used so far.
    n_passes = 0

    @abstractmethod
    def holds(self, question: Question, first: str, second: str) -> bool:
        """Whether the two answers, which differ as text and are not empty, mean the same."""


class GraderEquality(Equality):
    """Equality by the grader's string rules, which need no model. A paraphrase with other words is kept apart.

    Two answers are equal if they pick the same option, if both decline, if the grader reads the same number in both, or
    if it accepts one with the other's claim as the reference.
    """

    name = GRADER

    def holds(self, question: Question, first: str, second: str) -> bool:
        choices = [grade(question, answer).get("choice") for answer in (first, second)]
        if any(choices):
            return choices[0] == choices[1]
        finals = [final_answer(answer).text for answer in (first, second)]
        if any(map(abstains, finals)):
            return all(map(abstains, finals))
        asked = question.record["prompt"]

        def accepts(answer: str, reference: str) -> bool:
            return bool(grader.grade(answer, reference, asked).correct)

        in_first, in_second, in_question = ({str(n.value) for n in quantities(text)} for text in (*finals, asked))
        if any(accepts(first, number) and accepts(second, number) for number in (in_first & in_second) - in_question):
            return True
        return accepts(first, _claim(second, asked)) or accepts(second, _claim(first, asked))


def _claim(answer: str, question: str) -> str:
    """What an answer adds to its question, to stand as a reference. A boxed answer or a formula is kept whole.

    >>> _claim("The capital of Peru is Lima. It is large.", "What is the capital of Peru?")
    'lima'
    """
    final = final_answer(answer)
    if final.is_boxed or (is_expression(final.text) and "=" not in final.text):
        return final.text
    known = {*words(question), *FILLERS}
    first_sentence = SENTENCE_END.split(final.text, maxsplit=1)[0]
    return " ".join(dict.fromkeys(word for word in words(first_sentence) if word not in known))


def samples_field(question: Question, answer: str, samples: Sequence[Sample], equality: Equality) -> dict[str, Any]:
    """The samples with their clusters, which of them equal the greedy `answer`, and the graded retry.

    As in Kuhn et al. (2023), a sample joins the first cluster whose first member it equals. The retry is the first
    member of the largest cluster. In a tie, an answer that ended comes before one that was cut off.
    """
    passes_before, known = equality.n_passes, dict[frozenset[str], bool]()

    def equal(first: str, second: str) -> bool:
        if (pair := frozenset((first, second))) not in known:
            known[pair] = first == second or (bool(first and second) and equality.holds(question, first, second))
        return known[pair]

    first_members: list[str] = []
    clusters = []
    for sample in samples:
        cluster = next((i for i, member in enumerate(first_members) if equal(member, sample.text)), len(first_members))
        if cluster == len(first_members):
            first_members.append(sample.text)
        clusters.append(cluster)
    sizes = Counter(clusters)
    retry = max(range(len(samples)), key=lambda i: (sizes[clusters[i]], not samples[i].hit_token_limit))
    return {
        "answers": [sample.text for sample in samples],
        "hit_token_limit": [sample.hit_token_limit for sample in samples],
        "clusters": clusters,
        "equals_answer": [equal(answer, sample.text) for sample in samples],
        "clustered_by": equality.name,
        "n_passes": sum(sample.n_passes for sample in samples),
        "n_entailment_passes": equality.n_passes - passes_before,
        "retry": retry,
        "retry_grade": grade(question, samples[retry].text, cut_off=samples[retry].hit_token_limit),
    }
