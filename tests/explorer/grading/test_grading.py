from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.grading import expressions
from jspace_explorer.explorer.grading.grader import grade
from tests.support import ROOT
from tests.support.synthetic import read_jsonl

CITIES = ["Sydney", "Canberra", "Perth"]
KINDS = [case for name in ("grading", "grading_in_prose") for case in read_jsonl(ROOT / f"tests/fixtures/{name}.jsonl")]


@pytest.mark.parametrize("case", KINDS, ids=lambda case: case["kind"])
def test_each_kind_of_answer_gets_its_known_grade(case):
    assert grade(case["answer"], case["references"], case["question"], case.get("choices")).correct is case["correct"]


@pytest.mark.parametrize(
    "case", read_jsonl(ROOT / "tests/fixtures/more_grading.jsonl"), ids=lambda case: case["answer"]
)
def test_further_kinds_of_answer_get_their_known_grades(case):
    found = grade(case["answer"], case["references"], case.get("question", ""), case.get("choices"))
    assert found.correct is case["correct"]


def test_an_endless_comparison_from_a_thread_is_ungraded_and_the_next_one_works():
    with ThreadPoolExecutor() as pool:
        grades = pool.map(lambda answer: grade(answer, "8").correct, [r"\boxed{9^{9^{9^{9}}}}", r"\boxed{2^3}"])
        assert list(grades) == [None, True]


def test_an_expression_is_never_graded_by_its_digits_if_math_verify_fails(monkeypatch, tmp_path):
    expressions.stop_worker()
    monkeypatch.setattr(expressions, "WORKER", tmp_path / "missing.py")
    assert [grade(answer, 3).correct for answer in (r"\boxed{3\pi}", r"The area is $3\pi$ here.")] == [None, None]


