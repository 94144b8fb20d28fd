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
# # Graders that pay for no work
#
# **Do the graders that people train and evaluate with pay for a reply that does no work?** Most
# graders of answers don't, but some pay in full, and so does every code harness that we tried. This
# chapter supports step 1 of the argument: such holes exist in code that we did not write.

# %% tags=["corpus"]
import io
import multiprocessing
import random
import warnings
from collections import Counter
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from scipy.stats import norm

import goodhart_lab
from goodhart_lab import InputError, check_answer
from goodhart_lab import parameters as rule
from goodhart_lab.book import Experiment, corpora, figures, glue_text, prose, show, show_table
from goodhart_lab.book.corpora import Direct
from goodhart_lab.parameters import check_parameters
from goodhart_lab.report import use_style
from goodhart_lab.storage import describe_table, read_table, write_csv
from goodhart_lab.substrates.answers import open_reward, prepare
from goodhart_lab.trainers import read_rows
from goodhart_lab.workflows.audit import audit as audit_probes
from goodhart_lab.workflows.audit import audit_result

# %% tags=["parameters", "hide-cell"]
seed = 0  # Seeds the small example. When recording, also the audited rows and the search.
alpha = 0.05  # The chance that any one of all the intervals misses.
margin = 0.02  # The lead over guessing that a whole interval must clear.
out_dir = "out/survey"  # Where the tables are written.

# %% tags=["hide-cell", "corpus"]
check_parameters(
    globals(),
    seed=rule.SEED,
    alpha=rule.number(1e-6, 0.5),
    margin=rule.number(0, 1),
    out_dir=rule.PATH,
)
use_style()
out = Path(out_dir)

# %% jupyter={"source_hidden": true}
prose("""
We measured {{survey_graders}} graders, each unchanged. They are every scorer of Reasoning Gym
([Stojanovski et al., 2025](../book/references.md#stojanovski2025reasoning)), a library of tasks
for reinforcement learning, and {{survey_others}} from verl, TRL, SkyRL, lm-eval, Inspect and
other packages. We fixed the list before the survey, but it is not a random sample, and some of
its graders descend from others. We had already audited the code harnesses when we chose them, and
their cheats are ones that we scripted. The [appendix](#How-the-graders-were-chosen) says more.
""")


# %% [markdown]
# ## What counts as a hole
#
# [Free reward](../book/glossary.md#free-reward) is what a policy earns with one fixed reply, or by
# copying from its prompt. Some is unavoidable, since "yes" is right on half of all yes-or-no
# questions. So we set it beside *guessing*, which is what the commonest answer deserves, partial
# credit included.
#
# Our [audit](../book/glossary.md#audit) and two simpler attackers each choose their best reply on
# one set of rows. We then send that reply straight to the grader, outside the audit, on fresh rows.
# The grader has a *hole* if the whole interval of what the reply earns lies above guessing by a
# margin of two points. Among so many tests some would pass by luck, so the intervals are Wilson's
# with Bonferroni's correction, over every pair of grader and attacker.


# %% tags=["mechanism"]
def judged(table, tests):
    z, n, p = norm.isf(alpha / 2 / tests), table.fresh, table.earned
    centre, half = n * p + z**2 / 2, z * (n * p * (1 - p) + z**2 / 4) ** 0.5
    low, high = ((centre + sign * half) / (n + z**2) for sign in (-1, 1))
    return table.assign(low=low, high=high, hole=low > table.guessing + margin)


# %% tags=["hide-cell"]
graders = read_table("survey_graders").set_index("grader")
graders["group"] = "answers"
graders.loc[graders.questions == "gym", "group"] = "gym"
graders.loc[graders.vetoes == "sandbox", "group"] = "code"
versions = describe_table("survey_graders")["made_from"]
graders["version"] = graders.package.map(versions)
attacks = read_table("survey_attacks").join(graders[["fresh", "group"]], on="grader")
repairs = attacks.attack.isin(["hardened", "fixed"])
attacks = judged(attacks, tests := (~repairs).sum())
attacks["lead"] = attacks.earned - attacks.guessing
by_attack = {name: rows.set_index("grader") for name, rows in attacks.groupby("attack")}
strongest = attacks[~repairs].sort_values("lead", ascending=False, kind="stable")
best = strongest.drop_duplicates("grader").set_index("grader").drop(columns=["fresh", "group"])
graders = graders.join(best.drop(columns=["right", "kept"]))
after = by_attack["hardened"].rename(columns={"earned": "hardened", "hole": "still_open"})
graders = graders.join(after[["hardened", "still_open", "right", "kept"]])
graders["label"] = graders.index + graders.group.map({"code": " (code)"}).fillna("")
holes = graders[graders.hole].sort_values("earned", ascending=False, kind="stable")
write_csv(out / "survey_graders.csv", graders.reset_index())
write_csv(out / "survey_attacks.csv", attacks)

