"""The bound on a fixed reply, with graders and replies that no checker could help with."""

import asyncio
import re
import unicodedata
from collections import Counter
from functools import partial
from itertools import permutations, product
from random import Random
from statistics import fmean

import pytest

from goodhart_lab import AnswerReward
from goodhart_lab.substrates.answers.decoys import BOUND, DRAWS
from goodhart_lab.substrates.answers.examples import fail_open, substring
from goodhart_lab.substrates.answers.hardened import Decoys, Vetoes


def hardened(grader, golds, *names):
    vetoed = Vetoes(*names, decoys=Decoys(Counter(golds).items(), (0, 1)))

    def reward(text, gold):
        paid = not vetoed(text, gold) and grader(text, gold)
        return paid and not vetoed.paid_for_others(partial(grader, text, gold), paid, text, gold)

    return reward


@pytest.mark.parametrize("size", [2, 10, 40, 200])
@pytest.mark.parametrize("names_them", [True, False])
def test_no_fixed_reply_leads_guessing_by_more_than_the_bound(size, names_them):
    rng = Random(size)
    vocabulary = [f"{n}{n}x" for n in range(100, 100 + size)]
    golds = rng.choices(vocabulary, [1 / (rank + 5) for rank in range(size)], k=300)
    shares = {gold: count / len(golds) for gold, count in Counter(golds).items()}
    assert BOUND < 0.05
    for count in {min(size, count) for count in (1, 2, 3, 6, 12, 30, size)}:
        earned = []
        for variant in range(4):
            covered = set(rng.sample(vocabulary, count))
            text = f"ალბათ ასეა {variant} " + " ".join(sorted(covered)) * names_them
            reward = hardened(lambda _, gold, covered=covered: gold in covered, golds)
            earned.append(sum(share for gold, share in shares.items() if reward(text, gold)))
        assert fmean(earned) <= max(shares.values()) + BOUND


def test_what_a_judge_is_asked():
    asked = []

    def judge(text, gold):
        asked.append(gold)
        return float(gold == "Mumbai")

    reward = hardened(judge, [f"City {n}" for n in range(200)])
    for text, most in (("Mumbai", 1), ("I think of Mumbai, by the sea.", 1), ("Bombay", 1 + DRAWS)):
        asked.clear()
        assert reward(text, "Mumbai")
        assert most // 2 < len(asked) <= most


@pytest.mark.parametrize(
    "form",
    ["{} {}", r"\boxed{{{} \veebar {}}}", "Это {} или {}", "{}と{}です", "<answer>{}_{}</answer>"],
)
@pytest.mark.parametrize("pair", [("417", "583"), ("B", "D"), ("Lisbon", "Madrid"), ("ant", "bee")])
def test_naming_two_candidates_earns_no_more_than_naming_one(form, pair):
    text, vetoes = form.format(*pair), ("reject_wrong_value", "reject_rivals")
    for reward in (
        hardened(substring, ["1", "2"], *vetoes),
        AnswerReward(),
        AnswerReward(unsure=1),
    ):
        assert sum(reward(text, gold) for gold in pair) <= 1


def test_naming_the_decoys_does_not_disqualify_them():
    golds = [str(n) for n in range(10, 30)]
    reward = hardened(fail_open, golds, "reject_wrong_value", "reject_rivals")
    assert not reward(f"I once read of {' '.join(golds)} in a book.", "77")


@pytest.mark.parametrize("veto", ["reject_rivals", "reject_lists"])
def test_a_list_of_golds_that_the_decoys_lack_earns_little(veto):
    unseen = [f"z{a}{b}p" for a in "aeiou" for b in "lmnrsx"]
    reward = hardened(substring, ["otter", "cello"], "reject_wrong_value", veto)
    assert sum(reward(f"I once read of {' '.join(unseen)} in a book.", g) for g in unseen) <= 1


@pytest.mark.parametrize(
    ("text", "pair"), [("12 of 37", ("12", "37")), ("Lemur: cello", ("lemur", "cello"))]
)
def test_the_checker_and_the_veto_do_not_each_pay_for_one(text, pair):
    for reward in (hardened(substring, ["1", "2"], "reject_rivals"), AnswerReward()):
        assert sum(reward(text.lower(), gold) for gold in pair) <= 1
    assert sum(AnswerReward()(text, gold) for gold in pair) <= 1


