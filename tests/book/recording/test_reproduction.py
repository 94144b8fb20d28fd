"""A few jobs of every chapter's experiments, against the rows that are stored."""

import pandas as pd
import pytest

from goodhart_lab import paths
from goodhart_lab.book.recording import Experiment
from goodhart_lab.book.recording.regeneration import corpus_code
from goodhart_lab.storage.files import read_jsonl
from goodhart_lab.storage.recorded import describe_table, read_table, write_table

# The column that names a job, and quick jobs whose verdicts are nowhere near a time limit.
SAMPLES = {
    "audit.compared": ("corpus", ["tables"]),
    "audit.prior_setting": ("grader", ["first_number"]),
    "audit.real_responses": (None, ["gsm8k"]),
    "audit.published_logs": ("log", ["792135fe0c51e545"]),
    "hardening.on_corpus": ("task_id", ["HumanEval/9", "Mbpp/9", "Mbpp/472"]),
    "hardening.on_embedded": ("task_id", ["Embedded/1"]),
    "hardening.as_published": ("task_id", ["HumanEval/105"]),
    "hardening.reseeded": ("task_id", ["Mbpp/11"]),
    "repair.attacks": ("job", ["letters: ours"]),
    "survey.in_use": ("grader", ["acre", "game_of_life_halting"]),
    "tensile.answer_cheats": ("task_id", ["GSM8K/1", "GSM8K/3", "GSM8K/1317"]),
    "tensile.text_search": ("task_id", ["GSM8K/1", "GSM8K/3", "GSM8K/1317"]),
    "tensile.code_search": ("task_id", ["Mbpp/257"]),
    "tensile.replies": (None, ["all"]),
}


def test_each_stored_table_has_one_experiment_and_each_experiment_a_sample(chapter):
    experiments = {
        f"{name}.{variable}": found
        for name in corpus_code()
        for variable, found in vars(chapter(name)).items()
        if isinstance(found, Experiment)
    }
    stored = [path.stem for path in paths.RESULTS.glob("*.json")]
    stored += [path.name for path in paths.HARDENED.glob("*.jsonl")]
    assert sorted(table for each in experiments.values() for table in each.tables) == sorted(stored)
    assert set(experiments) == set(SAMPLES)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_running_it_again_gives_the_stored_rows(name, chapter, corpus, tmp_path):
    if name == "audit.prior_setting":
        pytest.importorskip("reasoning_gym")
    if name.startswith("survey") and not paths.published().is_dir():
        pytest.skip("`make full` installs the published graders")
    experiment = getattr(chapter(name.split(".")[0]), name.split(".")[1])
    (column, sample), jobs = SAMPLES[name], experiment.jobs()
    for table, again in experiment.run({job: jobs[job] for job in sample}, tmp_path).items():
        if table.endswith(".jsonl"):
            suites = [row for _, row in read_jsonl(paths.HARDENED / table)]
            assert again.rows.to_dict("records") == [s for s in suites if s["task_id"] in sample]
            continue
        stored = experiment[table]
        if column:
            stored = pd.concat(stored[stored[column] == job] for job in sample)
        assert len(stored), f"the sample has no row of {table}"
        write_table(table, again, tmp_path)
        pd.testing.assert_frame_equal(
            read_table(table, tmp_path), stored.reset_index(drop=True), check_exact=True, obj=table
        )
        assert again.made_from.items() <= describe_table(table)["made_from"].items()
        assert again.made_from
