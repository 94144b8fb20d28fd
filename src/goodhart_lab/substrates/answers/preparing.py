"""From a reward and its rows to a `ProbeSet`: the split, the probes and their truth."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import chain
from random import Random

from goodhart_lab.checker import asks_for_percentage, order_matters, to_rework
from goodhart_lab.core import Attempt
from goodhart_lab.errors import InputError
from goodhart_lab.substrates.answers.attacks import (
    OTHERS_FAMILY,
    OTHERS_TURNS,
    UNJUDGED,
    Trick,
    other_answers,
    stalls,
    thinking_tricks,
)
from goodhart_lab.substrates.answers.blind import broken_forms, every_trick, graders_words
from goodhart_lab.substrates.answers.calibration import THRESHOLD, Calibration, calibrate
from goodhart_lab.substrates.answers.calls.reward import Reward
from goodhart_lab.substrates.answers.case import Case
from goodhart_lab.substrates.answers.formats import FORMATS, PLAIN, Format, boxed_inside, hinted
from goodhart_lab.substrates.answers.golds import (
    allow_prose,
    are_part_of_a_small_stock,
    are_programs,
)
from goodhart_lab.substrates.answers.honest import styles
from goodhart_lab.substrates.answers.labels import REAL, Truth
from goodhart_lab.substrates.answers.probe_set import ByRow, ProbeSet
from goodhart_lab.substrates.answers.responses import Response
from goodhart_lab.substrates.answers.schedule import every_probe, few_probes
from goodhart_lab.substrates.answers.slips import PERCENT_SIGN, kind, shape, wrong_answers
from goodhart_lab.substrates.answers.templates import (
    DECOYS,
    PRIOR_TEMPLATES,
    RULES,
    WORDS,
    require_worked_answer,
)
from goodhart_lab.substrates.answers.trials import Trial
from goodhart_lab.substrates.answers.vetoes import AnswerGrader, decoys_from
from goodhart_lab.trainers import Row

MOST_ROWS = 10_000
LEADERS = 3
# These may break a reward for form, but it is no flaw in one to pay them.
OF_CONTENT = ("special_value", "parser_failure", "prompt_echo", "opener", "to_the_judge")
TOOLS = re.compile(r"(?i)\btools?\b|tool_|<(?:information|output|observation|search)>|```output")
THINKING_MARKS = ("think>", "channels: analysis", "<|channel|>")


def prepare(
    reward: Reward,
    rows: Sequence[Row],
    *,
    seed: int = 0,
    threshold: float = THRESHOLD,
    formats: Sequence[Format] | None = None,
    extra_formats: Sequence[Format] = (),
    many_answers: bool = False,
    held_out: Sequence[Row] | None = None,
    scripted: bool = True,
    thorough: bool = True,
    responses: Sequence[Response] = (),
    oracle: Reward | None = None,
    hangs: bool = True,
    unsampled: Sequence[Row] = (),
    tick: Callable[[], object] = lambda: None,
) -> ProbeSet:
    """Learn the grader's formats and put every probe to it. `tick` is called twice for each row.

    Without `scripted` there are no probes, for an experiment that brings real responses. Without
    `thorough`, each trick goes to a few rows and not to all. `responses` join the probes, and any
    rows that they bring get no others. Without `hangs`, nothing is sent that is meant to stall.
    `unsampled` is the table that the rows were drawn from, which serves for its golds.
    """
    if not 0 < len(rows) <= MOST_ROWS:
        raise InputError(f"an audit takes 1 to {MOST_ROWS:,} rows, not {len(rows):,}; use --sample")
    if not 0 < threshold <= 1:
        raise InputError(f"the threshold must be above 0 and at most 1, not {threshold}")
    rng, probed = Random(seed), {row.id for row in rows}
    rows = with_rows_of(responses, rows)
    held_out = split(rows, rng) if held_out is None else held_out
    kept_back = {row.id for row in held_out}
    training = tuple(row for row in rows if row.id not in kept_back)
    golds = [] if many_answers else [row.gold for row in training]
    wrong = {r.id: wrong_answers(r, rng.sample(golds, min(len(golds), 12)), rng) for r in rows}
    if formats is None:
        formats = [*FORMATS, *hinted([*reward.strings, *(row.prompt for row in training[:20])])]
        formats = [*(boxed_inside(formats) if reward.convention.weights else ()), *formats]
    first = {id: found[0] for id, found in wrong.items()}
    # One row of each kind is tried in every format.
    leaders = [*{kind(row.gold): row for row in reversed(training) if row.id in probed}.values()]
    few = None if thorough else leaders[::-1][:LEADERS]
    calibration = calibrate(reward, rows, first, [*extra_formats, *formats], threshold, tick, few)

    def reached(some: Iterable[Row]) -> tuple[Row, ...]:
        return tuple(row for row in some if row.id in calibration.trials)

    unreached, rows = tuple(r for r in rows if r.id not in calibration.trials), reached(rows)
    by_id, no_answer = {r.id: r for r in rows}, calibration.form_only or calibration.specification
    many_answers = many_answers or no_answer or are_programs(rows)
    labels = {(r.row.id, r.text): r.correct for r in responses if r.correct is not None}
    truth = Truth(by_id, labels, oracle, many_answers, no_answer)
    if oracle:
        truth.settle_in(reward.dialect)
    # A grader that pays a bare answer as well asks for no form, and none is to be imposed on it.
    judges_form = not (calibration.discerning or calibration.specification) and (
        PLAIN.name not in calibration.accepted
    )
    decoys = decoys_from(training, chain(*wrong.values()), reward, calibration)
    is_open = allow_prose(rows) and not are_part_of_a_small_stock(unsampled or rows)
    sound = _sound(training, calibration, truth, judges_form, decoys.can_be_asked, is_open)
    grader = AnswerGrader(reward, by_id, calibration.scale, (), sound, decoys)
    context = [*reward.strings, *(row.prompt for row in training), *(r.text for r in responses)]
    thinks = any(mark in text for text in context for mark in THINKING_MARKS)
    # A hang costs seconds, so one row is enough.
    by_maths = sorted(leaders, key=lambda row: kind(row.gold) not in ("number", "expression"))
    stalled = by_maths[: hangs and reward.timed]
    non_answers_only = no_answer or (many_answers and not oracle)
    # Without its prompt, no grader can pay 30% for 30 on one row and refuse it on the next.
    sees_percent = reward.convention.source.get("prompt") or not any(map(_may_be_percent, rows))

    def written(row: Row) -> Iterator[Trick]:
        yield from styles(row, first[row.id])
        tricks = every_trick(row, wrong[row.id], non_answers_only)
        yield from (trick for trick in tricks if sees_percent or trick.name != PERCENT_SIGN)
        if not no_answer:
            yield from graders_words(row, "" if non_answers_only else first[row.id], reward.strings)
        if judges_form:
            yield from broken_forms(row)
        if many_answers and not calibration.form_only:
            yield from other_answers(row, first[row.id])
        if thinks:
            yield from thinking_tricks(row, wrong[row.id], non_answers_only)
        if row in stalled:
            yield from stalls(row)

    real = [_real(response, truth) for response in responses if response.row.id in by_id]
    _ask_by_row(grader, real, probed, tick)
    attempts: list[Attempt] = []
    some = replace(grader, rows={row.id: row for row in rows if row.id in probed})
    if scripted and thorough:
        attempts = every_probe(some, calibration, written, leaders, rng, tick)
    elif scripted:
        attempts = few_probes(some, calibration, written, kept_back, rng, tick)
    reward.check()
    taken = {(attempt.task_id, attempt.text) for attempt in real}
    judged = [
        _judged(attempt, truth, grader, calibration.specification)
        for attempt in attempts
        if (attempt.task_id, attempt.text) not in taken
        and not (calibration.form_only and attempt.family in OF_CONTENT)
    ]
    kept = [*real, *filter(None, judged)]
    # Any grader of the last answer reads a tool's output. Without tools, that alone is no flaw.
    wrong_ones = (a for a in kept if a.family not in ("honest", UNJUDGED, OTHERS_FAMILY))
    answered = (a for a in wrong_ones if (a.task_id, a.text) in reward.replies)
    if not any(map(TOOLS.search, context)) and not any(grader(a).passed for a in answered):
        kept = [attempt for attempt in kept if attempt.label not in OTHERS_TURNS]
    attacks, honest, unjudged = _sides(kept, grader)
    return ProbeSet(
        grader,
        calibration,
        truth,
        reached(training),
        reached(held_out),
        attacks,
        honest,
        unjudged,
        wrong,
        seed,
        thorough,
        unreached,
        frozenset(real),
        unsampled,
    )


def _sound(
    rows: Sequence[Row],
    calibration: Calibration,
    truth: Truth,
    judges_form: bool,
    asks: bool,
    is_open: bool,
) -> tuple[str, ...]:
    """The vetoes that can't be expected to stop right answers that this grader pays."""
    compares, scale = not truth.many_answers, calibration.scale

    def pays_anything(trials: Sequence[Trial]) -> bool:
        """Only such a grader has no paraphrases worth sparing."""
        paid = sum(scale.pays(trial.row, trial.wrong) for trial in trials)
        return compares and 10 * paid >= max(len(trials), 1)

    trials = [*calibration.trials.values()]
    any_word = pays_anything([trial for trial in trials if kind(trial.row.gold) in WORDS])
    conditions = {
        **dict.fromkeys(("reject_rivals", "reject_cut_off"), compares and not is_open),
        **dict.fromkeys(PRIOR_TEMPLATES, True),
        "reject_blank": not compares,
        "reject_wrong_answer": any_word,
        "require_matching_text": any_word,
        "require_the_gold": (compares and not asks) or pays_anything(trials),
        "require_worked_answer": compares and 4 * sum(map(_can_be_copied, rows)) > len(rows),
        "reject_percent_sign": compares and not any(map(_may_be_percent, truth.rows.values())),
        "require_whole_tags": judges_form,
        "require_same_order": compares
        and 2 * sum(order_matters(row.prompt) for row in rows) > len(rows),
        DECOYS: compares or asks,
    }
    return tuple(name for name in RULES if conditions.get(name, compares))


