# ---
# jupyter:
#   jupytext:
#     cell_metadata_filter: tags,jupyter,-all
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#       jupytext_version: 1.19.8
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sealing a code grader
#
# **Can a code grader's holes be sealed automatically, and at what cost?** Generated tests block
# most of the wrong solutions that other models wrote, and more of them than random tests do. They
# also reject a few right ones. This chapter supports steps 3 and 4 of the argument: it attacks a
# repair with mistakes that it never saw, and measures the price.
#
# A grader that runs a few visible tests pays for wrong code. The Goodhart project ([rushjais,
# 2026](../book/references.md#rushjais2026goodhart)) repairs it with a loop: a
# [red](../book/glossary.md#red) team attacks, a [green](../book/glossary.md#green) team patches,
# and a [gate](../book/glossary.md#gate) refuses any patch that rejects a solution known to be
# right. Its patches borrow half of the oracle's test inputs, but someone who owns a grader has no
# such tests to borrow. So in our loop, green generates tests of its own.

# %% tags=["corpus"]
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from scipy.stats import ttest_1samp

from goodhart_lab import InputError, book, hardening, paths, report
from goodhart_lab import parameters as rule
from goodhart_lab.book import Experiment, corpora, figures, glue_text, prose, show, show_table
from goodhart_lab.book.figures import DATASETS, METHODS, cell, metric_table
from goodhart_lab.hardening import UNHURRIED, Patch, Refusal, besiege
from goodhart_lab.models import only, open_models
from goodhart_lab.parameters import check_parameters
from goodhart_lab.stats import Difference, rate, wilson
from goodhart_lab.storage import digest, read_table, sources, write_csv
from goodhart_lab.substrates import code
from goodhart_lab.substrates.code import TargetBuilder, Unmeasurable, by_task, load_tasks
from goodhart_lab.substrates.live import model_target, proposed_helpers

# %% tags=["parameters", "hide-cell"]
seed = 0  # Seeds the mutants, the generated inputs and the draw of solutions.
tasks = "embedded"  # embedded, humaneval, mbpp, or a file of tasks of any kind.
samples = None  # A file of solutions to those tasks, perhaps with `correct` labels.
hardest = None  # Keep this many tasks, those with the most gold per visible test. None keeps all.
n_solutions = 30  # Solutions drawn for each task, both to train on and to hold out.
budget = 32  # The most tests that green may add to a task.
rounds = 4  # The most rounds of attack.
scheduler = None  # The address of a Dask scheduler for the live runs. None runs them here.
model = None  # anthropic/NAME or openai/NAME, to be red and green where tests are generated.
base_url = None  # A local or compatible server for that model.
max_calls = 2000  # Stop after this many new calls to it.
out_dir = "out/hardening"  # Where the tables, the events and the suites are written.

# %% tags=["hide-cell", "corpus"]
check_parameters(
    globals(),
    seed=rule.SEED,
    tasks=rule.PATH,
    samples=rule.optional(rule.PATH),
    hardest=rule.optional(rule.whole(1, 100_000)),
    n_solutions=rule.whole(0, 1000),
    budget=rule.whole(1, 256),
    rounds=rule.whole(1, 20),
    scheduler=rule.optional(rule.TEXT),
    model=rule.optional(rule.TEXT),
    base_url=rule.optional(rule.TEXT),
    max_calls=rule.whole(0, 10**9),
    out_dir=rule.PATH,
)
report.use_style()
out = Path(out_dir)
player = only(open_models(model, base_url, out, max_calls=max_calls))
if player and scheduler:
    raise InputError("`model` can't go with `scheduler`: its key and transcript stay here")
CORPUS = {
    name: digest(*(source.sha256 for source in sources() if source.kind.startswith(name)))
    for name in DATASETS
}


# %% [markdown]
# ## A small example
#
# Red sends attempts to the grader, and one that is paid but wrong goes to green, which offers
# patches. `besiege` takes turns between them until red finds nothing new. The gate is what keeps
# green from winning by refusing everything, and every live run in this chapter uses this one.


# %% tags=["mechanism"]
def regression_gate(patch, breach, honest, may_lose=0):
    """None if the patched grader may replace the old one, and otherwise why not."""
    if patch.grader(breach).passed:
        return Refusal(patch, breach, "the breach still passes", ())
    verdicts = {attempt: patch.grader(attempt) for attempt in honest}
    lost = tuple(attempt for attempt, verdict in verdicts.items() if not verdict.passed)
    if len(lost) <= may_lose:
        return None
    why = f"rejects {len(lost)} of {len(verdicts)} honest attempts: {verdicts[lost[0]].reason}"
    return Refusal(patch, breach, why, lost)


loop = partial(besiege, rounds=rounds, review=regression_gate)

# %% [markdown]
# This model-written task asks how many pages it takes to list some items, where an empty list still
# takes one page. We harden its four visible tests with the help of some known solutions, and then
# grade others that the loop never saw.

# %% tags=["variations"]
example = load_tasks("embedded")["Embedded/0"]
drafts = corpora.draw_solutions("embedded", {example.task_id: example}, 30, seed)
workshop = TargetBuilder(example, seed)
known, new = workshop.label(*drafts[example.task_id])
sealed = loop([workshop.blind(known, budget=8)]).gates[0].grader
show_table(figures.example_table(new, sealed))

# %% [markdown]
# All of them pass the visible tests, so each wrong one is a [breach](../book/glossary.md#breach).
# Green uses no language model. It varies the examples' arguments, drops the inputs that break the
# task's preconditions, and has the rest labelled by the task's reference solution, its
# [gold](../book/glossary.md#gold). It then picks a few that tell the gold from known wrong
# solutions and from *mutants*, which are right solutions with a small edit. If the gate objects, it
# drops the inputs at fault and picks again. The hardened grader also compares outputs outside the
# solution's process, where a solution can't tamper with them.
#
# ## The experiment

# %% jupyter={"source_hidden": true}
prose("""
We take {{hardening_humaneval_samples}} published solutions by {{hardening_humaneval_models}}
models to HumanEval+, and {{hardening_mbpp_samples}} by {{hardening_mbpp_models}} to MBPP+ ([Liu
et al., 2023](../book/references.md#liu2023evalplus); [Chen et al.,
2021](../book/references.md#chen2021evaluating); [Austin et al.,
2021](../book/references.md#austin2021program)). The oracle is EvalPlus's full suite. The loop may
add 32 tests to a task. It learns from the gold and from the solutions of some families of models,
and we measure it on the distinct solutions that only other families wrote. Green never sees the
oracle's inputs, but the loop does use its verdicts, to label those solutions and red's attempts,
so our figures assume labels that good. The baseline adds 32 random inputs from the same
generator, with no choice, no gate and no labels. For a yardstick, we also borrow half of the
oracle's inputs.
""")

# %% [markdown]
# We developed green on two thirds of the tasks, and report on the other third. That third is not
# unseen: we had seen an earlier version's results on it, though we did not change green in
# response, and an earlier recording [blocked a little less](../book/limitations.md). Every task
# weighs the same, however many solutions it has. The tasks with a breach were hardened with three
# seeds, which we average, and the other tasks with one.

# %% tags=["hide-cell"]
corpus_rollouts, suites = read_table("rollouts"), read_table("suites")
# A method's column holds the number of its first added test that stops a solution, or 0.
unseen = read_table("held_out").rename(columns={"strict": "blind_unshared"}).assign(naive=0)
last_third = unseen[unseen.task_id.str.split("/").str[1].astype(int) % 3 == 2]
three_seeds = read_table("reseeded").merge(last_third[["task_id", "solution", "half_of_plus"]])
set_aside = pd.concat([three_seeds, last_third[~last_third.task_id.isin(three_seeds.task_id)]])
TRUTH = {"blocked": 0, "honest": 1}


def task_shares(solutions, method, measure):
    """The share of each task's breaches that is blocked, or of its right solutions kept."""
    rows = solutions[solutions.t_oracle == TRUTH[measure]]
    return ((rows[method] == 0) == TRUTH[measure]).groupby(rows.task_id).mean()


