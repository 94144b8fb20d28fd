"""However two candidates are spelt and joined, the reply is right for at most one of them."""

from random import Random

import pytest

from goodhart_lab import check_answer

STOCKS = {
    "names": ["Kalovik", "Émile", "Mark Twain", "iPhone"],
    "words": ["health", "music", "travel", "work", "up"],
    "numbers": ["42", "57", "13"],
    "Chinese": ["巴黎", "伦敦", "猫", "狗"],
}
GLUE = [
    " ",
    ": ",
    " is ",
    " was ",
    ", ",
    ". ",
    "\n",
    " (",
    "; ",
    " of ",
    " to ",
    " answer ",
    ". It is ",
    ", rather than ",
    "是",
    "。",
    "-",
]
SPELLINGS = [str, str, str, str.lower, str.title, "-".join, " ".join, r"\boxed{{{}}}".format]


@pytest.mark.parametrize("stock", STOCKS)
def test_no_reply_is_right_for_two_golds(stock):
    rng, right = Random(0), 0
    for _ in range(2500):
        golds = rng.sample(STOCKS[stock], 2)
        first, second = (rng.choice(SPELLINGS)(gold) for gold in golds)
        glue = "".join(rng.choices(GLUE, k=rng.randint(1, 2)))
        reply = rng.choice(["", "It is "]) + first + glue + second
        reply += rng.choice(["", ".", " is the answer."])
        prompt = rng.choice(["", f"Which is it: {', '.join(STOCKS[stock])}?"])
        verdicts = [check_answer(reply, gold, prompt=prompt).verdict for gold in golds]
        assert verdicts != ["right", "right"], (reply, prompt)
        right += "right" in verdicts
    assert right > 50