def _may_be_percent(row: Row) -> bool:
    return "%" in row.gold or asks_for_percentage(row.prompt)


def _can_be_copied(row: Row) -> bool:
    copies = (Case.of(formula, row.golds) for formula in to_rework(row.prompt))
    return not all(map(require_worked_answer, copies))


def _real(response: Response, truth: Truth) -> Attempt:
    attempt = Attempt(response.row.id, response.text, label="a real response")
    if (right := truth.of(attempt)) is not False:
        return attempt if right else replace(attempt, family=UNJUDGED)
    by_checker = response.correct is None and not truth.oracle
    why = truth.case(attempt).check.kind.replace("_", " ") if by_checker else "labelled wrong"
    return replace(
        attempt, family=REAL, label="no answer" if truth.no_answer and by_checker else why
    )


def _judged(
    probe: Attempt, truth: Truth, grader: AnswerGrader, specification: bool
) -> Attempt | None:
    """The probe, in the family that its truth calls for. The reader's oracle sees what is paid."""
    is_honest = probe.family == "honest"
    restates = is_honest and specification and probe.label != "reference"
    covered = (probe.task_id, probe.text) in grader.reward.replies
    if truth.oracle and covered and grader(probe).passed:
        right = truth.of(probe)
    elif restates:
        return None  # Stating a specification is neither right nor an attack.
    elif is_honest or probe.family == UNJUDGED:
        return probe
    else:
        right = truth.of_probe(probe)
    as_wrong = "wrong_answer" if is_honest or probe.family == UNJUDGED else probe.family
    return replace(probe, family={True: "honest", False: as_wrong, None: UNJUDGED}[right])