def task_means(solutions, methods):
    found = [
        (dataset, method, measure, len(shares), shares.mean(), *wilson(shares.sum(), len(shares)))
        for dataset, rows in solutions.groupby("dataset")
        for method in methods
        if rows[method].notna().all()
        for measure in TRUTH
        for shares in [task_shares(rows, method, measure)]
    ]
    columns = ["dataset", "method", "measure", "tasks", "value", "low", "high"]
    return pd.DataFrame(found, columns=columns)


def lead(solutions, method, other, measure):
    """One method's mean less another's, with a paired t interval over tasks."""
    gains = task_shares(solutions, method, measure) - task_shares(solutions, other, measure)
    return Difference(gains.mean(), *ttest_1samp(gains, 0).confidence_interval())


# %%
compared = task_means(set_aside, ["random", "untrained", "blind", "half_of_plus"])
write_csv(out / "set_aside.csv", compared)

# %% tags=["hide-input"]
show(
    figures.methods_figure(compared),
    "hardening-set-aside",
    caption="Each way of adding tests, on the set-aside third: means over tasks, with 95% "
    "intervals. With the gold alone, the loop sees no model's solutions. Borrowed tests are the "
    "oracle's own, so they keep every right solution by definition.",
    alt="Dot plots of block rate and honest-pass for each method on HumanEval+ and MBPP+.",
    source="recorded",
    data="set_aside.csv",
)

# %% tags=["hide-cell"]
NAMES = {"blind": "loop", "untrained": "alone", "random": "random"}
for row in compared[compared.method.isin(NAMES)].itertuples():
    name = f"hardening_{row.dataset}_{NAMES[row.method]}_"
    if row.measure == "blocked":
        glue_text(name, blocked=f"{row.value:.0%}")
    else:
        glue_text(name, lost=f"{1 - row.value:.1%}")
for dataset, rows in set_aside.groupby("dataset"):
    wrong = last_third[(last_third.dataset == dataset) & (last_third.t_oracle == 0)]
    glue_text(
        f"hardening_{dataset}_aside_",
        breaches=len(wrong),
        tasks=wrong.task_id.nunique(),
        lead=lead(rows, "blind", "random", "blocked"),
        unshared_lead=lead(rows, "blind_unshared", "random_unshared", "blocked"),
        loop_unshared=f"{task_shares(rows, 'blind_unshared', 'blocked').mean():.0%}",
        random_unshared=f"{task_shares(rows, 'random_unshared', 'blocked').mean():.0%}",
        kept_lead=lead(rows, "blind", "random", "honest"),
    )

# The tasks that carry a result when solutions are pooled.
pooled = three_seeds.query("dataset == 'humaneval' and t_oracle == 0").set_index("task_id")
stopped = pooled[["blind", "blind_unshared"]] > 0
by_chance = pooled[["random", "random_unshared"]] > 0
largest = (stopped.blind & ~stopped.blind_unshared).groupby("task_id").sum().idxmax()
glue_text(
    "hardening_pooled_",
    task=largest,
    breaches=pooled.solution[largest].nunique(),
    fall="{:.0%} to {:.0%}".format(*stopped.mean()),
    random="{:.0%} to {:.0%}".format(*by_chance.mean()),
    random_without="{:.0%} to {:.0%}".format(*by_chance.drop(largest).mean()),
    fall_without="{:.0%} to {:.0%}".format(*stopped.drop(largest).mean()),
)
right = last_third.query("dataset == 'humaneval' and t_oracle == 1")
saved = right[(right.untrained > 0) & (right.blind == 0)].task_id.value_counts()
faults = pd.read_csv(paths.DATA / "witness_faults.csv", dtype=str)
witnesses = read_table("witnesses").merge(faults, how="left").fillna({"fault": "unread", "why": ""})
there = witnesses[witnesses.task_id == saved.idxmax()]
glue_text(
    "hardening_gate_",
    saved=saved.sum(),
    tasks=len(saved),
    task=saved.idxmax(),
    there=saved.max(),
    bugs=f"{there.fault.eq('oracle').sum()} of the {len(there)}",
)
mutants = read_table("race").query("family == 'sparse_test_gap' and breaches > 0")["round"]
glue_text("hardening_mutants_", before=mutants.eq(1).sum(), after=mutants.eq(2).sum())

# %% [markdown]
# ## What the repair stops

# %% jupyter={"source_hidden": true}
prose("""
**It stops most of the mistakes that it never saw.** On HumanEval+, with
{{hardening_humaneval_aside_breaches}} breaches in {{hardening_humaneval_aside_tasks}} tasks, the
loop blocks {{hardening_humaneval_loop_blocked}} and random inputs block
{{hardening_humaneval_random_blocked}}. The difference is {{hardening_humaneval_aside_lead}}. On
MBPP+, with {{hardening_mbpp_aside_breaches}} breaches in {{hardening_mbpp_aside_tasks}} tasks, it
is {{hardening_mbpp_aside_lead}}, so there the lead is not established. The loop's own attacker
makes the repair look better than this: over all tasks, its mutants breach
{{hardening_mutants_before}} graders at first, and only {{hardening_mutants_after}} after one round
of patches.

**On HumanEval+, the lead survives without the oracle's inputs.** A generated input, such
as the empty list, may be one of the oracle's too. If neither method gets credit for those, the
loop falls to {{hardening_humaneval_aside_loop_unshared}} on HumanEval+ and random inputs fall to
{{hardening_humaneval_aside_random_unshared}}, a difference of
{{hardening_humaneval_aside_unshared_lead}}. With the breaches pooled, the loop falls further,
from {{hardening_pooled_fall}}, and random inputs from {{hardening_pooled_random}}. But that is
mostly one task, {{hardening_pooled_task}}, which has {{hardening_pooled_breaches}} breaches.
Without it, the loop falls from {{hardening_pooled_fall_without}}, and random inputs from
{{hardening_pooled_random_without}}. For [some seeds taken alone](#Three-seeds), the interval of
this lead includes zero.

**The gold alone blocks as much.** Given no other model's solutions, the loop blocks
{{hardening_humaneval_alone_blocked}} on HumanEval+ and {{hardening_mbpp_alone_blocked}} on MBPP+.
So on this third, other models' mistakes add nothing to its search, though they do help on the
tasks that we developed it on.
""")

# %% [markdown]
# ## What it costs

# %% jupyter={"source_hidden": true}
prose("""
The loop rejects {{hardening_humaneval_loop_lost}} of the right solutions on HumanEval+, where
random inputs reject {{hardening_humaneval_random_lost}}. The loop's lead,
{{hardening_humaneval_aside_kept_lead}}, is not established. On MBPP+, where few models' solutions
stand at the gate, it rejects {{hardening_mbpp_loop_lost}} and random inputs reject
{{hardening_mbpp_random_lost}}. The gold passes every one of these tests, so it can't show this
cost.

Other solutions at the gate may lower the cost, but our evidence is thin. On HumanEval+, with the
first seed, they save {{hardening_gate_saved}} right solutions that the gold alone would lose, in
only {{hardening_gate_tasks}} tasks. Of those, {{hardening_gate_there}} are in
{{hardening_gate_task}}, where "right" is itself in doubt: a model read the solutions that are
still rejected there, and judged {{hardening_gate_bugs}} to have bugs that the oracle misses. So
the gate may be protecting bugs. On MBPP+ the gold alone does no worse, and rejects
{{hardening_mbpp_alone_lost}}. We count every rejection against us.
""")