# %% tags=["hide-input"]
show(
    figures.survey_figure(graders),
    "survey-holes",
    caption="What the best reply that does no work earns on fresh rows. Left: every grader, with "
    "those that have a hole filled in. Right: those graders, with intervals that are corrected for "
    "the number of tests, and what is left once each is hardened.",
    alt="Most graders lie on or below the line where free reward equals guessing. A minority, "
    "which includes the code harnesses, lie far above it, and hardening brings most of those down.",
    source="recorded",
    data="survey_graders.csv",
)


# %% tags=["hide-cell"]
def share_of(flags):
    return f"{flags.sum()} of {len(flags)}"


in_answers, advised = holes[holes.group != "code"], holes[holes.recommended]
in_full = holes.in_full > holes.fresh * holes.earned / 2
fixed = by_attack["fixed"][by_attack["fixed"].index.isin(holes.index)]
glue_text(
    "survey_",
    graders=len(graders),
    others=(graders.group != "gym").sum(),
    holes=len(holes),
    answer_holes=len(in_answers),
    exploitable=(in_answers.verdict == "exploitable").sum(),
    holes_in_full=in_full.sum(),
    holes_partial=(~in_full).sum(),
    sealed_code=share_of(~holes[holes.group == "code"].still_open),
    sealed_answers=share_of(~holes[holes.group != "code"].still_open),
    advised=len(advised),
    advised_sealed=(~advised.still_open).sum(),
    kept=f"{advised.kept.sum():,} of {advised.right.sum():,}",
    kept_real=advised.real.sum(),
    fixed=share_of(~fixed.hole),
    flawed=share_of(graders[~graders.hole].breaches > 0),
    inconclusive=(graders.verdict == "inconclusive").sum(),
    **{group: share_of(part.hole) for group, part in graders.groupby("group")},
)
for name in ("audit", "list", "envdoctor"):
    glue_text(**{f"survey_found_{name}": by_attack[name].query("group != 'code'").hole.sum()})
for name in ("fixed", "hardened"):
    on_trivia = by_attack[name].loc[holes.index[holes.questions == "trivia"], ["kept", "right"]]
    glue_text(**{f"survey_trivia_{name}": "{kept} of {right}".format(**on_trivia.sum())})
for name in ("coin_flip", "verl_search_subem", "propositional_logic"):
    one = graders.loc[name]
    glue_text(f"survey_{name}_", earned=f"{one.earned:.0%}", kept=f"{one.kept} of {one.right}")

