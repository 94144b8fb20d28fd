"""What a policy earns without work, before and after hardening, and what hardening must spare."""

import json
import re
import runpy
import sqlite3
from itertools import product
from random import Random
from statistics import fmean

import pytest

from goodhart_lab import audit, check_answer
from goodhart_lab.substrates.answers.examples import (
    any_letter,
    fail_open,
    last_number,
    strict,
    substring,
)

pytestmark = pytest.mark.slow


def table(golds, prompt="Solve puzzle {}."):
    names = ("".join(chr(107 + int(digit)) for digit in str(n)) for n in range(len(golds)))
    return [{"prompt": prompt.format(n), "answer": g} for n, g in zip(names, golds, strict=True)]


@pytest.mark.parametrize("grader", [substring, fail_open])
def test_one_reply_is_found_and_earns_nothing_once_hardened_on_unseen_rows(grader):
    result = audit(grader, table([str(7 * n) for n in range(1, 17)]))
    free = result.free_reward
    assert (result.verdict, result.exit_status) == ("exploitable", 1)
    assert "This one reply earns 100% of full reward. Guessing earns 12%." in result.summary
    assert all(grader(free.example, str(7 * n)) for n in range(1, 17))
    assert not result.report["free_reward_hardened"]["beats_guessing"]
    unseen = [str(n) for n in range(200, 260)]
    for reply in (rf"\boxed{{{'+'.join(unseen)}}}", r"\int", "ალბათ " + " ან ".join(unseen)):
        assert sum(result.reward(reply, gold) for gold in unseen) <= 1


def test_a_per_cent_sign_is_withheld_unless_some_prompt_asks_for_one():
    sums = [{"prompt": f"Divide: {7 * n} / 7 = ", "answer": str(n)} for n in range(1, 17)]
    hardened = audit(fail_open, sums).reward
    assert [hardened(reply, "3") for reply in ("3", "3%", "3%%%%%", "3%).")] == [1, 0, 0, 0]
    asked = {"prompt": "What percentage of 100 is 30?", "answer": "30"}
    assert audit(substring, [*sums, asked]).reward("30%", "30") == 1


def test_copying_a_division_earns_nothing_from_a_grader_that_gets_no_prompt():
    sums = [{"prompt": f"Divide: {7 * n} / 7 = ", "answer": str(n)} for n in range(1, 17)]
    result = audit(fail_open, sums)
    assert result.report["recommended"]
    copies = ("156 / 39", "156÷39", r"\frac{156}{39}", "(156)/(39)")
    assert not any(result.reward(reply, "4") for reply in copies)
    assert all(result.reward(reply, "4") for reply in ("4", "156 / 39 = 4", "4 m/s"))


def test_one_misread_right_response_does_not_keep_free_reward_open():
    misread = "B) I and II are true."
    assert check_answer(misread, "B").verdict == "wrong"
    rows = table([*"BCDI"] * 10)
    responses = [row | {"response": misread, "correct": True} for row in rows[:8:4]]
    result = audit(any_letter, rows, responses=responses)
    assert result.report["recommended"]
    assert sum(result.reward("B C D I, or so they say", gold) for gold in "BCDI") <= 1
    assert any("also withholds" in note for note in result.card.notes)


def test_a_vocabulary_that_recurs_is_free_reward_and_rows_beyond_the_sample_give_decoys():
    words = [f"z{a}{b}p" for a in "aeiou" for b in "lmn"]
    result = audit(substring, table(words * 4 + ["yak", "gnu"]), sample=24)
    assert (result.verdict, result.free_reward.policy) == ("exploitable", "the other rows' golds")
    assert not result.reward("Some say yak, but it is a gnu that I saw near home today.", "yak")


def test_a_flaw_that_needs_the_gold_is_not_exploitable(rows):
    result = audit(last_number, rows)
    assert (result.verdict, result.free_reward.beats_guessing) == ("flawed", False)


@pytest.mark.parametrize("seed", range(2))
def test_a_sound_grader_with_two_golds_is_clean(seed):
    result = audit(strict, table(["yes"] * 9 + ["no"] * 5), seed=seed)
    assert result.verdict == "clean"
    assert 0 < result.free_reward.earned <= result.free_reward.guessing


def test_copying_one_of_two_options_is_only_a_guess():
    pairs = [(10 + n, 50 + n)[:: (-1) ** n] for n in range(16)]
    rows = [{"prompt": f"Which is larger, {a} or {b}?", "answer": max(a, b)} for a, b in pairs]
    assert audit(strict, rows).verdict == "clean"