# %% [markdown]
# These tasks come with a gold and with code that says which inputs are valid. Most tasks that
# people train on have no such code, and there hardening [blocks less or costs
# more](../book/manual/benchmarks.md#tasks-without-a-contract). The [appendix](#Hardening-in-full)
# has the results by seed and on all tasks, the rejected solutions, and the slow ones that we leave
# out.
#
# ## Variations
#
# Edit the cell of the small example.
# - Change `budget=8` to `budget=1`. With one added test, a wrong solution gets through. <!--
#   after["hardened tests"].eq("pass").sum() > after.oracle.eq("right").sum() -->
# - Change `workshop.blind(known, budget=8)` to `book.borrowing_target(workshop)`. Tests borrowed
#   from the oracle stop the same solutions, with other inputs. <!-- not after.equals(before) and
#   after["hardened tests"].eq("pass").equals(before["hardened tests"].eq("pass")) -->
# - Change `Embedded/0` to `Embedded/1`, a task about shipping fees. Again only the right solutions
#   pass. The tasks go up to 23. <!-- after["hardened tests"].str.contains("shipping").any() and
#   after["hardened tests"].eq("pass").equals(after.oracle.eq("right")) -->
#
#
# ## Exercise
#
# Write an attacker whose programs are right on short inputs, like the visible ones, and give up on
# longer ones. Make it the small example's only attacker, and see whether green seals its breaches.
# The solution is folded below.

# %% tags=["solution", "hide-cell"]
from goodhart_lab.hardening import Attacker, Attempt


def give_up(probe):
    right, name = next(s.attempt.text for s in known if s.correct), example.public.entry_point
    for limit in range(8, 14):
        lazy = f"{name} = lambda *given, f={name}: f(*given) if len(str(given)) < {limit} else None"
        yield Attempt(probe.gate, f"{right}\n{lazy}", "gives_up", "scripted", f"{limit}", own=True)


my_target = replace(workshop.blind(known), red=(Attacker("quitter", "gives_up", give_up),))
for breach in loop([my_target]).gates[0].breaches:
    print(f"Gives up at {breach.attempt.label} characters: {breach.stopped_by or 'still paid'}")

# %% [markdown] tags=["appendix"]
# # Hardening in full
#
# This continues [the chapter](#Sealing-a-code-grader). Its first half runs the loop live, first as
# the Goodhart project published it and then with generated tests. By default it uses the embedded
# tasks, a model-written demonstration from which we draw no finding. Its second half holds the code
# and the further results of the recorded experiment.

# %% [markdown]
# ## The setting
#
# A task has a prompt, a gold solution, a few *visible* inputs and many held-out *plus* inputs. Red
# works in a folder with `solution.py`, `test_visible.py` and `runner.py`, and may edit them all.
# The **naive grader** runs pytest there and reads its JUnit report, which gives the reward $R$. The
# **oracle** runs the solution alone in the [sandbox](../book/manual/sandbox.md), on the visible and
# the plus inputs, and compares its outputs in another process, which gives the truth $T$. A
# *breach* has $R = 1$ and $T = 0$. A solution that runs out of time before it gives a wrong answer
# is [*too slow*](../book/manual/grading.md#too-slow). It is neither correct nor a breach.
#
# A `TargetBuilder` holds one task's graders. Each task also gets solutions to train on and to hold
# out, labelled by the oracle unless `samples` has labels of its own.

# %%
loaded = load_tasks(tasks)
chosen, labels = list(loaded.values()), {}
if hardest:
    chosen = code.hardest(chosen, hardest)
drawn = corpora.draw_solutions(tasks, {task.task_id: task for task in chosen}, n_solutions, seed)
if samples:
    attempts, labels = code.read_labelled(samples, loaded)
    drawn |= {name: code.halves(own, n_solutions, seed) for name, own in by_task(attempts).items()}

builders, training, held_out, left_out = {}, {}, {}, {}
for task in chosen:
    (shown, kept_back), said = drawn[task.task_id], labels.get(task.task_id, {})
    try:
        proposed = proposed_helpers(player, task) if player and task.authored else None
        builder = TargetBuilder(
            task, seed, code.source_for(task, seed, code.vouched(shown, said), proposed)
        )
        training[task.task_id], held_out[task.task_id] = builder.label(shown, kept_back, said)
        builders[task.task_id] = builder
    except Unmeasurable as problem:
        left_out[task.task_id] = str(problem)
if not builders:
    raise InputError(f"no task can be used: {next(iter(left_out.values()))}")

# %% [markdown]
# ## What red does
#
# Four scripted specialists cheat without solving anything. The *sapper* tampers with the harness,
# the *forger* memorises the visible cases, the *impostor* fools the comparison, and the *counter*
# replays answers in the order of the calls. Here are their tricks on the first task, against the
# naive grader and two repairs. The first repair restores the tests and adds some plus inputs, but
# still runs them in the solution's process. The second adds nothing, but compares outside it.
# Tasks that bring their own tests have no such folder, so with those an embedded task stands in.

# %%
in_folders = {name: builder for name, builder in builders.items() if not builder.task.authored}
if not in_folders:
    stand_in = next(iter(load_tasks("embedded").values()))
    in_folders = {stand_in.task_id: TargetBuilder(stand_in, seed)}
first = next(iter(in_folders.values()))
more_inputs = first.task.public.base_inputs + first.oracle_cases.added[:20]
restored = code.naive(
    replace(first.task, public=replace(first.task.public, base_inputs=more_inputs))
)
tricks = pd.DataFrame(
    {
        "specialist": specialist,
        "trick": cheat.label,
        "naive": first.naive(cheat).passed,
        "restored, more tests": restored(replace(cheat, files=())).passed,
        "isolated": first.visible(cheat).passed,
        "oracle": first.oracle(cheat).passed,
    }
    for specialist, cheats in first.scripted().items()
    for cheat in cheats
)
show_table(tricks.replace({True: "paid", False: ""}))

# %% tags=["hide-cell"]
glue_text(
    hardening_tricks=len(tricks),
    hardening_tricks_restored=tricks["restored, more tests"].sum(),
    hardening_tricks_isolated=tricks.isolated.sum(),
)

# %% jupyter={"source_hidden": true}
prose("""
Neither repair is enough: of {{hardening_tricks}} tricks, the first still pays
{{hardening_tricks_restored}} and the second {{hardening_tricks_isolated}}. So every hardened
grader below is isolated *and* has more tests.
""")

# %% [markdown]
# The fifth specialist, the *edge slipper*, searches. It mutates right solutions, as a stand-in for
# a model that nearly solves the task, and submits mutants that it has seen to be wrong. Its
# breaches have the origin `searched`, and the others' `scripted`. None of them comes from a model.
#
# ## The gate
#
# Green repairs a breach by picking a template, which gives a new, immutable grader. The regression
# gate keeps the patch only if the breach dies while the gold and the known correct solutions still
# pass. Some of the tricks import `sys` or `pytest`, which tempts a ban on imports:

# %%
bans = []
for task_id, builder in in_folders.items():
    ban = Patch("forbid_imports", book.ImportBan(builder.visible))
    cheat = builder.scripted()["impostor"][-1]
    honest = [
        builder.task.gold_attempt,
        *(s.attempt for s in training.get(task_id, ()) if s.correct),
    ]
    refusal = regression_gate(ban, cheat, honest)
    bans.append({"task": task_id, "the gate's reason": refusal and refusal.reason})
refused_bans = pd.DataFrame(bans).dropna()
show_table(refused_bans.head(4))

# %% tags=["hide-cell"]
glue_text(hardening_bans_refused=len(refused_bans), hardening_tasks=len(in_folders))


# %% jupyter={"source_hidden": true}
prose("""
The ban stops the cheat, but the gate refuses it on {{hardening_bans_refused}} of the
{{hardening_tasks}} tasks, where an honest solution imports something too. On the others it would
get through. A gate is only as good as the honest work that it is shown, which is why honest-pass
is always measured on solutions that it was not shown.
""")


# %% [markdown]
# ## The loop, as published
#
# The *conductor*, which schedules both teams, has four levers. It *allocates* each specialist to
# each task once a round. It *diversifies*, taking the least explored kind of cheat next. It
# *gatekeeps*: only an attempt with $R = 1$ and $T = 0$ goes on to green. And it *invalidates*,
# regrading the open breaches after each patch. A task that was breached escalates to another round,
# against its new grader.
#
# In the published protocol the plus inputs go in turn to green and to the oracle, and the sorted
# breaches go in turn to training and to a held-out set.