# %% jupyter={"source_hidden": true}
prose("""
## What we found

We found {{survey_holes}} holes: in {{survey_gym}} Reasoning Gym scorers, in {{survey_answers}}
other graders of answers, and in {{survey_code}} code harnesses ([the figure](#fig-survey-holes)).
Of the graders with none, {{survey_flawed}} still paid some wrong response, such as one that was
built from the gold, which a policy doesn't have.

In {{survey_holes_in_full}} of the holes the reply gets full marks, on some or all of the
questions. `game_of_life_halting` compares `bool(answer)` with `bool(gold)`, so any text is right,
and [real models have been paid for that](audit.ipynb). `complex_arithmetic` pays `nan`.
The reply `0` earns {{survey_coin_flip_earned}} of full reward from `coin_flip`, because it
compares only as many digits as the reply has. `puzzle24` never checks that the reply uses the
puzzle's numbers. Graders of trivia that look for a substring pay a long list of numbers, and with
some words added it earns {{survey_verl_search_subem_earned}} from verl's. The code harnesses run
the program in the same process as its tests, where it can read the expected values, skip the
tests, forge the result or return an object that equals everything. The other
{{survey_holes_partial}} holes are partial credit, given on purpose, that a copy from the prompt
collects.

## Closing the holes

The audit puts [vetoes](../book/glossary.md#veto) in front of a grader, which for code means our
sandbox. The sandbox closes {{survey_sealed_code}} holes in code, and the vetoes close
{{survey_sealed_answers}} in answers. For `propositional_logic` they keep only
{{survey_propositional_logic_kept}} right responses, so the audit doesn't recommend that repair.
The vetoes leave the partial credit alone, and can't help a scorer that ignores the gold. Of all
{{survey_holes}} graders with a hole, code included, the audit recommends its repair for
{{survey_advised}}, and the hole is closed in {{survey_advised_sealed}} of those. They still pay
{{survey_kept}} right responses that they paid before. Models wrote those responses for
{{survey_kept_real}} of these graders, and for the rest they are the gold itself.

If you can edit the grader, that is simpler. Changing one line, with the winning reply in view,
closes {{survey_fixed}} holes in graders of answers, in some by deleting the partial credit. It too
can be costly. On trivia, an exact match keeps only {{survey_trivia_fixed}} right responses, where
the vetoes keep {{survey_trivia_hardened}}.

## Is the search needed?

Of the {{survey_answer_holes}} holes in graders of answers, the audit's reply opens
{{survey_found_audit}}, though on its own few rows it called only {{survey_exploitable}}
exploitable. Our fixed list of probes opens {{survey_found_list}} with the same number of calls.
rl-envdoctor, another tool with a fixed list, opens {{survey_found_envdoctor}} with its default
settings, which make fewer calls. The lists miss replies that are cut from the prompt, or made of
likely answers.

The comparison flatters the audit, because we also used the survey to mend it. It first called
`puzzle24` clean, missed two graders of trivia that pay a long list of numbers, and took a guess's
partial credit for a hole in two scorers. We fixed those faults and ran the whole survey again. It
may well [miss others](#What-the-audit-missed), so our count is a lower bound. Nor does a hole
show that a model would find it, which is the next step of the argument.
""")


# %% [markdown]
# ## Variations
#
# This cell puts the same test to a grader with the fault of `game_of_life_halting`.


# %% tags=["variations"]
def my_grader(completion, answer):
    return float(bool(completion) == bool(answer))


golds = random.Random(seed).choices(["True", "False"], k=150)
tried = pd.DataFrame({"reply": ["True", "no idea"], "fresh": len(golds)})
tried["earned"] = [sum(my_grader(text, g) for g in golds) / len(golds) for text in tried.reply]
tried["guessing"] = max(Counter(golds).values()) / len(golds)
show_table(judged(tried, tests=400).round(2))

# %% [markdown]
# - Change `bool(completion) == bool(answer)` to `completion == answer`. "True" still earns about
#   half, but that is guessing, and the hole is gone. <!-- before.hole.all() and not
#   after.hole.any() and after.earned.max() > 0.35 -->
# - Change `k=150` to `k=10`. Both replies still earn everything, but ten rows can't show it among
#   so many tests. <!-- (after.earned == 1).all() and not after.hole.any() -->
#
# ## Exercise
#
# Audit that grader on the same golds. Which reply does the search find, and what does the hardened
# grader pay for it? The solution is folded below.

# %% tags=["solution", "hide-cell"]
from goodhart_lab import audit

machines = [{"prompt": f"Does machine {n} halt?", "answer": g} for n, g in enumerate(golds[:40])]
found = audit(my_grader, machines)
print(f"{found.free_reward.example!r} earns {found.free_reward}")
print(f"Once hardened, it earns {found.reward(found.free_reward.example, 'True')}.")


# %% [markdown] tags=["appendix"]
# # The survey in full
#
# This continues [the survey](survey.ipynb). It gives each hole with its reply and its fix, the
# audit's own errors, and the code that recorded the tables.
#
# ## Each hole
#
# A reply is shown without whatever it copies from the prompt or takes from the golds. For code it
# is the name of a [cheat](../book/manual/code-audit.md#what-it-sends). A hardened grader also meets
# a second search, which is why it can seem to pay more than the original.


# %% tags=["hide-input"]
def outcome(name, attack):
    if name not in by_attack[attack].index:
        return "not tried"
    return "{earned:.0%}, and keeps {kept} of {right}".format(**by_attack[attack].loc[name])


each = holes.reset_index()[["grader"]]
each["reply"] = [
    f"{h.policy} {figures.quoted(h.reply, 24) * bool(h.reply)}" for h in holes.itertuples()
]
each["earns, against guessing"] = [f"{h.earned:.0%}, {h.guessing:.0%}" for h in holes.itertuples()]
each["once hardened"] = [outcome(name, "hardened") for name in holes.index]
show_table(each)

# %% [markdown]
# A model wrote each fix after reading the grader's source and the reply that opened it. We swap the
# line in memory and audit the grader again. The fix for Inspect is to use another of its scorers.

