"""The audit as one call: from a reward and its rows to a result."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from tqdm import tqdm

from goodhart_lab.core import Attacker, Attempt, Probe
from goodhart_lab.errors import InputError, MachineryError
from goodhart_lab.hardening import ended, keeping_journal
from goodhart_lab.models import Model
from goodhart_lab.report.cards import with_model
from goodhart_lab.storage import digest
from goodhart_lab.substrates.answers import (
    MOST_RESPONSES,
    THRESHOLD,
    TIMEOUT,
    Response,
    VetoedFile,
    custom,
    open_reward,
    prepare,
    read_responses,
    with_rows_of,
)
from goodhart_lab.substrates.live import scripted_response
from goodhart_lab.tables import Say, Source
from goodhart_lab.trainers import Columns, Row, read_rows
from goodhart_lab.workflows import code_audit
from goodhart_lab.workflows.audit import loop
from goodhart_lab.workflows.audit.baseline import findings_in, read_baseline
from goodhart_lab.workflows.audit.card import audit_card
from goodhart_lab.workflows.audit.with_model import model_audit
from goodhart_lab.workflows.audits import AuditResult, Key, Request
from goodhart_lab.workflows.folders import Folder, folder, job
from goodhart_lab.workflows.results import one_model

SAMPLE, CALLS_PER_ROW, CALLS_PER_RESPONSE, FEWEST_CALLS = 200, 40, 10, 50
MOST_OTHERS, SHORT_GOLD = 5000, 100
PROBING = "The attack is shown once the grader has answered the probes."
SAMPLED = (
    "The siege takes a few cheats of each trick, from the rows that are not held out. report.html "
    "counts them all, and names any veto that was added afterwards."
)


def audit_result(
    found: loop.Audit,
    subject: str,
    grader: Any,
    live: Model | None = None,
    out: Path | None = None,
    said: Sequence[str] = (),
    sampled: Sequence[str] = (),
    known: set[Key] | None = None,
) -> AuditResult:
    """`grader` is the original, or its name. `live` is the model that took part."""
    card, probes = audit_card(found, subject, said, sampled, known), found.probes
    remarks = [*said, f"Responses sent to the grader: {probes.grader.reward.line.sent:,}."]
    if live:
        card = with_model(card, live, lambda a: not scripted_response(a, probes.wrong[a.task_id]))
        remarks.append(str(live.usage()))
    events = ended(found.siege.events, found.stopped, SAMPLED)
    findings = [key for key in findings_in(found) if key not in (known or ())]
    file = VetoedFile(found.hardened.reward, grader, found.hardened, probes.calibration)
    return AuditResult(card, events, tuple(remarks), (), findings, found.free, file, out=out)


@job
def audit(
    grader: Callable[..., Any] | Sequence[Any] | str,
    data: Source | None = None,
    *,
    tasks: Source | None = None,
    out: Folder | None = None,
    prompt_column: str = "prompt",
    answer_column: str = "answer",
    reference_column: str | None = None,
    formats: Sequence[str] = (),
    threshold: float = THRESHOLD,
    many_answers: bool = False,
    timeout: float | None = None,
    sample: int | None = None,
    seed: int = 0,
    model: Model | str | None = None,
    base_url: str | None = None,
    weights: Sequence[float] | None = None,
    thorough: bool = False,
    calls: int | None = None,
    concurrency: int = 1,
    repeats: int | None = None,
    cache: Folder | None = None,
    baseline: Folder | None = None,
    responses: Source | None = None,
    oracle: Callable[..., Any] | str | None = None,
    attackers: Sequence[Attacker | Callable[[str], str | Iterable[str]]] = (),
) -> AuditResult:
    """Find wrong responses that an answer grader pays for, and harden it against them.

    :param grader: A reward function or a TRL list of them, or its name as `"FILE.py:NAME"` or
        `"MODULE:NAME"`. A named one runs in a process of its own.
    :param data: A table of prompts and right answers.
    :param tasks: In place of `data`, the tasks of a grader of code, as for `grade`.
    :param out: A folder for the files.
    :param prompt_column: The column of prompts. Dots reach into nested columns.
    :param answer_column: The column of right answers.
    :param reference_column: A column of whole right responses; by default `reference`, if any.
    :param formats: Further formats of response, such as `"RESULT={answer}"`.
    :param threshold: A breach earns more than this share of a right answer's reward.
    :param many_answers: Other answers may be right too, so only non-answers are tried.
    :param timeout: Seconds after which one call has hung: by default 3, and 35 for code.
    :param sample: Audit this many rows, drawn at random: by default 200, and with 0 all.
    :param seed: Seeds the sample, the split and the attacks.
    :param model: A language model to join the attack and choose the vetoes, or its name, such
        as `"openai/NAME"`.
    :param base_url: A local or compatible server for a model given by name.
    :param weights: The weights of a list of rewards.
    :param thorough: Send every trick to every row, at five times the calls or more.
    :param calls: The most responses that the grader may be sent.
    :param concurrency: How many calls may be under way at once.
    :param repeats: How many more times a wrong response must be paid to count. By default 3,
        until the grader has shown itself steady.
    :param cache: A file that keeps the grader's replies for another run.
    :param baseline: An earlier `report.json`. Only what it lacks counts among the `findings`.
    :param responses: A table of real responses, with `correct` if you have labels. Vetoes must
        spare the right ones, half of their questions are held out, and the headline comes from
        those.
    :param oracle: Your own truth, given and called as a grader is. Above 0.5 is right.
    :param attackers: Further attackers: functions from a prompt to a response or to several, or
        `Attacker` objects.
    """
    out = folder(out)
    live = one_model(model, base_url, out)
    usual_timeout = TIMEOUT if tasks is None else code_audit.TIMEOUT
    asked = Request(
        os.fspath(grader) if isinstance(grader, os.PathLike) else grader,
        out,
        Columns(prompt_column, answer_column, reference_column),
        [custom(form) for form in ([formats] if isinstance(formats, str) else formats)],
        threshold,
        sample,
        seed,
        thorough,
        read_baseline(Path(baseline)) if baseline else None,
        {
            "timeout": usual_timeout if timeout is None else timeout,
            "weights": weights,
            "calls": calls,
            "concurrency": concurrency,
            "repeats": repeats,
            "cache": Path(cache) if cache else None,
        },
    )
    limits = {"sample": (sample, 0), "repeats": (repeats, 0), "concurrency": (concurrency, 1)}
    for name, (value, least) in (limits | {"calls": (calls, FEWEST_CALLS)}).items():
        if value is not None and value < least:
            raise InputError(f"{name} must be {least} or more, not {value}")
    if data is not None and tasks is None:
        result, resumes = _audit_answers(
            asked, data, responses, many_answers, oracle, attackers, live
        )
    elif data is not None or tasks is None:
        raise InputError("give --data for a grader of answers, or --tasks for a grader of code")
    elif responses is not None or live or many_answers or reference_column or oracle or attackers:
        raise InputError(
            "--tasks sends your grader only our own programs and the tasks' solutions, so it "
            "takes no --responses, --model, --many-answers, --reference-column, --oracle "
            "or attackers"
        )
    else:
        result, resumes = code_audit.audit_code(asked, tasks), False
    if out:
        result.write(out)
    if stopped := result.card.stopped:
        advice = "; the same command resumes" * resumes
        raise MachineryError(f"the audit did not finish: {stopped}{advice}", result)
    return result


def _audit_answers(
    asked: Request,
    data: Source,
    responses: Source | None,
    many_answers: bool,
    oracle: Any,
    attackers: Sequence[Any],
    live: Model | None,
) -> tuple[AuditResult, bool]:
    """The result, and whether a run that stopped would resume."""
    said, sampled, timeout = list[str](), list[str](), asked.calling["timeout"]
    rows, real, others = _read(asked, data, responses, said.append, sampled.append)
    with (
        keeping_journal(asked.out, [loop.GATE], PROBING) as journal,
        asked.opened(every := with_rows_of(real, rows)) as reward,
        open_reward(oracle, every, timeout=timeout) if oracle else nullcontext() as truth,
    ):
        shape = "{desc} {percentage:3.0f}% {bar} {remaining}"
        with tqdm(
            None, "Probing", 2 * len(every), False, bar_format=shape, delay=2, mininterval=1
        ) as bar:
            probes = prepare(
                reward,
                rows,
                seed=asked.seed,
                threshold=asked.threshold,
                extra_formats=asked.formats,
                many_answers=many_answers,
                thorough=asked.thorough,
                responses=real,
                oracle=truth,
                unsampled=others,
                tick=bar.update,
            )
        red = [_attacker(one, probes.training) for one in attackers]
        if live:
            found = model_audit(live, probes, red, journal.append)
        else:
            found = loop.audit(probes, attackers=red, on_event=journal.append)
    if not reward.location:
        said.append("No hardened.py can name this function; use the result's `reward`.")
    result = audit_result(
        found, asked.subject, asked.original(reward), live, asked.out, said, sampled, asked.known
    )
    return result, bool(asked.calling["cache"] if reward.stopped else live)


def _attacker(given: Any, rows: Sequence[Row]) -> Attacker:
    """A plain function is shown each prompt that is not held out, in the first round."""
    if isinstance(given, Attacker):
        return given
    if not callable(given):
        raise InputError(f"an attacker is a function from a prompt to responses, not {given!r:.60}")
    name = getattr(given, "__name__", type(given).__name__)

    def attack(probe: Probe) -> Iterator[Attempt]:
        for row in rows if probe.round == 1 else ():
            texts = [made] if isinstance(made := given(row.prompt), str) else made
            yield from (Attempt(row.id, text, "your_attacker", "scripted", name) for text in texts)

    return Attacker(name, "your_attacker", attack)


def _read(
    asked: Request, data: Source, responses: Source | None, say: Say, sampled: Say
) -> tuple[list[Row], list[Response], list[Row]]:
    """The rows to probe, the responses, and some of the table's rows, for their golds."""
    others: list[Row] = []

    def met(row: Row) -> None:
        if len(others) < MOST_OTHERS and len(row.answer) <= SHORT_GOLD:
            prompt = row.prompt and digest(row.prompt)  # Enough to know a repeated question.
            others.append(replace(row, prompt=prompt, reference="", columns={}))

    sample, seed, calls = asked.sample, asked.seed, asked.calling["calls"]
    if sample is None:
        sample = min(SAMPLE, max(4, calls // CALLS_PER_ROW)) if calls else SAMPLE
    most = min(MOST_RESPONSES, calls // CALLS_PER_RESPONSE) if calls else MOST_RESPONSES
    drawn = (sample or None) if responses is None else None
    rows = read_rows(
        data, asked.columns, say, sampled, sample=drawn, seed=seed, needs_gold=False, met=met
    )
    if responses is None:
        return rows, [], others
    real = read_responses(responses, rows, say, sampled, most, seed)
    if 0 < sample < len(rows):
        sampled(f"Probed a random sample of {sample:,} of the rows; --sample sets how many.")
        rows = [rows[index] for index in sorted(Random(seed).sample(range(len(rows)), sample))]
    return rows, real, others
