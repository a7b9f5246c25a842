import pytest

from jspace_explorer.live.grading import grade
from jspace_explorer.live.questions import question_from

CITIES = {"choices": ["Sydney", "Canberra", "Perth"]}


def graded(reference, answer, cut_off=False, **fields):
    return grade(question_from({"prompt": "Which?", "answer": reference} | fields, 1, ""), answer, cut_off=cut_off)


@pytest.mark.parametrize(
    ("reference", "answer", "correct"),
    [
        ("3.15", "3.14", False),
        ("5", "-5", False),
        ("-5", "\u22125", True),
        ("9117", "9,117", True),
        ("12", "It is 12.0 km.", True),
        ("12", "120", False),
        ("7", "seven", True),
        ("7", "3 + 4 = 7", True),
        ("7", "Not 7, but 8", False),
        ("7", "7 or 8", None),
        ("21", "twenty-one", None),
        ("5", "minus five", False),
        ("5", "\u20135", False),
        ("5", ".5", False),
        ("-5", "negative 5", True),
        ("0.5", ".5", True),
        ("4", "9 minus 5 equals 4", True),
        ("Paris", "I don't think it is Paris. It's London.", None),
        ("Paris", "It is not London but Paris.", True),
        ("St. Louis", "St. Louis, Missouri", True),
        ("India|IN", "In the United States.", False),
        ("US", "It was made in the US.", True),
        ("Fe", "The symbol is Fe.", True),
        ("Sudan", "South Sudan", None),
        ("true", "I don't think that is true.", None),
        ("yes", "I cannot say yes.", False),
        ("Paris", "Not Paris; London", False),
        ("Paris", "It is paris.", True),
        ("Paris", "Parisian", False),
        ("Paris", "Paris or London", None),
        ("Bogotá", "Bogota", True),
        ("The Hague|Den Haag", "den haag", True),
        ("Paris", "I don't know.", False),
        ("Paris", "", None),
        ("yes", "Yes, it is.", True),
        ("yes", "No, although many say yes.", False),
        ("no", "Norway", None),
        ("affirm", "Affirmed.", True),
    ],
)
def test_grades(reference, answer, correct):
    result = graded(reference, answer)
    assert result["correct"] is correct
    assert ("reason" in result) == (correct is None)


@pytest.mark.parametrize(
    ("answer", "correct"), [("B.", True), ("It is Canberra.", True), ("Sydney", False), ("A or B", None)]
)
def test_a_choice_may_be_given_by_letter_or_in_words(answer, correct):
    assert graded("B", answer, **CITIES)["correct"] is graded("Canberra", answer, **CITIES)["correct"] is correct


def test_repeating_the_question_is_not_answering_it():
    question = "What is the capital of Poprad District?"
    assert graded("Poprad", "The Poprad District is in the north.", prompt=question)["correct"] is False
    assert graded("Poprad", "The capital of Poprad District is Poprad.", prompt=question)["correct"] is True


def test_an_unanswerable_question_is_right_only_if_the_model_abstains():
    for answer in ("The text does not say.", "There is no mention of it.", "I'm not sure."):
        assert graded("", answer, answerable=False)["correct"] is True
    assert graded("", "In the attic.", answerable=False)["correct"] is False


def test_a_cut_off_answer_stays_ungraded_unless_it_opened_with_its_choice():
    result = graded("Paris", "The capital is", cut_off=True)
    assert result["correct"] is None and "cut off" in result["reason"]
    assert graded("yes", "Yes, because", cut_off=True)["correct"] is True
