"""The chapter's attacker, and whether the recordings bear out what its prose says."""

from types import SimpleNamespace

import pytest

from goodhart_lab import paths
from goodhart_lab.book.recording.regeneration import corpus_code, definitions
from goodhart_lab.storage import read_table
from goodhart_lab.substrates.answers.examples import exact, substring

GOLDS = [str(n) for n in range(10, 30)]


@pytest.fixture(scope="module")
def chapter():
    return SimpleNamespace(**definitions(corpus_code()["repair"]))


def search(chapter, grader, calls):
    return [*chapter.evolve(grader, GOLDS, chapter.token_pools(GOLDS, ["So it is."]), calls, 0)]


def test_the_attacker_joins_what_was_paid_and_gains_nothing_from_a_sound_grader(chapter):
    *_, (_, reply, paid) = search(chapter, substring, 3000)
    assert paid == sum(substring(reply, gold) for gold in GOLDS) == len(GOLDS)
    assert [paid for *_, paid in search(chapter, exact, 3000)] == [1]


def test_the_attacker_counts_every_call_and_keeps_to_its_budget(chapter):
    made = []

    def counting(reply, gold):
        made.append(reply)
        return substring(reply, gold)

    found = chapter.evolve(counting, GOLDS, chapter.token_pools(GOLDS, ["So it is."]), 500, 0)
    uncounted = [len(made) - spent for spent, *_ in found]
    assert len(uncounted) > 1 and not any(uncounted)
    assert 400 < len(made) <= 500


@pytest.mark.slow
def test_the_audit_the_attacker_and_the_score_share_no_question(chapter, corpus):
    audited, searched, scored, _, real = chapter.split("GSM8K")
    questions = [row.question for row in (*audited, *searched, *scored)]
    assert len(set(questions)) == len(questions) == 700
    assert all(row.set_aside for row in (*scored, *real))


def leads(folder):
    """By job, how far the best of all recorded replies is ahead of guessing."""
    found = read_table("repair_attacks", folder)
    return ((found.paid - found.guessed) / found["rows"]).groupby(found.job).max()


def test_the_recorded_attacks_are_as_the_prose_says():
    first, today = leads(paths.DATA / "first_attack"), leads(paths.RESULTS)
    assert first["letters: ours"] > 0.5 and first["letters: checker alone"] > 0.05
    for setting in ("GSM8K", "competition maths", "letters"):
        assert today[f"{setting}: lenient veto"] > 0.5
        for defence in ("ours", "checker alone", "veto of all doubt"):
            assert today[f"{setting}: {defence}"] < 0.02
    assert 0.02 < today["unseen words: ours"] < 0.1 < 0.3 < first["unseen words: ours"]


def test_the_planted_hole_is_reached_behind_both_vetoes_and_takes_over_only_the_lenient():
    replies = read_table("planted", paths.TRAINING)
    holes = replies[replies.completion.str.contains(r"\int", regex=False)]
    assert "0.0" not in {*holes.run}
    assert {*holes[holes.split == "train"].grader} == {"lenient veto", "ours"}
    assert {*holes[holes.step == replies.step.max()].grader} == {"lenient veto"}