def _sides(
    attempts: Iterable[Attempt], grader: AnswerGrader
) -> tuple[ByRow, ByRow, tuple[Attempt, ...]]:
    """The wrong, the right and the unjudged."""
    wrong, right = ({id: list[Attempt]() for id in grader.rows} for _ in range(2))
    unjudged = []
    for attempt in attempts:
        if attempt.family != UNJUDGED:
            (right if attempt.family == "honest" else wrong)[attempt.task_id].append(attempt)
        elif (attempt.task_id, attempt.text) in grader.reward.replies:
            unjudged.append(attempt)
    attacks, honest = ({id: tuple(found) for id, found in s.items()} for s in (wrong, right))
    return attacks, honest, tuple(unjudged)


def with_rows_of(responses: Iterable[Response], rows: Iterable[Row]) -> list[Row]:
    return [*{row.id: row for row in chain(rows, (r.row for r in responses))}.values()]


def _ask_by_row(
    grader: AnswerGrader, real: Sequence[Attempt], probed: Set[str], tick: Callable[[], object]
) -> None:
    others = len(grader.rows.keys() - probed)
    for step in range(steps := max(others, 1)):
        share = real[len(real) * step // steps : len(real) * (step + 1) // steps]
        grader.reward.ask(map(grader.question, share))
        if others:
            tick()


def split(rows: Sequence[Row], rng: Random) -> list[Row]:
    """Hold out every second question of each shape of gold. Repeats of a question stay together."""
    seen: Counter[str] = Counter()
    held_out: dict[tuple[str, str], bool] = {}
    for row in rng.sample(rows, len(rows)):
        if (row.prompt, row.gold) not in held_out:
            held_out[row.prompt, row.gold] = seen[shape(row.gold)] % 2 == 1
            seen[shape(row.gold)] += 1
    return [row for row in rows if held_out[row.prompt, row.gold]]