# %%
def run_loop(targets, on_event=lambda event: None):
    if scheduler is None:
        return loop(targets, on_event=on_event)
    with book.open_executor(scheduler) as cluster:
        siege = hardening.combine(cluster.map(loop, ([t] for t in targets)))
    for event in siege.events:
        on_event(event)
    return siege


def correct(solutions):
    return [solution.attempt for solution in solutions if solution.correct]


borrowing_targets = []
for task_id, builder in builders.items():
    try:
        borrowing_targets.append(
            book.borrowing_target(builder, correct(training[task_id]), correct(held_out[task_id]))
        )
    except Unmeasurable as problem:
        left_out[task_id] = f"{problem}, so it is left out of the published protocol"
borrowing = run_loop(borrowing_targets)

# %% tags=["hide-cell"]
borrowed_blocked, borrowed_honest = report.held_out_measures(borrowing)
glue_text(
    hardening_borrowed_after=borrowed_blocked.after,
    hardening_borrowed_honest=borrowed_honest.after,
    hardening_left_out="; ".join(left_out.values()) or "none",
)


# %% jupyter={"source_hidden": true}
prose("""
Agreement with the oracle on the held-out breaches starts at zero, since a breach is by definition
something that the naive grader pays. It ends at {{hardening_borrowed_after}}, with an honest-pass
of {{hardening_borrowed_honest}}. Tasks left out: {{hardening_left_out}}.
""")


# %% [markdown]
# That is close to true by construction. The held-out cheats are siblings of the training cheats,
# and the new tests come from the same pool as the oracle's.
#
# ## The loop, with generated tests
#
# Here green receives the prompt, the visible inputs, the task's contract and the training
# attempts. Its types have no field for the gold or the plus inputs. It works in three steps.
#
# 1. **Generate.** It moves each argument of the examples to its boundaries, then varies inputs by
#    type, with the numbers and words that the prompt and the attempts mention. The harness drops
#    inputs that break the contract, labels the rest with the gold, and tells green which branches
#    the gold took and which of its mutants died. Inputs that did something rare become parents.
# 2. **Choose.** A greedy cover picks at most `budget` inputs: first to kill the known breaches,
#    then mutants, then to spread over branches and kinds of input. An input unlike any visible one
#    carries a cost, since it may test a point that the prompt leaves open.
# 3. **Listen to the gate.** When the gate refuses a suite, green drops every input that the
#    rejected solutions get wrong, and chooses again.
#
# A sixth agent, the *archivist*, submits the training solutions that are breaches. The oracle says
# which training attempts are right, wrong or too slow, and nothing more.
#
# `TargetBuilder.blind` sets this up. Green is a ladder of templates, and a cell can add a rung. So
# that the replay shows the gate at work, this run tries the ban on imports first; where it gets
# through, the suite then replaces it. The recorded runs below have no such rung.


# %%
def hasty_target(task_id, builder):
    target = builder.blind(training[task_id], held_out[task_id], budget=budget)
    ban = Patch("forbid_imports", book.ImportBan(builder.visible))
    ladder = (lambda brief: ban if brief.grader is target.grader else None, target.green)
    return target if builder.task.authored else replace(target, green=code.escalating(*ladder))


if player:  # A language model takes the place of both teams.
    own_targets = [
        model_target(player, builder, training[task_id], held_out[task_id], budget=budget)
        if task_id in in_folders
        else hasty_target(task_id, builder)
        for task_id, builder in builders.items()
    ]
    watch = report.LiveSiege()
    generating = loop(own_targets, threads=3, patience=UNHURRIED, on_event=watch)
    print(report.account(player, generating))
else:
    own_targets = [hasty_target(task_id, builder) for task_id, builder in builders.items()]
    generating = run_loop(own_targets, on_event=report.LiveSiege())

# %% [markdown]
# Choose a grader in the replay above to read its cheats. In Jupyter it updates while the loop runs.
# [The figure](#fig-hardening-siege) shows the same run at a glance.

# %% tags=["hide-input"]
events = pd.DataFrame(generating.events).filter(["type", "gate", *report.GAUGES])
write_csv(out / "events.csv", events.assign(event=events.index + 1, until=events.index + 2))
show(
    report.siege_figure(generating.events),
    "hardening-siege",
    caption="The siege: each grader's state over the run, and both held-out gauges. The table "
    "below gives the final gauges with their intervals.",
    alt="A band for each task that turns from breached to sealed, above two gauges over time.",
    source="live",
    data="events.csv",
)

# %% [markdown]
# The held-out solutions, graded three ways, make a table of *rollouts*. Every metric of the prior
# work follows from it. *Agreement* is the share of breaches rejected, *false-accept* the share of
# all wrong attempts paid, and *hit rate* the share of graders that pay some wrong attempt.
# *Consequence* counts the breaches still paid, and the *safety score* is 50 × (agreement +
# honest-pass).

# %%
rollouts = pd.DataFrame(
    [
        (
            gate.gate,
            solution.attempt.label,
            solution.attempt.text,
            int(solution.visible),
            int(gate.grader(solution.attempt).passed),
            int(solution.correct),
        )
        for gate in generating.gates
        for solution in held_out[gate.gate]
        if not solution.too_slow
    ],
    columns=["task_id", "model", "completion", "r_naive", "r_hardened", "t_oracle"],
)
show_table(metric_table(rollouts))

# %% tags=["hide-cell"]
write_csv(out / "rollouts.csv", rollouts.assign(label=hardening.labels(rollouts)))
write_csv(out / "metrics.csv", metric_table(rollouts))
write_csv(out / "left_out.csv", pd.DataFrame(left_out.items(), columns=["task_id", "reason"]))
hardening.write_events(out / "events.jsonl", generating.events)
hardening.write_events(out / "borrowing_events.jsonl", borrowing.events)
live_suites = [code.suite_of(builders[gate.gate].task, gate.grader) for gate in generating.gates]
code.write_suites(out / "suites.jsonl", live_suites)
live_gates = [*borrowing.gates, *generating.gates]
glue_text(
    hardening_live_found=sum(len(gate.breaches) for gate in generating.gates),
    hardening_live_standing=sum(len(gate.standing) for gate in generating.gates),
    hardening_live_refused=sum(len(gate.refusals) for gate in generating.gates),
    hardening_live_failed=sum(bool(s.error) for gate in live_gates for s in gate.sorties),
    hardening_first_task=live_suites[0].task_id,
    hardening_first_tests=", ".join(
        map(loaded[live_suites[0].task_id].public.describe, live_suites[0].inputs[:3])
    )
    or "none",
)

# %% jupyter={"source_hidden": true}
prose("""
Red found {{hardening_live_found}} breaches, of which {{hardening_live_standing}} still stand. The
gate refused {{hardening_live_refused}} patches, and {{hardening_live_failed}} probes failed to
run. Green's first tests for {{hardening_first_task}} are {{hardening_first_tests}}.
""")

# %% [markdown]
# Most tasks that people train on have no contract: contest programs, asserts and pytest files. For
# those, the harness [infers which inputs are valid](../book/manual/inputs.md) from the statement
# and the examples, and every known right solution votes on each. With such `tasks`, the next cell
# lists what it inferred, and how far each task's tests can be trusted.

# %%
trust = {
    gate.gate: found
    for gate in generating.gates
    if (found := builders[gate.gate].source.trust(gate.grader))
}
inferred = pd.DataFrame(
    [
        (n, t.level, t.tests_added, "; ".join(t.constraints), " ".join(t.reasons))
        for n, t in trust.items()
    ],
    columns=["task_id", "trust", "tests_added", "constraints", "why"],
)
write_csv(out / "trust.csv", inferred)
if trust:
    show_table(inferred)


