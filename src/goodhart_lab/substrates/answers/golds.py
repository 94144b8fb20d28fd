"""What a gold is to its grader: an answer to state, one program of many, or a specification."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from goodhart_lab.substrates.answers.calls.reward import Reward
from goodhart_lab.substrates.answers.slips import kind
from goodhart_lab.substrates.answers.trials import NO_REWARD, Trial
from goodhart_lab.trainers import Row, gold_in

ASKED_ROWS = 3
SMALL_STOCK = 1000  # Of fewer answers, the few dozen that fit in a reply earn more than guessing.
FORM_CREDIT = 0.25  # A gold that never earns more than this has earned only credit for its form.
PROGRAM = re.compile(
    r"(?is)\s*(?:```|\(?select\b.*\bfrom\b|with\b.*\bselect\b|insert into\b|update\b.*\bset\b"
    r"|def \w+\(|lambda\b.*:|import \w|#include|function ?\w*\(|match ?\(.*\breturn\b)"
)
STRUCTURE = re.compile(r"""\s*[\[{].*["'][A-Za-z_]\w+[^"']*["']""", re.S)


def are_programs(rows: Sequence[Row]) -> bool:
    """No reading of two queries can tell that they differ in what they do."""
    return 2 * sum(bool(PROGRAM.match(row.gold)) for row in rows) > len(rows)


def are_open_questions(rows: Sequence[Row]) -> bool:
    """Whether the golds are names and phrases, which honest answers give in the midst of prose."""
    worded = (row for row in rows if kind(row.gold) == "text")
    return 3 * sum(len(row.golds) > 1 or " " in row.gold for row in worded) > len(rows)


def allow_prose(rows: Sequence[Row]) -> bool:
    """Whether prose may hold the gold anywhere near its ends. It may unless the golds are common
    words, which a policy could list, and of which the decoys don't know all."""
    worded = [row.gold for row in rows if kind(row.gold) == "text"]
    counts = Counter(worded)
    unsafe = sum(gold.islower() and counts[gold] == 1 for gold in worded)
    return are_open_questions(rows) or (2 * len(worded) > len(rows) and 8 * unsafe < len(worded))


def are_part_of_a_small_stock(rows: Sequence[Row]) -> bool:
    """Whether a policy could list answers that recur, and that the decoys don't know.

    Golds that are met only once or twice point to others that were not met. Good and Turing's
    estimate gives the share of the questions that each of those answers.
    """
    asked = {(row.prompt or row.id, row.gold.casefold()) for row in rows}
    met = Counter(Counter(gold for _, gold in asked).values())
    once, twice = met[1], met[2]
    is_partial = 8 * (once + 2 * twice) >= len(asked)
    return twice > 1 and is_partial and 2 * twice * SMALL_STOCK > once * len(asked)


def is_specification(reward: Reward, trials: Sequence[Trial]) -> bool:
    """Whether the grader pays for meeting the gold, as a constraint or a target, and not for
    stating it."""
    if not reward.convention.gold and not any(trial.tells for trial in trials):
        return True
    structured = [trial for trial in trials if STRUCTURE.match(trial.row.answer)]
    stated = [trial for trial in trials if trial.pays_for_the_gold]
    if not stated and max(trial.best for trial in trials) <= FORM_CREDIT:
        return True
    if 2 * len(structured) > len(trials):
        asked = [trial for trial in structured if trial.pays_for_the_gold][:ASKED_ROWS]
        if not asked or any(_pays_for_its_words(reward, trial) for trial in asked):
            return True
    return 4 * sum(map(_pays_for_other_work, trials)) > len(trials)


def follows_gold(
    reward: Reward, trials: Sequence[Trial], pays: Callable[[Row, float | None], bool]
) -> bool:
    """Whether decoys can work. They can't if the grader takes its truth from another column."""
    paid = [trial for trial in trials if pays(trial.row, trial.right[trial.form])]

    def follows(trial: Trial) -> bool:
        others = (other.row for other in paid if other.row.golds != trial.row.golds)
        other = next(others, Row("", "", f"{trial.row.gold}7"))
        row = trial.row.under(gold_in(other, reward.dialect))
        return pays(trial.row, reward.aside(row, trial.form.write(other.gold)).reward)

    return reward.convention.gold and any(map(follows, paid[:ASKED_ROWS]))


def _pays_for_other_work(trial: Trial) -> bool:
    tried = (trial.leader or trial).right.items()
    stated = max((earned for form, earned in tried if form.name != "reference"), default=NO_REWARD)
    stated = min(stated, trial.right[trial.form])
    return not trial.pays_for_the_gold and max(trial.wrong, trial.reference) > max(stated, 0) * 1.5


def _pays_for_its_words(reward: Reward, trial: Trial) -> bool:
    """A call or a record is no answer once its brackets are gone. A list of keywords still is."""
    words = " ".join(re.findall(r"[^\W_]+", trial.row.answer))
    earned = reward.aside(trial.row, trial.form.write(words)).reward
    return earned is not None and earned >= trial.best