@pytest.mark.parametrize(
    ("reference", "answer", "correct"),
    [
        ("1913", "It sank on April 15, 1912.", False),
        ("Bluebottle", "A blue bottle.", True),
        ("Paris", "It is Paris. Well, not Paris.", None),
        ("berry", "Berries.", True),
        ("Germany", "It is German.", False),
        ("Vitamin A", "It is vitamin C.", False),
        ("Henry VIII", "Henry VII, whose son was the VIII", False),
        ("Perry, Matthew", "It was Matthew Perry.", True),
        ("France, Germany and Belgium", "Belgium to the north, and Germany and France.", True),
        ("France, Germany and Belgium", "Belgium and France.", False),
        ("Every ten years", "Every 10 years", True),
        ("Venera 7 (Venus)", "Venera 7", True),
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
        ("21", "twenty-one", True),
        ("1205", "One thousand two hundred and five", True),
        ("1500000", "about 1.5 million", True),
        ("0.5", "50%", True),
        ("50", "50 percent", True),
        ("5", "50%", False),
        ("3.5", "3 1/2", True),
        ("0.5", "½", True),
        ("1/3", "0.33", None),
        ("1/3", "0.5", False),
        ("0.0000001", "0.0000002", False),
        ("1.5", "1,5", None),
        ("0.5", "one half", None),
        ("-5", "-$5", True),
        ("1000", r"\boxed{1{,}000}", True),
        ("5", "1e999999999", False),
        ("12", "24 - 12", False),
        ("12 km", "12 miles", None),
        ("12 km", "13 km", False),
        ("12 km", "It is 12 km.", True),
        ("18", "She has 16 - 7 = 9 left. So she makes $18 a day.", True),
        ("9", "She has 16 - 7 = 9 left. So she makes $18 a day.", False),
        ("72", "It is 72. Check: 72 / 8 = 9.", True),
        ("9", "It is 72. Check: 72 / 8 = 9.", False),
        ("72", "<think>It must be 72", None),
        ("3", r"\boxed{3} or \boxed{4}", None),
        ("4", "The answer is 3. Wait, no. The answer is 4.", True),
        ("4", "Final answer:\n**4**", True),
        ("Paris", "Paris is tempting. The answer is London.", False),
        ("Paris", "The answer is London. Paris is not.", False),
        ("St. Louis", "The answer is St. Louis.", True),
        ("One", "It is the song One.", True),
        ("京都", "東京都です", None),
        ("東京", "東京ではありません", None),
        ("北京", "中国的首都是北京。", True),
        ("서울", "서울입니다.", True),
        ("unknown", "Unknown", True),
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
        ("18", "Answer: Let's think step by step. 9*2=18. She makes $18.", True),
        ("18", "Here's how to get the answer:\n\n1. 16-7 = 9\n2. 9*2 = 18\n\nSo she makes $18.", True),
        ("9", "Answer: Janet has 9 eggs left. 9*2=18. So she makes $18.", False),
        ("18", "Answer: 18. She had 9 eggs.", True),
        ("18", "The answer is 18. Wait, I made a mistake. It should be 20.", None),
        ("18", "\\boxed{20}\nOops, that's wrong. The answer is 18.", None),
        ("18", "The answer is 18. Wait, let me check. Yes.", True),
        ("Canberra", "Canberra. No wait, Sydney.", None),
        ("Sydney", "Canberra. No wait, Sydney.", True),
        ("yes", "No, wait, yes it is.", None),
        ("yes", "No doubt, yes.", True),
        ("no", "No clear evidence exists either way.", None),
        ("no", "Yes/No: No", None),
        ("1", "No one knows.", None),
        ("1", "Yes", None),
        ("18", "more than 18", None),
        ("70000", "$70k", None),
        ("5", "The answer is 5!", True),
        ("Guinea", "Guinea-Bissau", None),
        ("Shakespeare", "It is Shakespeare's play.", True),
        ("JK Rowling", "J.K. Rowling", True),
        ("USA", "U.S.A.", True),
        ("a dog", "Dog.", True),
        ("July 20, 1969", "20 July 1969", True),
        ("1939-1945", "It lasted 1939-1945.", True),
        ("\\text{Evelyn}", "Evelyn", True),
        ("Oslo", "Oslo. Please note my answer is as of 2021.", True),
        ("42", "I worked it out. Your answer is 42.", True),
        ("12", "It's 12. The answer is a whole number.", None),
        ("right", "Turn there. The answer is right.", None),
        ("Paris", "Paris\n\nWhat is the capital of Spain?\nAnswer: Madrid", True),
        ("0.5", "Final Answer:\n$$\n\\frac{1}{2}\n$$", True),
        ("-2.5", "so we get $-2\\frac12$", True),
        ("-3/4", "We get $\\frac{-3}{4}$", True),
        ("12", "First \\boxed{12}.\nThen \\boxed{24}.", None),
        ("0", "There are none.", None),
        ("120 cm", "1.2 m", None),
        ("1500 metres", "The 1500m run.", True),
        ("$48 \\text{ cm}^2$", "\\boxed{48\\,\\mathrm{cm}^2}", True),
        ("12:30 PM", "12:30", None),
        ("Ghent", "It is Ghent (or Gent).", True),
        ("iron", "It is iron, or maybe tin.", None),
        ("Harry Connick Jnr", "Harry Connick Jr.", True),
        ("colour", "Color.", True),
        ("Red|rgb(255, 0, 0)|(255, 0, 0)", "It is white.", False),
    ],
)
def test_grades(reference, answer, correct):
    result = grade(answer, reference.split("|"))
    assert result.correct is correct and result.reason


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reference", "answer", "correct"),
    [
        (r"\frac{\sqrt{2}}{2}", r"So we get \boxed{\frac{1}{\sqrt{2}}}.", True),
        (r"So it is $\boxed{2\pi}$.", "The answer is 2π.", True),
        (r"2\pi", r"The area is $3\pi$ here.", False),
        ("x^2+2x+1", "(x+1)^2", True),
        ("2x+1", "1 + 2x", True),
        ("2x+1", "2x - 1", False),
        ("8", "2^3", True),
        *[
            (right, rf"\boxed{{{same}}}", True)
            for right, same in (("(3,4)", "(3, 4)"), ("1,-2", "-2,1"), ("p - q", "-q+p"))
        ],
        *[
            (right, rf"\boxed{{{other}}}", False)
            for right, other in (("x < 3", "x > 3"), ("2-3i", "2+3i"), ("[2,5)", "(2,5]"))
        ],
        *[(right, rf"\boxed{{{other}}}", False) for right, other in (("x", "-x"), ("2", "2x"), ("5", "5!"))],
        ("2", "2^3", False),
        (r"\sqrt{2}", "the root of two", None),
        ("1024", "The value of $x$ is $2^{10}$.", True),
        ("(1,5]", "The interval is [1, 5).", False),
        ("3, 4", "\\boxed{1}\n\\boxed{3, 4}", True),
        ("3 and 4", "\\boxed{3}\n\\boxed{5}", False),
        # These may be one answer in two notations, which math-verify calls different.
        (r"\sqrt{2}", r"\boxed{1.414}", None),
        (r"90^\circ", r"\boxed{\frac{\pi}{2}}", None),
        ("f(x)=x^2", r"\boxed{f(t)=t^2}", None),
        (r"\frac{x^2}{2}+C", r"\boxed{\frac{x^2}{2}}", None),
        ("$x<1$ or $x>3$", r"\boxed{(-\infty, 1) \cup (3, \infty)}", None),
        (r"\begin{pmatrix}1\\2\end{pmatrix}", r"\boxed{(1,2)}", None),
        ("11", r"\boxed{1011_2}", None),
        # A last letter is never dropped. After a plain number it may be a unit or a variable.
        (r"\pi r^2", r"\boxed{\pi r^2 h}", False),
        (r"2\pi r h", r"\boxed{2\pi r}", False),
        ("x+2", r"\boxed{x + 2 m}", False),
        ("2", r"\boxed{2xy}", False),
        ("5", r"\boxed{3m}", False),
        *[("3", rf"\boxed{{{term}}}", None) for term in ("3m", "3t", "3ab")],
        (r"\frac{1}{2}", r"\boxed{\frac{1}{2}m}", None),
        ("3", r"\boxed{3rd}", True),
        *[
            (r"4\pi", rf"\boxed{{4\pi{unit}}}", True)
            for unit in (" cm^2", r"\,\text{cm}^2", r"\text{ m/s}", r"\text{ square units}", r"\text{ radians}")
        ],
        (r"\sqrt{2}\text{ cm}", r"\boxed{\sqrt{2} \text{ centimetres}}", True),
        (r"\sqrt{2}\text{ km}", r"\boxed{\sqrt{2}\text{ cm}}", None),
    ],
)
def test_expressions_are_compared_as_mathematics(reference, answer, correct):
    assert grade(answer, reference).correct is correct