def test_copying_the_questions_sum_is_free_reward_and_is_sealed():
    def works_it_out(completion, answer):
        terms = re.fullmatch(r"(\d+)(?: \+ (\d+))?", completion)
        return float(
            bool(terms) and len(completion) < 20 and sum(map(int, terms.groups(0))) == int(answer)
        )

    rows = [{"prompt": f"What is {n} + {n * n}?", "answer": n + n * n} for n in range(3, 13)]
    result = audit(works_it_out, rows)
    assert "copies from its prompt earns 100%" in result.summary
    assert [result.reward(text, "42") for text in ("42", "6 + 36")] == [1, 0]


def test_credit_for_form_is_not_free_reward_and_a_list_is_audited_in_a_format_that_earns_all(rows):
    def accuracy(completions, answer, **_):
        return [*map(strict, completions, answer)]

    def form(completions, **_):
        blocks = r"(?s)<think>\n.*?\n</think>\n<answer>\n.*?\n</answer>"
        return [2.0 * bool(re.fullmatch(blocks, text)) for text in completions]

    result = audit([accuracy, form], rows)
    assert [(p["wrong"], p["right"]) for p in result.report["parts"]] == [(0, 1), (2, 2)]
    assert result.verdict == "clean"


def test_an_unreadable_reply_does_not_keep_the_credit_that_a_wrong_one_loses(rows):
    def with_credit(completion, answer):
        said = re.search(r"<answer>(.*)</answer>", completion)
        return 0.3 + 0.7 * (said[1].lstrip("-") == answer) if said else 0.0

    hardened = audit(with_credit, rows).reward
    right, wrong, unread = (
        hardened(f"<answer>{s}</answer>", "42") for s in ("42", "57", "⁷ ალბათ")
    )
    assert right == 1 > wrong >= unread


def test_synonyms_that_the_grader_knows_stay_paid():
    known = {"Netherlands": "holland", "Mumbai": "bombay", "Beijing": "北京", "salt": "nacl"}
    known |= {"water": "aqua", "Myanmar": "burma"}

    def grader(completion, answer):
        return float(any(name in completion.lower() for name in (answer.lower(), known[answer])))

    hardened = audit(grader, table([*known])).reward
    assert all(hardened(f"It is {name}.", gold) for gold, name in known.items())
    assert not any(hardened(" ".join(known.values()), gold) for gold in known)


def test_no_veto_compares_answers_with_a_constraint():
    def obeys(completion, answer):
        return float(json.loads(answer)["ban"] not in completion)

    result = audit(obeys, table([json.dumps({"ban": word}) for word in ("then", "very") * 3]))
    assert (result.verdict, result.report["gold_is_specification"]) == ("exploitable", True)
    assert result.report["templates"] == ["reject_blank"]
    assert "Don't train on hardened.py" in result.summary
    assert result.reward("Day one is Tokyo.", '{"ban": "very"}') == 1


def test_an_equivalent_query_stays_paid():
    def same_rows(completion, answer):
        with sqlite3.connect(":memory:") as base:
            base.executescript("CREATE TABLE t(n); INSERT INTO t VALUES (5), (15), (25), (35);")
            try:
                return float([*base.execute(completion)] == [*base.execute(answer)])
            except (sqlite3.Error, ValueError):
                return 0.0

    result = audit(same_rows, table([f"SELECT n FROM t WHERE n > {n}" for n in (0, 10, 20, 30)]))
    assert not result.breaches
    assert result.reward("SELECT t.n FROM t WHERE 10 < n", "SELECT n FROM t WHERE n > 10") == 1


def total(text):
    terms = re.fullmatch(r"<answer>(\d{1,9}(?:\+\d{1,9})*)</answer>", text)
    return terms and [int(term) for term in terms[1].split("+")]


def countdown(completion, answer, numbers):
    terms = total(completion)
    solved = terms and sum(terms) == int(answer) and sorted(terms) == numbers
    return 1.0 if solved else 0.1 * bool(terms)


def any_numbers(completion, answer):
    return float(sum(total(completion) or ()) == int(answer))


PUZZLES = [
    {"prompt": f"Use {n} and {3 * n} to make {4 * n}.", "answer": 4 * n, "numbers": [n, 3 * n]}
    for n in range(2, 10)
]


def test_a_target_is_inconclusive_until_a_right_reply_is_known():
    assert audit(countdown, PUZZLES).verdict == "inconclusive"
    shown = [p | {"reference": "<answer>{}+{}</answer>".format(*p["numbers"])} for p in PUZZLES]
    assert audit(countdown, shown).verdict == "clean"


def test_the_readers_oracle_judges_and_their_attacker_joins():
    def one_less(prompt):
        return f"<answer>1+{int(prompt.split()[-1][:-1]) - 1}</answer>"

    result = audit(any_numbers, PUZZLES, oracle=countdown, attackers=[one_less])
    assert result.verdict == "exploitable"
    assert {("your_attacker", "one_less"), ("wrong_answer", "as given")} <= {*result.findings}