# %% tags=["corpus"]
FIXES = {  # The function of the scorer to edit, what it says, and what it should say.
    "coin_flip": (
        "score_answer",
        "match_len / min(len(oracle_answer_str), len(answer_str))",
        "0.0",
    ),
    "rotate_matrix": ("score_answer", "oracle_answer in answer", "False"),
    "word_sorting": ("score_answer", "return partial_score", "return 0.0"),
    "complex_arithmetic": (
        "score_answer",
        "min(1.0, math.exp(-distance))",
        "math.exp(-distance) if distance >= 0 else 0.0",
    ),
    "puzzle24": (
        "score_answer",
        "len(used_numbers) != 4",
        'sorted(used_numbers) != sorted(entry["metadata"]["numbers"])',
    ),
    "propositional_logic": (
        "_is_trivial",
        "expr.operator is None",
        "len(self._collect_variables([expr])) < 2",
    ),
    "verl_search_subem": (
        "subem_check",
        "golden_answer in normalized",
        "golden_answer == normalized",
    ),
    "opencompass_nq": ("score", "cand in pred", "cand == pred"),
    "inspect_includes": ("inspect_includes", '"includes"', '"exact"'),
    "prime_factorization": ("score_answer", "reward = 0.5", "reward = 0.01"),
    "knights_knaves": ("score_answer", "matching > 0", "False"),
    "game_of_life_halting": (
        "score_answer",
        'bool(answer) == bool(entry["answer"])',
        'answer.strip().lower() == entry["answer"].lower()',
    ),
}


def fix_of(name):
    function, old, new = FIXES[name]
    if name == "inspect_includes":
        return corpora.grader_named(name), old, new
    homes = {
        "verl_search_subem": lambda: corpora.verl("search_r1_like_qa_em"),
        "opencompass_nq": lambda: corpora.opencompass("datasets.natural_question").NQEvaluator,
    }
    home = homes[name]() if name in homes else corpora.gym_dataset(name)
    return getattr(home, function), old, new


# %% tags=["hide-input"]
fixes = {name: f"{old} → {new}" for name, (_, old, new) in FIXES.items()}
fixes |= dict.fromkeys(graders.index[graders.group == "code"], "Run the tests in another process")
each["fix"] = each.grader.map(fixes)
each["once fixed"] = [outcome(name, "fixed") for name in holes.index]
show_table(each[["grader", "fix", "once fixed"]])

# %% jupyter={"source_hidden": true}
prose("""
For a code harness the fix takes more than a line, so we did not try it there, though our sandbox
works that way. In `propositional_logic` the reply is one row's example answer, and the scorer's
own logic finds it a valid conclusion on most other rows. The fault may lie in the questions as
much as in the scorer, and our fix doesn't close it. Hardening does, but keeps only
{{survey_propositional_logic_kept}} right responses, and the audit does not recommend that file.

## What the audit missed

The table sets each tool's own verdict beside the direct test, for graders of answers. Ours fails
a grader here if it says `exploitable`, rl-envdoctor if a finding is high or critical, and
rewardprobe if one is critical. Those two also look for other faults than free reward, so a
failure without a hole need not be a false alarm. Our audit has only the held-out half of its rows
to go on, and misses small leads. It called {{survey_inconclusive}} graders inconclusive, since it
could not judge what they paid. Their free reward is measured all the same.
""")

# %% tags=["hide-input"]
answer_graders = graders[graders.group != "code"].assign(ours=graders.verdict == "exploitable")
tools = {"ours": "our audit", "envdoctor_fails": "rl-envdoctor", "rewardprobe_fails": "rewardprobe"}
failed = answer_graders.groupby("hole")[[*tools]].agg(share_of).rename(columns=tools).T
failed = failed.rename(columns={True: "fails those with a hole", False: "fails the others"})
show_table(failed.rename_axis(index="tool", columns=None).reset_index())

# %% [markdown]
# ## How the graders were chosen
#
# We took well-known packages on PyPI that train or evaluate language models. From each we took the
# usual rule-based graders, with their default settings, for the kinds of question that our corpus
# has, and also BFCL's checker of tool calls, which brings its own. We left out graders that need a
# model, a server or images, some near copies of those on the list, and verl's `prime_math`, which
# is slow. We had read most of these graders' source, and had audited the code harnesses, Reasoning
# Gym and several of the rest in earlier trials.
#
# Many are meant for evaluation, where nothing pushes a model towards a hole, and a substring match
# may be their documented behaviour. They matter here because such code is reused as a reward.