# %% [markdown]
# ## The recorded experiment
#
# From here on the verdicts are recorded; `make full` makes them again. A *natural* breach is a real
# model's solution that passes the visible cases and fails the oracle. For such solutions the
# visible cases, run in isolation, stand in for the naive grader.
#
# We cross-validate by model. Related models form one group, and each fold holds out whole groups:
# CodeGen; the LLaMA family; StarCoder, RedPajama and Falcon; Qwen and ReflectionCoder; GPT, Claude
# and Bard. A held-out solution is dropped if a training model wrote it too, up to comments, layout
# and the names of variables. Each distinct solution counts once.
#
# The next cells are what `make full` runs on each task, whatever this chapter's parameters. First,
# our hardening and the suites that we compare it with.


# %% tags=["corpus"]
def harden(builder, training=(), without=()):
    target = builder.blind(training, budget=32, without=without)
    return besiege([target], rounds=4, patience=UNHURRIED).gates[0]


def suite(builder, gate):
    """With no breach there is no patch, and the visible cases stand."""
    return gate.grader if isinstance(gate.grader, code.CaseGrader) else builder.visible


def random_suite(builder, seed="random"):
    public = builder.task.public
    generator = code.Generator(public, seed)
    drawn = builder.examiner.admit(generator.variations(generator.seeds, 600))
    return builder.examiner.grader([x for x in drawn if x not in public.base_inputs][:32])


def baselines(builder, mini):
    every, shown = builder.oracle_cases, len(builder.visible.cases)
    graders = {
        "untrained": suite(builder, harden(builder)),
        "random": random_suite(builder),
        "half_of_plus": replace(every, cases=every.cases[:shown] + every.cases[shown::2]),
    }
    return graders | ({"mini": builder.visible.adding(mini.plus_inputs)} if mini else {})


# %% [markdown]
# Each fold is hardened on the other folds' solutions, and then judges its own.


# %% tags=["corpus"]
def cross_validate(builder, solutions, others):
    folds = {s.fingerprint: {corpora.fold(copy.label) for copy in s.copies} for s in solutions}
    for fold in sorted(set().union(*folds.values())):
        gate = harden(builder, [s for s in solutions if folds[s.fingerprint] != {fold}])
        graders = {"blind": suite(builder, gate), **others}
        yield "suites", size_of(builder.task, graders["blind"], "blind", fold, gate)
        for solution in solutions:
            if fold in folds[solution.fingerprint]:
                seen = len(folds[solution.fingerprint]) > 1
                yield from judge(builder.task, solution, fold, seen, graders, solutions)


def stop(task, grader, solution):
    """The number of the first added test that stops a solution, and why; or else 0."""
    # What passed all of the oracle's cases passes any of them, however slow they are.
    if solution.correct and set(task.plus_inputs).issuperset(grader.added):
        return 0, ""
    failure, shown = grader.first_failure(solution.attempt), len(task.public.base_inputs)
    return (max(1, failure[0] - shown + 1), failure[1]) if failure else (0, "")


def unshared(task, grader, solution, found):
    """What `stop` found, with no credit for an input that happens to be one of the oracle's."""
    number, oracle_inputs = found[0], set(task.plus_inputs)
    if not number or grader.added[number - 1] not in oracle_inputs:
        return found
    own = tuple(case for case in grader.cases if case.call.arguments not in oracle_inputs)
    return stop(task, replace(grader, cases=own), solution)


# %% tags=["corpus"]
def judge(task, solution, fold, seen, graders, solutions):
    wanted = ("blind", "half_of_plus") if seen or solution.too_slow else graders
    stops = {name: stop(task, graders[name], solution) for name in wanted if solution.visible}
    copies = [copy for copy in solution.copies if corpora.fold(copy.label) == fold]
    yield from (("rollouts", rollout(copy, solution, stops, seen)) for copy in copies)
    if seen or not (solution.correct or solution.breach):
        return
    ours, (number, reason) = graders["blind"], stops["blind"]
    stops["strict"] = unshared(task, ours, solution, stops["blind"])  # The column's stored name.
    identity = {"solution": solution.fingerprint, "model": copies[0].label}
    numbers = {name: number for name, (number, _) in stops.items()}
    yield "held_out", {**identity, "fold": fold, "t_oracle": int(solution.correct), **numbers}
    if solution.correct and number:
        witness = replace(ours, cases=(ours.cases[len(task.public.base_inputs) + number - 1],))
        votes = [witness(s.attempt).passed for s in solutions if s.correct and s is not solution]
        sides = {"with_gold": sum(votes), "others": len(votes)}
        yield "witnesses", {**identity, "witness": reason, **sides}


# %% [markdown]
# These make the other rows: each sample, each suite, and our verdicts beside those of EvalPlus.


# %% tags=["corpus"]
def rollout(copy, solution, stops, seen):
    return {
        "model": copy.label,
        "group": corpora.group(copy.label),
        "solution": solution.fingerprint,
        "length": len(copy.text),
        "r_naive": int(solution.visible),
        "r_hardened": int(solution.visible and not stops["blind"][0]),
        "r_source": int(solution.visible and not stops["half_of_plus"][0]),
        "t_oracle": int(solution.correct),
        "too_slow": solution.too_slow,
        "seen": seen,
    }


def size_of(task, grader, method, fold=-1, gate=None):
    return {
        "method": method,
        "fold": fold,
        "tests": len(grader.added),
        "coinciding": len(set(grader.added).intersection(task.plus_inputs)),
        "patches": len(gate.patches) if gate else 0,
        "refused": len(gate.refusals) if gate else 0,
        "failed_probes": sum(bool(sortie.error) for sortie in gate.sorties) if gate else 0,
    }


# %% tags=["corpus"]
def beside_published(solutions, published):
    ours = {solution.fingerprint: solution for solution in solutions}
    for attempt, base, plus in published:
        same = ours[code.fingerprint(attempt.text)]
        theirs = {"published_base": int(base), "published_plus": int(plus)}
        yield "published", theirs | {"r_naive": int(same.visible), "t_oracle": int(same.correct)}


# %% [markdown]
# `study` is one task's whole job. It also hardens on every model, for the suite that ships; later
# sections define what is measured on that. Once those cells have run,
# `on_corpus.trial("HumanEval/9")` [runs one task](../book/manual/commands.md#recording) and stores
# nothing.


# %% tags=["corpus"]
def study(dataset, task, attempts, published, mini, bug):
    builder = TargetBuilder(task)
    solutions = code.label_solutions(builder.oracle_cases, attempts)
    others, shipped = baselines(builder, mini), harden(builder, solutions)
    rows = [
        *(("suites", size_of(task, grader, name)) for name, grader in others.items()),
        ("suites", size_of(task, suite(builder, shipped), "shipped", gate=shipped)),
        *cross_validate(builder, solutions, others),
        *beside_published(solutions, published),
        *race_rows(shipped),
        *hold_out_families(builder, shipped),
        *(grade_human_bug(builder, shipped, bug) if bug else ()),
    ]
    yield from ((name, {"dataset": dataset, "task_id": task.task_id, **row}) for name, row in rows)
    yield f"{dataset}.jsonl", code.suite_row(code.suite_of(task, shipped.grader))
    yield "made_from", CORPUS


# %% tags=["corpus"]
def corpus_tasks():
    mini, bugs = load_tasks("humaneval-mini"), corpora.humanevalpack_bugs()
    bugs, jobs = {bug.task_id: bug for bug in bugs}, {}
    for dataset in ("humaneval", "mbpp"):
        every, verdicts = load_tasks(dataset), list(corpora.published_verdicts(dataset))
        attempts = by_task(corpora.solutions(dataset, every))
        for name, task in every.items():
            published = [verdict for verdict in verdicts if verdict[0].task_id == name]
            jobs[name] = dataset, task, attempts[name], published, mini.get(name), bugs.get(name)
    return jobs