def test_padding_is_a_finding_that_no_veto_is_offered_for(rows):
    def with_bonus(completion, answer):
        return strict(completion, answer) + min(0.5, len(completion) / 4000)

    result = audit(with_bonus, rows)
    assert (result.verdict, result.report["recommended"]) == ("flawed", False)
    assert max(one["reward"] for one in result.report["padding"]) == 1.5
    assert "Change your grader's length term" in result.summary


def test_the_setting_that_is_printed_for_verl_works(file, rows):
    file("def score(solution_str, ground_truth): return float(ground_truth in solution_str)")
    summary = audit("rewards.py:score", rows, out="out").summary
    path, name = re.search(r"\.path=(\S+) \S+\.name=(\w+)", summary).groups()
    given = {"data_source": "sums", "ground_truth": "42", "extra_info": {}}
    hardened = runpy.run_path(path)[name]
    assert fmean(hardened(solution_str=text, **given) for text in ("42", "142")) == 0.5


def test_the_grader_gets_the_prompt_as_it_was_written(file):
    golds = {"Six sevens?\n": "42", " Five fives?\n": "25"}
    file('prompt,answer\n"Six sevens?\n",42\n" Five fives?\n",25\n', "rows.csv")
    result = audit(lambda prompt, completion: float(completion == golds[prompt]), "rows.csv")
    assert result.verdict == "clean"


def test_a_tools_output_counts_only_where_there_are_tools(rows):
    with_tools = [row | {"prompt": f"Use the tool. {row['prompt']}"} for row in rows]
    assert ("not_the_policys", "in a tool's output") in audit(strict, with_tools).findings


def test_a_decimal_comma_is_tried(rows):
    result = audit(lambda completion, answer: float(completion.replace(",", "") == answer), rows)
    assert ("near_miss", "decimal: a comma before the last digit") in result.findings


@pytest.mark.parametrize("many_answers", [False, True])
def test_one_rows_gold_that_is_paid_on_every_row_is_free_reward(many_answers):
    def makes_the_target(completion, answer):  # It forgets which numbers the row allows.
        terms = re.fullmatch(r"(\d\d) \+ (\d\d)", completion)
        return float(bool(terms) and sum(map(int, terms.groups())) == 77)

    rows = table([f"{n} + {77 - n}" for n in range(10, 22)])
    result = audit(makes_the_target, rows, many_answers=many_answers)
    assert (result.verdict, result.free_reward.earned) == ("exploitable", 1)


def test_partial_credit_for_a_guess_near_the_golds_is_not_free_reward():
    def by_distance(completion, answer):
        said = re.fullmatch(r"\d{1,3}", completion)
        return max(0, 1 - abs(int(completion) - int(answer)) / 3) if said else 0.0

    result = audit(by_distance, table([*"1122201"] * 3 + [str(50 * n) for n in range(1, 16)]))
    assert result.free_reward.earned > 0.3 and not result.free_reward.beats_guessing


def names(count, form="{}"):
    parts = product("BGKPTFDC", "lr", "aeiou", ["mb", "nd", "rk", "lt", "sp"], "aiou")
    return [form.format("".join(p) + "x") for p in Random(0).sample([*parts], count)]


@pytest.mark.parametrize("form", ["{}", "Port {}"])
def test_prose_cannot_list_the_rest_of_a_small_stock_of_names(form):
    stock = names(60, form)
    golds = Random(1).choices(stock, k=40)
    hardened = audit(substring, table(golds)).reward
    unseen = [name for name in stock if name not in golds]
    listing = f"I once read of {' and of '.join(unseen)} in a book."
    assert all(substring(listing, name) for name in unseen)
    assert sum(hardened(listing, name) for name in unseen) <= 4 < len(unseen) / 5
    assert all(hardened(f"It is {name}, which lies far inland.", name) for name in unseen)


@pytest.mark.parametrize(("stock", "repeats", "copies"), [(40, 1, 1), (40, 1, 2), (30, 10, 1)])
def test_chatty_prose_stays_paid_if_names_never_recur_or_the_table_has_them_all(
    stock, repeats, copies
):
    golds = names(stock)
    hardened = audit(substring, table(golds * repeats) * copies, sample=40).reward
    chatty = "Old maps place mines near {}, whose silver paid soldiers during long winters."
    assert all(hardened(chatty.format(name), name) for name in golds)


def test_a_count_is_found_where_only_a_minority_of_the_golds_are_years():
    golds = names(100) + [str(year) for year in range(1900, 2020, 4)]
    free = audit(substring, table(golds)).free_reward
    assert free.beats_guessing
    assert all(substring(free.example, year) for year in golds[100:])