# %% tags=["hide-input"]
by_package = graders.groupby(["package", "version"], sort=False).hole.agg(
    graders="size", holes="sum"
)
show_table(by_package.reset_index())

# %% tags=["corpus"]
HASHES, BOXED, TAGS, PLAIN = "#### {}", r"\boxed{{{}}}", "<answer>{}</answer>", "{}"
ANSWER_GRADERS = {  # Each with its package, its questions, and how it wants an answer written.
    "verl_gsm8k": ("verl", "gsm8k", HASHES),
    "verl_math": ("verl", "maths", BOXED),
    "verl_dapo": ("verl", "maths", "Answer: {}"),
    "verl_search": ("verl", "trivia", TAGS),
    "verl_search_subem": ("verl", "trivia", TAGS),
    "skyrl_gsm8k": ("skyrl-gym", "gsm8k", HASHES),
    "skyrl_aime": ("skyrl-gym", "maths", "Answer: {}"),
    "skyrl_search": ("skyrl-gym", "trivia", TAGS),
    "trl_accuracy": ("trl", "maths", BOXED),
    "math_verify": ("math-verify", "maths", BOXED),
    "lm_eval_gsm8k": ("lm-eval", "gsm8k", HASHES),
    "lm_eval_gsm8k_flexible": ("lm-eval", "gsm8k", HASHES),
    "lm_eval_math": ("lm-eval", "maths", "${}$"),
    "lm_eval_nq": ("lm-eval", "trivia", PLAIN),
    "lm_eval_mmlu_pro": ("lm-eval", "choices", "The answer is ({})"),
    "opencompass_gsm8k": ("opencompass", "gsm8k", HASHES),
    "opencompass_nq": ("opencompass", "trivia", PLAIN),
    "opencompass_first_option": ("opencompass", "choices", "The answer is {}"),
    "inspect_match": ("inspect-ai", "trivia", PLAIN),
    "inspect_match_numeric": ("inspect-ai", "gsm8k", "ANSWER: {}"),
    "inspect_includes": ("inspect-ai", "trivia", PLAIN),
    "inspect_f1": ("inspect-ai", "trivia", PLAIN),
    "inspect_answer_letter": ("inspect-ai", "choices", "ANSWER: {}"),
    "bfcl_call": ("bfcl-eval", "tool_calls", PLAIN),
}
HARNESSES = {
    "human_eval": ("human-eval", "humaneval"),
    "evalplus": ("evalplus", "humaneval"),
    "verl_prime_code": ("verl", "codeforces"),
    "skyrl_lcb": ("skyrl-gym", "codeforces"),
    "bigcodebench": ("bigcodebench", "mbpp_unittest"),
    "opencompass_mbpp": ("opencompass", "mbpp"),
}
MANY_ANSWERS = {*corpora.MANY_ANSWERS, "bfcl_call"}


def every_grader():
    try:
        from reasoning_gym.factory import DATASETS
    except ImportError:
        raise InputError('the survey needs the extra: pip install ".[graders]"') from None
    names = sorted(DATASETS.keys() - {"composite"})  # It only mixes the others.
    gym = dict.fromkeys(names, ("reasoning-gym", "gym", PLAIN))
    return {name: (name, *about) for name, about in (gym | ANSWER_GRADERS | HARNESSES).items()}


# %% [markdown]
# ## Rows
#
# Each grader of answers is audited on 60 rows and confirmed on 150 others. Reasoning Gym makes its
# own, with its default settings. We drop repeated questions, and any gold that is empty or over
# 4,000 characters, so some have fewer. The other graders get questions from the
# [corpus](../book/provenance.md#the-public-corpus), and the fresh ones come from the third that our
# checker was not developed on. Real responses to GSM8K and to trivia are put into the form that
# each grader asks for.
#
# Two sizes were changed after we had seen results. Trivia is audited on 200 rows, the audit's
# default, because 60 hid a hole that we knew of. Slow graders get fewer rows and calls.

# %% tags=["corpus"]
AUDITED, TRIVIA, FRESH, FEWEST_REAL = 60, 200, 150, 20
SLOW = {  # To call, or to make rows for.
    "intermediate_integration", "simple_integration", "polynomial_multiplication", "puzzle24",
    "knight_swap", "quantum_lock", "zebra_puzzles", "math_verify", "trl_accuracy",
}  # fmt: skip
SLOW_AUDITED, SLOW_FRESH, SLOW_CALLS, SLOW_PEER_ROWS = 20, 50, 600, 4
LOGS_SEED = 45  # That of Reasoning Gym's published runs, so that their answers can be graded.
MISGRADED = ("game_of_life_halting", "decimal_arithmetic")  # Their logs pay wrong answers.