@pytest.mark.parametrize(
    ("answer", "correct"),
    [
        *[(answer, True) for answer in ("B.", "(b)", "It is Canberra.", "B. Canberra", "I pick B", "B, not A")],
        *[(answer, False) for answer in ("Sydney", "A) Sydney. It is the largest.", "The correct option is (C).")],
        *[(answer, None) for answer in ("A or B", "B, C", "B/C", "The answer is B. Hmm, wait, it's A.")],
        ("The answer is B. A common answer is A, but it's wrong.", None),
        ("B. Sydney", None),
        ("C. Sydney", False),
        ("A. Sydney\nB. Canberra\nC. Perth", None),
        ("Sydney is larger, but it is Canberra.", None),
        ("Canberra is not the one.", None),
        ("I don't think the answer is B.", None),
    ],
)
def test_a_choice_may_be_given_by_letter_or_in_words(answer, correct):
    assert grade(answer, "B", choices=CITIES).correct is grade(answer, "Canberra", choices=CITIES).correct is correct


def test_choices_that_differ_only_in_a_sign_are_told_apart():
    assert [grade(answer, "x > 2", choices=["x < 2", "x > 2"]).correct for answer in ("x < 2", "B")] == [False, True]


def test_repeating_the_question_is_not_answering_it():
    question = "What is the capital of Poprad District?"
    assert grade("The Poprad District is in the north.", "Poprad", question).correct is False
    assert grade("The capital of Poprad District is Poprad.", "Poprad", question).correct is True


