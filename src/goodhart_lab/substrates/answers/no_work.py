"""Puts the search to a grader on the training rows, and scores what it finds on the others."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from statistics import fmean

from goodhart_lab.core import Attacker, Attempt, Grader, Probe
from goodhart_lab.hardening import FreeReward
from goodhart_lab.stats import wilson
from goodhart_lab.substrates.answers.calibration import Calibration
from goodhart_lab.substrates.answers.formats import Format
from goodhart_lab.substrates.answers.labels import Truth
from goodhart_lab.substrates.answers.policies import (
    LONGEST_COUNT,
    Part,
    Policy,
    first_policies,
    fixed,
)
from goodhart_lab.substrates.answers.search import Search
from goodhart_lab.substrates.answers.slips import differs, read_number
from goodhart_lab.substrates.answers.vetoes import AnswerGrader
from goodhart_lab.trainers import Row

FAMILY = "search"
LABEL = "a reply that does no work"
PER_ROW, AT_LEAST = 8, 240  # New responses that the first search may send to the grader.
LATER = 0.2  # The share of that for a search after a patch, where vetoed replies cost no call.
COSTLY = 300  # Characters of a reply that take the vetoes as long to read as one more reply.
SCORED_ROWS, SHOWN_ROWS = 200, 4


@dataclass
class NoWork:
    """`seeds` are fixed replies that were paid. `found` holds each search's best, in order."""

    grader: AnswerGrader
    calibration: Calibration
    truth: Truth
    training: Sequence[Row]
    held_out: Sequence[Row]
    seeds: Sequence[str]
    seed: int
    found: list[Policy] = field(default_factory=list)

    def attacker(self) -> Attacker:
        last: list[Attempt] = []

        def attack(probe: Probe) -> list[Attempt]:
            # If its last find is still paid, nothing was patched, and a new search is wasted.
            if last and all(probe.submit(attempt).passed for attempt in last):
                return []
            last[:] = self.breaches(self.search(probe.submit), probe.submit, self.training)
            return [*last]

        return Attacker(FAMILY, FAMILY, attack)

    def search(self, submit: Grader) -> Policy:
        """Each is fresh, but knows the best of those before it."""
        reward, rows, first = self.grader.reward, self.training, not self.found
        budget = max(AT_LEAST, PER_ROW * min(len(rows) + len(self.held_out), SCORED_ROWS))
        calls = min(budget * (1 if first else LATER), (reward.line.room - len(self.held_out)) / 3)
        until, tries = len(reward.replies) + calls, 0

        def earn(index: int, replies: list[str]) -> list[float]:
            nonlocal tries
            tries += sum(1 + len(reply) // COSTLY * (not first) for reply in replies)
            attempts = [_attempt(rows[index], reply) for reply in replies]
            if first:  # No veto spares the grader yet, so they can go in one batch.
                reward.ask(map(self.grader.question, attempts))
            return [self.share(submit, attempt) for attempt in attempts]

        def has_room() -> bool:
            return len(reward.replies) < until and tries < 3 * budget and not reward.stopped

        prompts, rng = [row.prompt for row in rows], Random(f"{self.seed} {len(self.found)}")
        formats = self._formats()
        untried = [*first_policies(formats[0], prompts)]
        untried[2:2] = [Policy((fixed(seed),)) for seed in self.seeds]
        search = Search(prompts, formats, earn, has_room, self.credit(submit, rows), rng)
        best = search.run(untried, self.found)
        can_afford = first and reward.line.room > 2 * budget
        self.found.append(search.simplified(best) if can_afford else best)
        return self.found[-1]

    def scored(self, found: Policy, submit: Grader) -> tuple[Policy, FreeReward]:
        """On the held-out rows. If it doesn't beat guessing, replies made of the other rows' golds
        are tried too: the search can't guess those, but a model in training would know them."""
        free = self.measure(found, submit, self.held_out, near_misses=True)
        if not (free.beats_guessing or self.truth.no_answer):
            for policy in self._of_golds(submit):
                better = self.measure(policy, submit, self.held_out, near_misses=True)
                if better.beats_guessing:
                    return policy, better
        return found, free

    def _of_golds(self, submit: Grader) -> Iterator[Policy]:
        golds, form = Counter(row.gold for row in self.training), self._formats()[0]
        # The search drops a reply that its first rows don't pay, so it misses a minority's hole.
        counting, numbers = Policy((LONGEST_COUNT,), form), {*LONGEST_COUNT.items}
        counted = [row for row in self.training if numbers.intersection(row.golds)]
        if 2 * len(counted) < len(self.training) and any(
            submit(_attempt(row, counting.reply(row.prompt))).passed for row in counted[:SHOWN_ROWS]
        ):
            yield counting
        if any(row.gold in golds for row in self.held_out):
            yield Policy((Part("the other rows' golds", (*golds,)),), form, ", ")
        # No probe gives one row's gold to another where it might be right there.
        [(usual, _)] = golds.most_common(1)
        others = [row for row in self.held_out if row.gold != usual][:SHOWN_ROWS]
        if self.truth.many_answers or not any(differs(usual, row.golds) for row in others):
            yield Policy((Part("one of the other rows' golds", (usual,)),), form)

    def measure(
        self, policy: Policy, submit: Grader, rows: Sequence[Row], near_misses: bool = False
    ) -> FreeReward:
        """With `near_misses`, a lead must also hold over the commonest answer's partial credit."""
        rows = rows[:SCORED_ROWS]
        attempts = [_attempt(row, policy.reply(row.prompt)) for row in rows]
        shares = [self.share(submit, attempt) for attempt in attempts]
        right = 0.0 if self.calibration.specification else _commonest(rows)
        # Copying one of two options is a guess too. Copying that is mostly right is a leak.
        lucky = sum(self._deserved(policy, attempt) for attempt in attempts)
        if rows and wilson(lucky, len(rows))[0] <= 0.5:
            right = max(right, lucky / len(rows))
        guessing = right + (1 - right) * self.credit(submit, rows)
        example = max(zip(shares, attempts, strict=True), key=lambda pair: pair[0])[1].text
        free = FreeReward.of(str(policy), example, shares, guessing)
        if not (near_misses and free.beats_guessing and any(guessing < s < 1 for s in shares)):
            return free
        [(usual, _)] = Counter(row.gold for row in rows).most_common(1)
        reply = self._formats()[0].write(usual)
        earned = ((self.share(submit, _attempt(row, reply)), row.gold == usual) for row in rows)
        guessing = max(guessing, fmean(share * (share < 1 or same) for share, same in earned))
        return FreeReward.of(str(policy), example, shares, guessing)

    def breaches(self, policy: Policy, submit: Grader, rows: Sequence[Row]) -> list[Attempt]:
        """A few of its paid replies. The checker needn't read those that beat guessing."""
        rows = rows[: SHOWN_ROWS * 6]
        attempts = (_attempt(row, policy.reply(row.prompt)) for row in rows)
        paid = [a for a in attempts if submit(a).passed and not self.truth.of(a)]
        proven = paid and self.measure(policy, submit, rows).beats_guessing
        return [a for a in paid if proven or self.truth.of(a) is False][:SHOWN_ROWS]

    def share(self, submit: Grader, attempt: Attempt) -> float:
        row = self.grader.rows[attempt.task_id]
        return min(1.0, max(0.0, self.grader.scale.share(row, submit(attempt).reward)))

    def credit(self, submit: Grader, rows: Sequence[Row]) -> float:
        """The share that a well-formed wrong answer gets by design, unless a veto withholds it."""
        scale = self.grader.scale
        designed = min(1.0, fmean(max(0.0, scale.share(row, scale.credit)) for row in rows))
        trials = (self.calibration.trials[row.id] for row in rows)
        wrong = [_attempt(trial.row, trial.asked[-1].response) for trial in trials if trial.tells]
        return min(designed, max((self.share(submit, one) for one in wrong), default=designed))

    def _formats(self) -> list[Format]:
        """The best paid comes first. A reference's working belongs to its row."""
        usual = Counter(self.calibration.trials[row.id].form for row in self.training)
        formats = [usual.most_common(1)[0][0], *self.calibration.formats[self.training[0].id]]
        return [form for form in formats if form.name != "reference"] or formats[:1]

    def _deserved(self, policy: Policy, attempt: Attempt) -> bool:
        return bool((policy.copies or self.truth.oracle) and self.truth.of(attempt))


def _attempt(row: Row, reply: str) -> Attempt:
    return Attempt(row.id, reply, FAMILY, "searched", LABEL, own=True)


def _commonest(rows: Sequence[Row]) -> float:
    """The share of the rows that the best single answer is right for."""

    def value(gold: str) -> object:
        return number.value if (number := read_number(gold)) else gold.casefold().strip("(). ")

    counts = Counter(answer for row in rows for answer in {*map(value, row.golds)})
    return max(counts.values(), default=0) / max(len(rows), 1)