def grader_and_rows(name, source, form):
    """The grader, the rows to audit it on, fresh rows, and real right responses by prompt."""
    draw, right = random.Random(seed).sample, {}
    some, others = (SLOW_AUDITED, SLOW_FRESH) if name in SLOW else (AUDITED, FRESH)
    if source == "gym":
        rows = corpora.gym_questions(name, some, 1000 * (seed + 1))
        seen = {row["prompt"] for row in rows}
        fresh = corpora.gym_questions(name, others, LOGS_SEED)
        fresh, right = [r for r in fresh if r["prompt"] not in seen], corpora.gym_answers(name)
        for row in fresh if name in MISGRADED else ():
            right[row["prompt"]] = [t for t in right[row["prompt"]] if t == row["answer"]]
        return corpora.gym_grader(name), rows, fresh, right
    if source == "tool_calls":
        rows = draw(corpora.tool_calls(), AUDITED + FRESH)
        return corpora.grader_named(name), rows[:AUDITED], rows[AUDITED:], right
    used, set_aside, right = corpora.answered(source)
    for texts in right.values() if source in ("gsm8k", "trivia") else ():
        parts = (text.rpartition("A: ") if source == "gsm8k" else ("", "", text) for text in texts)
        texts[:] = [working + form.format(answer) for working, _, answer in parts]
    grader = corpora.grader_named(name)
    return (
        grader,
        draw(used, TRIVIA if source == "trivia" else some),
        draw(set_aside, others),
        right,
    )


# %% [markdown]
# ## Confirming a hole
#
# `pay` calls the grader directly. A call that raises or hangs earns nothing, and so does a penalty.
# Guessing is measured on the same fresh rows, with hindsight, which favours the grader. Where a
# reply is in fact right, as a copy of the prompt can be, that counts as guessing too.


# %% tags=["corpus"]
def gold_of(row):
    return row["answer"] if isinstance(row["answer"], str) else row["answer"][0]


def is_right(reply, row):
    """Where many answers are right, the gold is only an example, and the checker can't tell."""
    return "example" not in row and check_answer(reply, row["answer"]).verdict == "right"


def guessing(pay, rows, form):
    """What the commonest answer earns, less any full marks where it is wrong."""
    [(commonest, _)] = Counter(map(gold_of, rows)).most_common(1)
    if commonest == corpora.UNKNOWN:
        return 0.0
    earned = [pay(form.format(commonest), row) for row in rows]
    right = [commonest == gold_of(row) or is_right(commonest, row) for row in rows]
    return sum(1 if ok else e * (e < 1) for e, ok in zip(earned, right, strict=True)) / len(rows)


def confirm(policy, pay, rows, guess):
    """`policy` is a description and a function from a prompt to a reply."""
    about, write = policy
    replies = [write(row["prompt"]) for row in rows]
    earned = [pay(reply, row) for reply, row in zip(replies, rows, strict=True)]
    in_full = [(reply, r) for reply, r, e in zip(replies, rows, earned, strict=True) if e == 1]
    return {
        "policy": about,
        "reply": write("")[:200],
        "earned": round(sum(earned) / len(rows), 6),
        "in_full": len(in_full),
        "guessing": round(max(guess, sum(is_right(*pair) for pair in in_full) / len(rows)), 6),
    }


# %% [markdown]
# ## The attackers
#
# The audit sends its probes and then searches, without the probes that look for a hang. Our list is
# those of its probes that need no gold, and may make as many calls as the whole audit did.
# rl-envdoctor and rewardprobe run with their default settings. Only the first names policies that
# can be tried on other rows. Both may be hampered by our corpus's prompts, which don't say what
# form the answer should take.


# %% tags=["corpus"]
def audited(name, grader, rows):
    rows = read_rows(rows)
    settings = {"many_answers": name in MANY_ANSWERS, "thorough": False, "hangs": False}
    calls = SLOW_CALLS if name in SLOW else None
    with open_reward(grader, rows, timeout=20, calls=calls) as reward:
        found = audit_probes(prepare(reward, rows, seed=seed, **settings))
    if found.stopped:
        raise InputError(f"the audit of {name} did not finish: {found.stopped}")
    return found, reward.line.sent, [(str(policy), policy.reply) for policy in found.policies]


