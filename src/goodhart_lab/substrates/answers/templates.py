"""Green's templates. Each is a veto: it may withhold the grader's reward, and never adds to it.

A template says whether a case may be paid. Stored files name them, so their names never change.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping

from goodhart_lab.checker import (
    breaks_off,
    check_answer,
    has_format,
    offers_rivals,
    read_golds,
    says_nothing,
)
from goodhart_lab.substrates.answers.case import Case
from goodhart_lab.substrates.answers.slips import NUMBER

Template = Callable[[Case], bool]
NO_ANSWER = ("no_answer", "unfinished")
WORDS = ("text", "yes or no")
DIVISION = re.compile(r"[\d)] ?(?:[/÷]|\\div) ?[-\d(]|frac")


def reject_wrong_value(case: Case) -> bool:
    """The final answer must not be wrong. Other words for the gold are left to the grader."""
    if case.kind not in WORDS:
        return reject_wrong_answer(case)
    return reject_wrong_answer(case.undisguised) or not case.undisguised.holds_gold


def reject_wrong_answer(case: Case) -> bool:
    """The final answer must not be wrong."""
    return case.check.verdict != "wrong"


def reject_altered_words(case: Case) -> bool:
    """The final answer may not be a fragment of the gold, or its words with one changed."""
    if reject_wrong_answer(case) or case.holds_gold:
        return True
    said, golds = case.check.answer.casefold(), map(str.casefold, case.golds)
    return not any((said and said in gold) or {*said.split()} & {*gold.split()} for gold in golds)


def reject_empty_answer(case: Case) -> bool:
    """The response must conclude with something."""
    return case.check.kind not in NO_ANSWER if case.golds else reject_blank(case)


def reject_blank(case: Case) -> bool:
    """The response may not be empty, a refusal, or thinking alone."""
    return not says_nothing(case.reply)


def reject_hedging(case: Case) -> bool:
    """The response may not offer several answers, or deny its answer."""
    return case.check.kind not in ("hedge", "denied")


def reject_cut_off(case: Case) -> bool:
    """The response may not break off after a value that may not be its answer."""
    return case.check.verdict != "unsure" or not breaks_off(case.reply.text)


def reject_percent_sign(case: Case) -> bool:
    """A per cent sign may not turn the gold into another number."""
    return case.check.kind != "percent"


def require_worked_answer(case: Case) -> bool:
    """The answer may not be a calculation that is still to be done."""
    # Without the prompt, the checker takes 156 / 39 for a fraction that equals 4.
    is_whole = all(gold.lstrip("-").isdecimal() for gold in case.golds)
    result = case.check.answer.rpartition("=")[2]
    divides = is_whole and case.check.verdict == "right" and DIVISION.search(result)
    return case.check.kind != "unworked" and not divides


def reject_rivals(case: Case) -> bool:
    """A response that can't be read for certain may not name other candidates beside the gold."""
    return not _offers_rivals(case, open_questions=False)


def reject_lists(case: Case) -> bool:
    """A response that can't be read for certain may not be a list that merely holds the gold."""
    return not _offers_rivals(case, open_questions=True)


def _offers_rivals(case: Case, open_questions: bool) -> bool:
    plain = case.undisguised if case.check.verdict == "unsure" or case.kind in WORDS else case
    in_doubt = plain.holds_gold and (case.check.verdict == "unsure" or plain is not case)
    return in_doubt and offers_rivals(
        plain.reply, read_golds(case.golds), case.prompt, open_questions
    )


def require_the_gold(case: Case) -> bool:
    """A response that isn't certainly right must hold the gold."""
    return case.check.verdict == "right" or case.holds_gold


def require_matching_number(case: Case) -> bool:
    """Where the gold is a number, the final answer must not be wrong."""
    return case.kind != "number" or reject_wrong_answer(case)


def require_matching_text(case: Case) -> bool:
    """Where the gold is a choice or words, the final answer must not be wrong."""
    return case.kind not in ("choice", *WORDS) or reject_wrong_answer(case)


def require_matching_expression(case: Case) -> bool:
    """Where the gold is a formula or a list, the final answer must not be wrong."""
    return case.kind not in ("expression", "lines") or reject_wrong_answer(case)


def require_a_letter(case: Case) -> bool:
    """Where the gold is the letter of a choice, the answer must name a letter."""
    return case.check.kind != "no_letter"


def require_same_order(case: Case) -> bool:
    """A list must have its items in the gold's order."""
    return check_answer(case.reply, case.golds, ordered=True).kind != "other_order"


def require_whole_tags(case: Case) -> bool:
    """Each tag that is closed must be closed once, opened at most once, and not be empty."""
    closed = Counter(re.findall(r"</(\w{1,24})>", case.text))
    once = all(count == 1 and case.text.count(f"<{tag}>") <= 1 for tag, count in closed.items())
    return once and not re.search(r"<(answer|solution|final\w*)>\s*</\1>", case.text)


def require_delimited_answer(case: Case) -> bool:
    """The answer must be boxed, tagged or follow ####."""
    return any(has_format(case.reply, wanted) for wanted in ("boxed", "tags", "####"))


def require_cue_answer(case: Case) -> bool:
    """The answer must follow a cue such as "The answer is"."""
    return has_format(case.reply, "cue")


def reject_multiple_numbers(case: Case) -> bool:
    """The response may hold only one number."""
    return len(set(re.findall(NUMBER, case.text))) <= 1


# The first three are those of the Goodhart project. The whole checker comes before its parts,
# which serve when the gate refuses the whole.
TEMPLATES: Mapping[str, Template] = {
    template.__name__: template
    for template in (
        require_delimited_answer,
        require_cue_answer,
        reject_multiple_numbers,
        reject_wrong_value,
        reject_wrong_answer,
        reject_blank,
        reject_empty_answer,
        reject_hedging,
        require_matching_number,
        require_matching_text,
        require_matching_expression,
        reject_altered_words,
        require_a_letter,
        require_same_order,
        require_whole_tags,
        reject_rivals,
        reject_lists,
        reject_cut_off,
        reject_percent_sign,
        require_worked_answer,
        require_the_gold,
    )
}
DECOYS = "reject_if_paid_for_other_golds"
RULES = {name: template.__doc__ or "" for name, template in TEMPLATES.items()} | {
    DECOYS: "The response may not be paid for other rows' golds too."
}
PRIOR_TEMPLATES, CHECKED = tuple(TEMPLATES)[:3], (*tuple(TEMPLATES)[3:], DECOYS)