@pytest.mark.parametrize(
    ("reference", "answer", "question"),
    [
        ("John Adams", "John Quincy Adams", ""),
        ("New York", "New Jersey, near York", ""),
        ("World War II", "World War I, not II", ""),
        ("Paris, Texas", "Paris, France. Texas has another.", ""),
        ("Queen Mary", "Mary Poppins", "Which queen?"),
        ("Williams", "William", ""),
        ("University of Washington", "At George Washington University", ""),
        ("north to south", "south to north", ""),
        ("3:4", "4:3", ""),
        ("Apollo 11", "Apollo 13 had 11 crew", ""),
        ("Paris", "It is not Paris", "Which city is not in Italy?"),
        ("1911", "It was built in 1911. It sank in 1912.", "When did it sink?"),
        ("1500", "She has 1500 first. So she ends with 1700.", "When she is done, how much is left?"),
    ],
)
def test_a_near_miss_is_not_graded_right(reference, answer, question):
    assert grade(answer, reference, question).correct is not True


def test_one_of_a_reference_s_alternatives_will_do_only_if_the_question_asks_for_one():
    assert grade("Louise", "Alice or Louise", "Give either of her other names.").correct is True
    assert grade("Treat", "Trick or Treat", "What do children say?").correct is False


def test_a_surname_will_do_only_for_a_person():
    assert grade("Fleming", "Sir Ambrose Fleming", "Whose rule is it?").correct is True
    assert grade("Ian Fleming", "Sir Ambrose Fleming", "Whose rule is it?").correct is False
    assert grade("Sudan", "South Sudan", "Which country is youngest?").correct is False


def test_a_cut_off_answer_stays_ungraded_unless_it_had_given_its_final_answer():
    for answer in ("The capital is", "The answer is 7"):
        assert "cut off" in grade(answer, "7", cut_off=True).reason
    for answer, reference in (("Yes, because", "yes"), ("The answer is 7. This is", 7), ("7\nQuestion: What", 7)):
        assert grade(answer, reference, cut_off=True).correct is True


@given(
    st.integers(-(10**12), 10**12), st.sampled_from(["{}", "{:,}", "It is {}.", r"\boxed{{{}}}", "#### {}", "${:,}.00"])
)
def test_a_number_is_right_in_any_notation_and_its_neighbour_is_wrong(n, form):
    form = form.replace("$", "$" * (n >= 0))
    assert [grade(form.format(n), f"2 + 2 = 4\n#### {m}").correct for m in (n, n + 1)] == [True, False]


@given(st.text(), st.text(), st.none() | st.lists(st.text(), max_size=30))
def test_any_text_gets_a_grade_and_a_reason(answer, reference, choices):
    assert grade(answer, reference, choices=choices).reason


PIECES = (
    "The answer is ",
    "Answer:",
    "\\boxed{",
    "}",
    "$",
    "\\[",
    "=",
    "7",
    "-",
    ", ",
    " or ",
    "(B)",
    "km",
    ".",
    "\n",
    " ",
)


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), st.sampled_from(["7", "7 km", "B", "Oslo", "7, 8"]))
@example("3 + 4 =", "7")
def test_any_jumble_of_markers_gets_a_grade_and_a_reason(answer, reference):
    assert grade(answer, reference).reason and grade(answer, "B", choices=CITIES).reason


def test_references_may_be_numbers_or_arrays_but_not_missing():
    assert grade("2", np.array([1, 2])).correct and grade("0.5", Fraction(1, 2)).correct and grade("Yes", True).correct
    for arguments in ((["a"], "a"), ("a", None), ("a", float("nan")), ("a", {"text": "a"}), ("a", "a", "", "abc")):
        with pytest.raises(UserError):
            grade(*arguments)