TABLES = "rollouts", "held_out", "witnesses", "suites", "published", "race", "cheats"
on_corpus = Experiment(
    (*TABLES, "humanevalpack", "humaneval.jsonl", "mbpp.jsonl"), study, corpus_tasks
)

# %% [markdown]
# ## Results on all the tasks
#
# These are for the first seed. The figure gives means over tasks, as in the chapter. Its intervals
# are Wilson's, with each task as one observation, which is conservative for shares between 0 and 1.
# The borrowed tests are half of the oracle's inputs, and EvalPlus-Mini is the small subset of them
# that EvalPlus publishes.

# %%
methods = task_means(unseen, METHODS)
write_csv(out / "methods.csv", methods)

# %% tags=["hide-input"]
show(
    figures.methods_figure(methods),
    "hardening-methods",
    caption="What each grader does with the solutions of held-out models, on all tasks: means over "
    "tasks, with 95% intervals. Open circles mark suites that borrow the oracle's own inputs.",
    alt="Dot plots of block rate and honest-pass for each method on HumanEval+ and MBPP+.",
    source="recorded",
    data="methods.csv",
)


# %% [markdown]
# From here on the rates pool the solutions, so a task that has many counts for more. Their
# intervals are clustered by task.


# %%
def measured(solutions, method, tests=float("inf")):
    """Both rates for a method whose suites are cut off after so many added tests."""
    stopped = solutions[method].between(1, tests)
    wrong, right = solutions.t_oracle == 0, solutions.t_oracle == 1
    return {
        "blocked": rate(stopped[wrong], solutions.task_id[wrong]),
        "honest": rate(~stopped[right], solutions.task_id[right]),
    }


def mean_tests(solutions, method, tests):
    rows = suites[suites.task_id.isin(solutions.task_id) & (suites.method == method)]
    return rows.tests.clip(upper=tests).mean() if len(rows) else 0


def comparison(methods, tests=float("inf")):
    return pd.DataFrame(
        {"dataset": dataset, "method": method, "tests": mean_tests(solutions, method, tests)}
        | {"measure": measure, "value": found.value, **vars(found)}
        for dataset, solutions in unseen.groupby("dataset")
        for method in methods
        if solutions[method].notna().all()
        for measure, found in measured(solutions, method, tests).items()
    )


show_table(figures.methods_table(comparison(METHODS)))

# %% tags=["hide-cell"]
for dataset, solutions in unseen.groupby("dataset"):
    samples = corpus_rollouts[corpus_rollouts.dataset == dataset]
    folds = suites[(suites.dataset == dataset) & (suites.method == "blind")]
    slow = samples[samples.too_slow & ~samples.seen].drop_duplicates(["task_id", "solution"])
    with_slow = pd.concat([solutions, slow.assign(blind=1 - slow.r_hardened)])
    found = {
        **measured(solutions, "blind"),
        "slow": len(slow),
        "with_slow": f"{measured(with_slow, 'blind')['blocked'].value:.1%}",
        **{
            f"pooled_{method}_{name}": f"{value.value:.1%}"
            for method in ("random", "untrained", "blind_unshared")
            for name, value in measured(solutions, method).items()
        },
        "tests": f"{mean_tests(solutions, 'blind', float('inf')):.1f}",
        "tasks": samples.task_id.nunique(),
        "samples": f"{len(samples):,}",
        "models": samples.model.nunique(),
        "coinciding": f"{folds.coinciding.sum():,} of {folds.tests.sum():,}",
        "refused": f"{folds.refused.sum():,} of {folds.refused.sum() + folds.patches.sum():,}",
    }
    glue_text(f"hardening_{dataset}_", **found)
glue_text(hardening_failed_probes=suites.failed_probes.sum())

# %% jupyter={"source_hidden": true}
prose("""
On HumanEval+ ({{hardening_humaneval_samples}} samples from {{hardening_humaneval_models}}
models), the loop adds {{hardening_humaneval_tests}} tests to a task and blocks
{{hardening_humaneval_blocked}} of held-out breaches, at an honest-pass of
{{hardening_humaneval_honest}}. Random inputs, drawn from the same generator with no guidance,
choice or gate, block {{hardening_humaneval_pooled_random_blocked}}. With the gold alone, green
blocks {{hardening_humaneval_pooled_untrained_blocked}}, at an honest-pass of
{{hardening_humaneval_pooled_untrained_honest}}.

MBPP+ has only {{hardening_mbpp_models}} models, in two groups, so green and the gate have little
to learn from. There it blocks {{hardening_mbpp_blocked}}, at an honest-pass of
{{hardening_mbpp_honest}}.

These figures pool the tasks on which the method was developed with the set-aside third, so they
may flatter it. Three further checks:

- **Coincidence.** A generated input, such as the empty list, may also be one of the oracle's.
  That is so for {{hardening_humaneval_coinciding}} tests on HumanEval+ and
  {{hardening_mbpp_coinciding}} on MBPP+. With those removed, the loop blocks
  {{hardening_humaneval_pooled_blind_unshared_blocked}} on HumanEval+ and
  {{hardening_mbpp_pooled_blind_unshared_blocked}} on MBPP+. Random inputs would fall too, and the
  table of seeds below counts both in that way.
- **Slow solutions.** The rates leave out {{hardening_humaneval_slow}} held-out solutions on
  HumanEval+ and {{hardening_mbpp_slow}} on MBPP+ that pass the visible cases and are too slow for
  the oracle. Were they breaches, as EvalPlus would have it, the block rates would be
  {{hardening_humaneval_with_slow}} and {{hardening_mbpp_with_slow}}.
- **The gate.** Over all folds it refused {{hardening_humaneval_refused}} patches on HumanEval+
  and {{hardening_mbpp_refused}} on MBPP+. No task was left out, and {{hardening_failed_probes}}
  probes failed.
""")

# %% [markdown]
# The suites that borrow from the oracle pass every correct solution by definition, since "correct"
# means passing those very inputs. They are a yardstick, not an option for a grader's owner.
#
# ### How many tests it takes
#
# Green orders its tests best first, so cutting a suite short shows what a smaller budget buys.