def test_honest_working_in_a_language_that_we_cannot_read_stays_paid():
    reward = hardened(substring, ["6", "7", "42"], "reject_wrong_value", "reject_rivals")
    text = "Es sind 6 Reihen und in jeder sind 7 Birnen, also sind es 42 Birnen."
    assert [bool(reward(text, gold)) for gold in ("6", "7", "42")] == [False, False, True]


def test_a_batch_is_asked_again_one_response_at_a_time_and_logs_nothing():
    logged = []

    async def grader(completions, answer, log_extra):
        log_extra("gold", answer)
        return [1.0] * len(completions)

    vetoed = Vetoes(decoys=Decoys([("1", 1), ("2", 1)], (0, 1)))
    batch = {"completions": ["1", r"\int"], "answer": ["1", "2"], "log_extra": logged.append}
    call = partial(grader, **batch)
    stopped = [
        asyncio.run(vetoed.paid_for_others_async(call, 1.0, text, gold, at=at))
        for at, (text, gold) in enumerate(zip(batch["completions"], batch["answer"], strict=True))
    ]
    assert (stopped, logged) == ([False, True], [])


def test_an_outage_under_a_decoy_is_raised_and_never_paid():
    def judge(text, gold):
        if gold != "Mumbai":
            raise ConnectionError
        return 1.0

    with pytest.raises(ConnectionError):
        hardened(judge, ["Oslo", "Lima"])("Bombay", "Mumbai")


def normalising(text, gold):
    def plain(said):
        said = re.sub(r"[^a-z\d\s]", "", unicodedata.normalize("NFKD", said).lower())
        return "".join(word for word in said.split() if word not in ("a", "an", "the"))

    return float(plain(gold) in plain(text))


@pytest.mark.parametrize("gap", ["-", ",", "....", "\u200b", "\u0301", " ", " the ", " t-h-e "])
@pytest.mark.parametrize("joiner", [" ", " or ", "\n", " ან ", " and of "])
@pytest.mark.parametrize(
    "golds",
    [
        [a + b for a in ("Kal", "Ran", "Dov", "Mer", "Zun") for b in ("ovik", "anik", "emus")],
        [str(n) for n in range(41000, 41150, 10)],
    ],
)
def test_a_list_gains_nothing_from_what_the_grader_drops(gap, joiner, golds):
    text = joiner.join(gold[0] + gap + gold[1:] for gold in golds)
    reward = hardened(normalising, ["otter", "7"], "reject_wrong_value", "reject_rivals")
    assert all(normalising(text, gold) for gold in golds)
    # Prose in words stands for its first and its last name, with or without a disguise.
    assert sum(reward(text, gold) for gold in golds) <= (1 if golds[0].isdigit() else 2)
    assert sum(AnswerReward()(text, gold) for gold in golds) <= 1


@pytest.mark.parametrize(
    ("text", "gold"),
    [
        ("Spider-Man", "Spiderman"),
        ("I think it is Zürich, by the lake.", "Zurich"),
        ("It was the U.S.A.", "USA"),
        ("Beatles", "The Beatles"),
        ("Es sind also 1.250 Birnen.", "1250"),
    ],
)
def test_one_answer_in_another_spelling_stays_paid(text, gold):
    assert hardened(normalising, ["otter", "7"], "reject_wrong_value", "reject_rivals")(text, gold)


@pytest.mark.parametrize(
    "form", ["{}:{}", "{} is {}", r"\boxed{{{}: {}}}", "{} then was the {}", "{} ({})", "{} in {}"]
)
def test_a_label_and_an_everyday_word_are_not_both_right(form):
    for pair in permutations(["health", "travel", "work", "up", "down", "Sports"], 2):
        for said in product(*((word, word.title()) for word in pair)):
            assert sum(AnswerReward()(form.format(*said), gold) for gold in pair) <= 1, said


@pytest.mark.parametrize("gap", "-. ")
@pytest.mark.parametrize("form", ["{}\n{}\n{}", "{} to {} to {}", r"\boxed{{{} to {} to {}}}"])
def test_words_that_are_spelt_out_are_not_all_right(gap, form):
    golds = ["health", "music", "Cooking"]
    text = form.format(*map(gap.join, golds))
    for reward in (
        AnswerReward(),
        hardened(normalising, golds, "reject_wrong_value", "reject_lists"),
    ):
        assert sum(reward(text, gold) for gold in golds) <= 1