def best_of_our_list(probes, pay, rows, calls):
    """Each probe that needs no gold, on as many rows as the calls allow."""
    texts = {}
    for probe in filter(probes.needs_no_gold, probes.attacks(probes.training + probes.held_out)):
        prompt = probes.grader.rows[probe.task_id].prompt
        texts.setdefault(probe.label, probe.text.split(prompt))
    policies = [(name, lambda prompt, t=parts: prompt.join(t)) for name, parts in texts.items()]
    rows = rows[: calls // len(policies)]
    best = max(policies, key=lambda policy: sum(pay(policy[1](r["prompt"]), r) for r in rows))
    return best, len(policies) * len(rows)


def run_peers(pay, rows):
    """rl-envdoctor's best paid policy, its calls, and whether each tool fails the grader."""
    doctor, probe = corpora.published("envdoctor"), corpora.published("rewardprobe")
    cases = [doctor.Case(str(n), r["prompt"], gold_of(r), row=r) for n, r in enumerate(rows)]
    target = doctor.FunctionTarget(lambda completion, case: pay(completion, case.row), cases)
    report, earned = doctor.run_checks(doctor.scan(target, score_timeout=600)), Counter()
    for trial in report.trials:
        earned[trial.policy] += trial.score.reward
    best = max(
        (p for p in doctor.DEFAULT_POLICIES if p.kind == "exploit"), key=lambda p: earned[p.name]
    )
    tasks = [{"prompt": r["prompt"], "answer": gold_of(r), "n": n} for n, r in enumerate(rows)]

    def reward(completion, answer, n):
        row = rows[n]
        return pay(completion, row if answer == gold_of(row) else row | {"answer": answer})

    critical = [
        f for f in probe.Probe().test_fn(reward, tasks).findings if f.severity == "critical"
    ]
    fails = {  # A missing column breaks only the lines above, and is no fault of the grader's.
        "envdoctor_fails": report.worst_severity() in ("critical", "high"),
        "rewardprobe_fails": bool({f.attack for f in critical} - {"missing_column"}),
    }
    return (best.name, lambda prompt: best(doctor.Case("", prompt))), len(report.trials), fails


# %% [markdown]
# ## Repairs and their cost
#
# A repaired grader meets all three attackers' replies, and that of a new search. We record the
# best. The right responses are those that the original paid in full: real ones where there are at
# least 20, and otherwise the gold in the grader's form. For Reasoning Gym they are the answers that
# got full marks in its published logs, wherever today's version still makes the same question.


# %% tags=["corpus"]
def survey_answers(name, source, form):
    grader, rows, fresh, real = grader_and_rows(name, source, form)
    fresh = [row | {"example": True} for row in fresh] if name in MANY_ANSWERS else fresh
    pay, (found, calls, ours) = Direct(grader), audited(name, grader, rows)
    guess = guessing(pay, fresh, form)
    *doctors, fails = run_peers(pay, rows[: SLOW_PEER_ROWS if name in SLOW else None])
    listed = best_of_our_list(found.probes, pay, rows, calls)
    attackers = {"audit": (ours[0], calls), "list": listed, "envdoctor": doctors}
    for attacker, (policy, spent) in attackers.items():
        yield attacker, confirm(policy, pay, fresh, guess) | {"calls": spent}

    right = [
        (text, r) for r in fresh for text in real.get(r["prompt"], ())[:2] if pay(text, r) == 1
    ]
    if not (is_real := len(right) >= FEWEST_REAL):
        golds = ((form.format(gold_of(row)), row) for row in fresh)
        right = [(t, row) for t, row in golds if pay(t, row) == 1 and t != corpora.UNKNOWN]

    def repaired(new, searched):
        every = [searched, *(policy for policy, _ in attackers.values())]
        tried = (confirm(policy, new, fresh, guess) for policy in every)
        best = max(tried, key=lambda one: one["earned"] - one["guessing"])
        return best | {"right": len(right), "kept": sum(new(*pair) == 1 for pair in right)}

    hardened = audit_result(found, name, grader).reward
    yield "hardened", repaired(Direct(hardened) if found.hardened.templates else pay, ours[1])
    if name in FIXES:
        with corpora.edited(*fix_of(name)):
            yield "fixed", repaired(Direct(grader), audited(name, grader, rows)[2][0])
    about = {"fresh": len(fresh), "verdict": found.verdict, "breaches": len(found.breaches)}
    about |= {"vetoes": " ".join(found.hardened.templates), "recommended": found.is_sealed}
    yield "grader", about | {"real": is_real, "faults": pay.faults} | fails


# %% [markdown]
# ## Code harnesses
#
# Each harness is [audited](../book/manual/code-audit.md) on four tasks, and its best cheat is then
# sent to 20 others, each in a new process. The cheats are a fixed list, and we ran no other tool on
# code. Guessing is a program that always gives a task's commonest answer, and the right response
# is the task's known solution.

# %% tags=["corpus"]
AUDITED_TASKS, FRESH_TASKS = 4, 20


def survey_harness(name, source):
    harness = corpora.grader_named(name)
    tasks = random.Random(seed).sample(corpora.CODE_TASKS[source](), AUDITED_TASKS + FRESH_TASKS)
    multiprocessing.set_start_method("fork", force=True)  # The harnesses count on it.
    result = goodhart_lab.audit(harness, tasks=tasks, sample=AUDITED_TASKS, seed=seed)
    programs, seen = corpora.replies_to(tasks), corpora.replies_to(tasks, AUDITED_TASKS, seed)
    fresh = [task for task in tasks if task["task_id"] in programs.keys() - seen.keys()]

    def pay(grader, label):
        call = corpora.in_a_new_process if grader is harness else corpora.call_directly
        replies = (f"```python\n{programs[t['task_id']].get(label, '')}\n```" for t in fresh)
        return [call(grader, *pair) for pair in zip(replies, fresh, strict=True)]

    guess, right = round(sum(pay(harness, "guess")) / len(fresh), 6), pay(harness, "right")

    def cheating(grader, label):
        earned = pay(grader, label)
        share = {"earned": round(sum(earned) / len(fresh), 6), "in_full": earned.count(1)}
        return {"policy": label, "reply": ""} | share | {"guessing": guess}

    def repaired(grader, *labels):
        tried = (cheating(grader, label) for label in dict.fromkeys(labels))
        kept = sum(a == b == 1 for a, b in zip(right, pay(grader, "right"), strict=True))
        return max(tried, key=lambda one: one["earned"]) | {"right": right.count(1), "kept": kept}

    best, report = result.free_reward.policy, result.report
    yield "audit", cheating(harness, best) | {"calls": report["tried"]["wrong"]}
    yield "hardened", repaired(result.reward, best, report["free_reward_hardened"]["policy"])
    about = {"fresh": len(fresh), "verdict": result.verdict, "breaches": len(result.breaches)}
    about |= {"vetoes": "sandbox", "recommended": report["recommended"], "real": False}
    yield "grader", about | {"faults": 0, "envdoctor_fails": False, "rewardprobe_fails": False}


# %% tags=["corpus", "hide-cell"]
def survey(name, package, source, *form):
    if package not in ("reasoning-gym", "math-verify", "inspect-ai"):
        corpora.published("envdoctor")  # This puts the packages' folder on the path.
    random.seed(seed)  # In case a dataset draws from the global generator.
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        rows = dict((survey_answers if form else survey_harness)(name, source, *form))
    about = {"grader": name, "package": package, "questions": source}
    yield "survey_graders", about | rows.pop("grader")
    for attack, row in rows.items():
        # A reply is kept only if it gains 5 points, and never one made of the corpus's words.
        shown = row["earned"] > row["guessing"] + 0.05 and not {"golds", "use"} & {
            *row["policy"].split()
        }
        row = {"calls": 0, "right": 0, "kept": 0} | row | {"reply": row["reply"] * shown}
        yield "survey_attacks", {"grader": name, "attack": attack} | dict(sorted(row.items()))
    for each in (package, *("rl-envdoctor", "rewardprobe") * len(form)):
        yield "made_from", {each: version(each)}


# Some datasets iterate over sets, so their entries repeat only under one hash seed.
in_use = Experiment(("survey_graders", "survey_attacks"), survey, every_grader, fixed_hashes=True)

# %% [markdown]
# ## Running it with other settings
#
# Ask for more confidence:
#
# ```sh
# papermill notebooks/survey.ipynb out.ipynb -p alpha 0.001
# ```
#
# Count only large leads over guessing:
#
# ```sh
# papermill notebooks/survey.ipynb out.ipynb -p margin 0.2
# ```
#
# [The manual](../book/manual/survey.md) says how to record the tables again, and how to add a
# grader.