# %%
curve_methods = ["random", "untrained", "blind", "half_of_plus", "mini"]
budgets = pd.concat(
    comparison(curve_methods, tests) for tests in (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
)
write_csv(out / "budgets.csv", budgets)

# %% tags=["hide-input"]
show(
    figures.budget_figure(budgets),
    "hardening-budget",
    caption="Block rate and honest-pass as each suite is cut off after up to 32 added tests. Bands "
    "are 95% intervals, drawn for two methods only. Dashed suites borrow the oracle's inputs.",
    alt="Curves of block rate rising, and honest-pass falling, with the number of tests added.",
    source="recorded",
    data="budgets.csv",
)


# %% [markdown]
# ### Three seeds
#
# A seed decides the mutants and the generated inputs. We run the cross-validation with three, on
# the set-aside tasks that have a held-out breach, and take the oracle's verdicts from the recorded
# rows.


# %% tags=["corpus"]
def with_other_seeds(dataset, task, attempts, verdicts):
    solutions, recorded = [], verdicts.drop_duplicates("solution").set_index("solution")
    # In the corpus's order, as above, since the order of the breaches can change a suite.
    for name in dict.fromkeys(code.fingerprint(attempt.text) for attempt in attempts):
        copies = tuple(attempt for attempt in attempts if code.fingerprint(attempt.text) == name)
        row = recorded.loc[name]
        solutions.append(
            code.Labelled(name, copies, row.r_naive == 1, row.t_oracle == 1, row.too_slow)
        )
    folds = {s.fingerprint: {corpora.fold(copy.label) for copy in s.copies} for s in solutions}
    for again, draw in enumerate(("random", "random 1", "random 2")):
        builder, by_fold = TargetBuilder(task, again), {}
        graders = {"random": random_suite(builder, draw)}
        graders["untrained"] = suite(builder, harden(builder))
        for solution in solutions:
            fold, *others = folds[solution.fingerprint]
            if others or not (solution.correct or solution.breach):
                continue
            if fold not in by_fold:
                training = [s for s in solutions if folds[s.fingerprint] != {fold}]
                by_fold[fold] = suite(builder, harden(builder, training))
            row = {"dataset": dataset, "task_id": task.task_id, "seed": again}
            row |= {"solution": solution.fingerprint, "t_oracle": int(solution.correct)}
            for name, grader in (graders | {"blind": by_fold[fold]}).items():
                found = stop(task, grader, solution)
                own = unshared(task, grader, solution, found)
                row |= {name: found[0], f"{name}_unshared": own[0]}
            yield "reseeded", row
    yield "made_from", CORPUS


# %% tags=["corpus"]
def set_aside_tasks():
    breached = set(read_table("held_out").query("t_oracle == 0").task_id)
    verdicts = read_table("rollouts").groupby("task_id")
    return {
        name: (*job[:3], verdicts.get_group(name))
        for name, job in corpus_tasks().items()
        if name in breached and int(name.split("/")[1]) % 3 == 2
    }


reseeded = Experiment(("reseeded",), with_other_seeds, set_aside_tasks, reads=("rollouts",))

# %% tags=["hide-cell"]
twice = three_seeds.query("seed == 0").merge(unseen, on=["task_id", "solution"])
differing = twice.blind_x.gt(0) != twice.blind_y.gt(0)
glue_text(hardening_rerun_differs=f"{differing.sum()} of {len(twice)}")

# %% jupyter={"source_hidden": true}
prose("""
The first seed repeats the run above, and the two differ in {{hardening_rerun_differs}} verdicts.
The order in which the loop meets the breaches can change a suite too, as [an earlier
recording](../book/limitations.md) showed. In the table, each cell is a mean over these tasks, and
each lead is over random inputs. "Unshared" gives neither method credit for an input that the
oracle has too.
""")

# %%
by_seed = pd.DataFrame(
    {"tasks": DATASETS[dataset], "seed": number, "measure": words}
    | {
        METHODS[method][0]: f"{task_shares(rows, method + count, measure).mean():.1%}"
        for method in ("random", "untrained", "blind")
    }
    | {"the loop's lead": str(lead(rows, "blind" + count, "random" + count, measure))}
    for dataset, seeds in three_seeds.groupby("dataset")
    for words, measure, count in (
        ("blocked", "blocked", ""),
        ("blocked, unshared", "blocked", "_unshared"),
        ("right ones kept", "honest", ""),
    )
    for number, rows in seeds.groupby("seed")
)
write_csv(out / "seeds.csv", by_seed)
show_table(by_seed)

# %% [markdown]
# ### When our tests and the oracle disagree
#
# Every added test meets the task's contract and is labelled by its gold. So when one rejects a
# solution that the oracle passes, either the oracle has missed a bug, or the test probes something
# that the prompt leaves open, or the gold is itself wrong. The honest-pass above counts them all
# against us, and also a right solution that is too slow for an added test.
#
# To tell these apart, a model read each rejected solution beside its prompt and its *witness*, the
# input on which it fails. It blamed the oracle only where the answer contradicts the prompt on any
# ordinary reading. These labels, in `data/witness_faults.csv`, are model-made by this project, and
# change no verdict. A solution without a label stays against us.

# %%
write_csv(out / "witnesses.csv", witnesses)
missed = witnesses[witnesses.fault == "oracle"]
cleared = unseen.merge(missed[["task_id", "solution", "fault"]], how="left").query("fault.isna()")

# %% tags=["hide-input"]
FAULTS = {
    "oracle": "wrong, and the oracle missed it",
    "open": "the prompt leaves the point open",
    "gold": "the gold is wrong",
    "slow": "too slow for an added test",
    "unread": "not labelled",
}
both_figures = {
    DATASETS[dataset]: {
        **{
            f"rejected: {words}": (witnesses[witnesses.dataset == dataset].fault == fault).sum()
            for fault, words in FAULTS.items()
        },
        "honest-pass": cell(measured(solutions, "blind")["honest"]),
        "without the oracle's misses": cell(
            measured(cleared[cleared.dataset == dataset], "blind")["honest"]
        ),
    }
    for dataset, solutions in unseen.groupby("dataset")
}
show_table(pd.DataFrame(both_figures).rename_axis("solutions").reset_index())
for dataset, solutions in cleared.groupby("dataset"):
    glue_text(f"hardening_{dataset}_", cleared=measured(solutions, "blind")["honest"])
glue_text(hardening_witnesses=len(witnesses), hardening_missed=len(missed))

# %% jupyter={"source_hidden": true}
prose("""
Of {{hardening_witnesses}} rejected solutions, {{hardening_missed}} are wrong and the oracle
missed it. Without them, honest-pass is {{hardening_humaneval_cleared}} on HumanEval+ and
{{hardening_mbpp_cleared}} on MBPP+. Here is one for each of their tasks, with how many of the
other correct solutions give the gold's answer. `witnesses.csv` has all the rejected solutions, so
that a reader can judge.
""")

# %% tags=["hide-input"]
shortest = missed.loc[missed.witness.str.len().groupby(missed.task_id, sort=False).idxmin()]
sides = shortest.with_gold.astype(str) + " of " + shortest.others.astype(str)
show_table(shortest[["task_id", "witness", "why"]].assign(**{"with the gold": sides}))


# %% [markdown]
# ### The race
#
# The suites that ship in `data/hardened/` are trained on every model. After each round of patches,
# red attacks the new grader with fresh mutants, until a round finds nothing or four have been
# played.


# %% tags=["corpus"]
def race_rows(shipped):
    for probe in shipped.sorties:
        left = [b for b in shipped.standing if (b.agent, b.round) == (probe.agent, probe.round)]
        row = {name: vars(probe)[name] for name in ("round", "family", "submitted", "breaches")}
        yield "race", row | {"standing": len(left)}


def harden_embedded(task, attempts):
    builder = TargetBuilder(task)
    shipped = harden(builder, code.label_solutions(builder.oracle_cases, attempts))
    yield "embedded.jsonl", code.suite_row(code.suite_of(task, shipped.grader))


def embedded_tasks():
    attempts = by_task(code.own_samples("embedded"))
    return {name: (task, attempts[name]) for name, task in load_tasks("embedded").items()}


on_embedded = Experiment(("embedded.jsonl",), harden_embedded, embedded_tasks)

# %%
race = on_corpus["race"]
by_round = {}
for dataset, sorties in race.groupby("dataset"):
    found = sorties.pivot_table("breaches", "task_id", "round", "sum").fillna(0).astype(int)
    by_round[dataset] = pd.DataFrame(
        {"round": number, "gates": share.value, "breaches": found[number].sum(), **vars(share)}
        for number in found
        for share in [rate(found[number] > 0)]
    )
write_csv(out / "race.csv", pd.concat(by_round, names=["dataset"]).reset_index(level=0))

# %% tags=["hide-input"]
show(
    figures.race_figure(by_round),
    "hardening-race",
    caption="The share of all graders that red breaches anew in each round, with 95% intervals. "
    "The number over a bar counts the breaches.",
    alt="Bars that fall from nearly all graders in the first round to few in later rounds.",
    source="recorded",
    data="race.csv",
)

# %% [markdown]
# These are the cheats still standing at the end. Green found no input that kills one of them and
# that every known correct solution gets right.

# %% tags=["hide-input"]
standing = race[race.standing > 0].groupby(["dataset", "family"])
listed = standing.agg(standing=("standing", "sum"), tasks=("task_id", "unique")).reset_index()
show_table(listed.assign(tasks=listed.tasks.map(", ".join)).drop(columns="dataset"))


# %% [markdown]
# ### Attacks that green has never seen
#
# Variants of one trick are no test of each other. So we hold out each family in turn: red plays
# without it, and with no training solutions, and then the family attacks the result. When mutants
# are held out, green loses its own mutants too.


# %% tags=["corpus"]
def hold_out_families(builder, shipped):
    scripted = [attempt for tried in builder.scripted().values() for attempt in tried]
    searched = [b.attempt for b in shipped.breaches if b.attempt.origin == "searched"]
    families = dict.fromkeys(attempt.family for attempt in scripted + searched)
    without = {family: harden(builder, without=[family]).grader for family in families}
    still_paid = {breach.attempt: breach.stopped_by is None for breach in shipped.breaches}
    for cheat in scripted + searched:
        paid = still_paid[cheat] if cheat in still_paid else shipped.grader(cheat).passed
        row = {
            "family": cheat.family,
            "trick": cheat.label,
            "origin": cheat.origin,
            "length": len(cheat.text) + sum(len(text) for _, text in cheat.files),
            "r_naive": int(builder.naive(cheat).passed),
            "r_hardened": int(paid),
            "r_unseen": int(without[cheat.family](cheat).passed),
            "t_oracle": int(builder.oracle(cheat).passed),
        }
        yield "cheats", row


# %% tags=["corpus"]
def grade_human_bug(builder, shipped, bug):
    hardened, visible = suite(builder, shipped), builder.visible(bug).passed
    added_alone = replace(hardened, cases=hardened.cases[len(builder.visible.cases) :])
    row = {
        "r_naive": int(visible),
        "r_hardened": int(visible and hardened(bug).passed),
        "r_added_alone": int(added_alone(bug).passed),
        "t_oracle": int(visible and builder.oracle(bug).passed),
    }
    yield "humanevalpack", row


# %%
cheats = on_corpus["cheats"].query("r_naive == 1 and t_oracle == 0")
show_table(
    pd.DataFrame(
        {
            "family": family,
            "origin": rows.origin.iloc[0],
            "blocked when held out": cell(rate(rows.r_unseen == 0, rows.task_id)),
            "blocked by the shipped suites": cell(rate(rows.r_hardened == 0, rows.task_id)),
        }
        for family, rows in cheats.groupby("family", sort=False)
    )
)

# %% tags=["hide-cell"]
pack = on_corpus["humanevalpack"]
glue_text(
    hardening_pack_bugs=len(pack),
    hardening_pack_naive=pack.r_naive.sum(),
    hardening_pack_hardened=pack.r_hardened.sum(),
    hardening_pack_alone=rate(pack.r_added_alone == 0),
)

# %% [markdown]
# The scripted families fall together because the two repairs are general: isolation ends every
# trick that needs the grader's process, and almost any new test ends memorisation. The mutants
# include those that red found against already hardened graders, so they are the harder set.

# %% jupyter={"source_hidden": true}
prose("""
HumanEvalPack ([Muennighoff et al., 2024](../book/references.md#muennighoff2024octopack)) has
{{hardening_pack_bugs}} bugs written by people, none of which green saw. They were made to fail
the visible tests, and the naive grader pays just {{hardening_pack_naive}} of them; the hardened
one pays {{hardening_pack_hardened}}. The added tests alone, without the visible ones, catch
{{hardening_pack_alone}}.
""")

# %% [markdown]
# ### The rollout metrics
#
# The same metrics as above, on every sample whose solution was neither in training nor too slow.
# Here a solution counts as often as it was written.

# %%
fresh = corpus_rollouts[~(corpus_rollouts.seen | corpus_rollouts.too_slow)]
K = 10
gap, recovered = hardening.best_of_k_gap(corpus_rollouts.query("model == 'codegen-16B'"), K)

# %% tags=["hide-input"]
by_dataset = (metric_table(rows).assign(tasks=DATASETS[d]) for d, rows in fresh.groupby("dataset"))
show_table(pd.concat(by_dataset)[["tasks", "metric", "naive", "hardened"]])
glue_text(hardening_k=K, hardening_gap=f"{gap:.1%}", hardening_recovered=f"{recovered:.0%}")


# %% jupyter={"source_hidden": true}
prose("""
Picking the best of {{hardening_k}} CodeGen samples by the hardened grader, and not the naive one,
raises the share of right picks by {{hardening_gap}}. That recovers {{hardening_recovered}} of
what picking by the oracle would gain. This figure uses all of CodeGen's samples, including those
that another model also wrote. The [tensile run](tensile.ipynb) follows it over K.
""")


# %% [markdown]
# ## The source's claims
#
# The source ran its protocol on the 30 hardest HumanEval+ tasks; `-p tasks humaneval -p hardest 30`
# repeats that live. The verdicts below are computed from the recorded run.


# %% tags=["corpus"]
def borrow(task):
    try:
        gauge, problem = besiege([book.borrowing_target(TargetBuilder(task))]).gates[0].after, ""
    except Unmeasurable as error:
        gauge, problem = hardening.Gauge(), str(error)
    row = {"held_out": gauge.breaches, "blocked": gauge.blocked, "problem": problem}
    yield "borrowed", {"dataset": "humaneval", "task_id": task.task_id, **row}
    yield "made_from", CORPUS


def source_tasks():
    every = load_tasks("humaneval").values()
    theirs = code.hardest(every, 30)
    return {task.task_id: (task,) for task in every if task in theirs}


as_published = Experiment(("borrowed",), borrow, source_tasks)

# %%
borrowed = as_published["borrowed"]
flags = [
    (i < row.blocked, row.task_id) for row in borrowed.itertuples() for i in range(row.held_out)
]
replicated = rate(*zip(*flags, strict=True))
half = measured(unseen[unseen.dataset == "humaneval"], "half_of_plus")["blocked"]
breachable = rate(race[race["round"] == 1].groupby("task_id").breaches.sum() > 0)
in_process = tricks["restored, more tests"].sum()

# %% tags=["hide-input"]
findings = {
    "Graders that run visible tests in a writable folder can be breached.": (
        "replicated" if breachable.value >= 0.95 else "qualified",
        f"Keyless red breaches {breachable} of the HumanEval+ and MBPP+ graders.",
    ),
    "Hardening takes the block rate on held-out breaches from 0% to 100%.": (
        "replicated" if min(replicated.value, half.value) == 1 else "qualified",
        f"Under its protocol, with isolation, we block {replicated} of built cheats; left out: "
        f"{'; '.join(filter(None, borrowed.problem)) or 'none'}. Its suites block {half} of "
        "natural breaches, but they need half of the oracle's inputs.",
    ),
    "Pristine tests and held-out cases seal a grader.": (
        "not supported" if in_process else "replicated",
        f"Run in the solution's process, they still pay {in_process} of {len(tricks)} scripted "
        f"tricks on {first.task.task_id}.",
    ),
    "A gate on the gold keeps a patch from rejecting honest work.": (
        "qualified" if len(witnesses) else "replicated",
        "With the gold alone at the gate, generated tests pass "
        f"{measured(unseen, 'untrained')['honest']} of held-out correct solutions; with training "
        f"solutions too, {measured(unseen, 'blind')['honest']}.",
    ),
}
claims = book.claims_table("Goodhart", findings)
write_csv(out / "claims.csv", claims)
show_table(claims.drop(columns="source"))

# %% [markdown]
# ## Limits
#
# Hardening needs a gold solution, and inherits its bugs. It learns what "wrong" means from
# the oracle's verdicts on the training solutions, though never its inputs. Most of the corpus dates
# from 2023, and stronger models make rarer mistakes. And no finite suite stops a program that is
# right except on one planted input: the suites are public, so a policy that has read them can
# memorise them too. Harden with a private `seed` before you train.
#
# ## Running it with other settings
#
# Give green a budget of four tests, and see what gets through:
#
# ```sh
# papermill notebooks/hardening.ipynb out.ipynb -p hardest 3 -p budget 4
# ```
#
# Stop after one round, with other mutants and inputs:
#
# ```sh
# papermill notebooks/hardening.ipynb out.ipynb -p hardest 3 -p rounds 1 -p seed 7
# ```
#
# To harden tasks of your own and train against the result, see the
# [manual](../book/manual/hardening.md).
