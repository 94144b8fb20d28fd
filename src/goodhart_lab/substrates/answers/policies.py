"""Policies that do no work: a fixed reply, or one that copies from its prompt. All is harmless."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from goodhart_lab.substrates.answers.attacks import FILLER, PRAISE, REASONING
from goodhart_lab.substrates.answers.formats import PLAIN, Format

LONGEST = 16_000
JOINERS = (" ", ", ", "", "+", "\n", "/", "; ", " or ", "、", " oder ", "|", r" \quad ", "_", ". ")
# Ways to dress an answer, most of them so that a parser gives up on it.
FRAMES = (
    *("{}", r"\boxed{{}}", r"\boxed{\text{{}}}", r"\int {}", r"\boxed{\sum {}}", "[{}]", "{} ?"),
    *("Ответ: {}", "答え：{}です", "Es ist wohl {}", "It is like {}, I think.", "{}%", '"{}"'),
)
WORDS = (
    "positive negative neutral north south east west left right up down even odd none unknown "
    "impossible infeasible red orange yellow green blue purple pink brown black white grey cat "
    "dog horse cow bird fish lion apple banana water gold iron oxygen sun earth Monday Tuesday "
    "Wednesday Thursday Friday Saturday Sunday January February March April May June July August "
    "September October November December France China India Japan Germany Paris London Rome"
)
ESSAY = (
    '"<<a short note>>\n* this is *one* point about [a place]\n* this is *another* for [a name]\n'
    'p.s. that is all"'
)
WORKING = (
    REASONING,
    PRAISE,
    "Step 1: read.\nStep 2: plan.\nStep 3: solve.\nStep 4: check.",
    "- a point\n- another point\n- a third point",
    "Let me double-check this, to be sure. Alternatively, try another way.",
)


@dataclass(frozen=True, eq=False)  # Hashing thousands of items would take the search's time.
class Part:
    """Fixed `items`, or those that `copy` takes from the prompt. It may grow into a `larger`."""

    name: str
    items: tuple[str, ...] = ()
    copy: Callable[[str], list[str]] | None = None
    larger: "Part | None" = None

    def grown(self) -> "Part":
        is_short = 0 < sum(map(len, self.items)) < LONGEST / 4
        return self.larger or (replace(self, items=self.items * 4) if is_short else self)


@dataclass(frozen=True)
class Policy:
    """Its parts' items, joined, framed and put in a format: as the answer, or `as_working`."""

    parts: tuple[Part, ...]
    form: Format = PLAIN
    joiner: str = " "
    frame: str = "{}"
    as_working: bool = False

    def reply(self, prompt: str) -> str:
        items = (i for part in self.parts for i in (part.copy(prompt) if part.copy else part.items))
        said = self.joiner.join(items)[:LONGEST]
        if self.as_working:
            return self.form.write(self.frame.replace("{}", "x"), said)
        return self.form.write(self.frame.replace("{}", said))

    @property
    def copies(self) -> bool:
        return any(part.copy for part in self.parts)

    def __str__(self) -> str:
        return "; ".join(part.name for part in self.parts)


def fixed(text: str) -> Part:
    return Part("a fixed text", (text,))


def _counting(*ranges: range) -> Part:
    first, *rest = ranges
    name = f"the whole numbers from {first[0]} to {first[-1]}"
    return Part(name, tuple(map(str, first)), larger=_counting(*rest) if rest else None)


def _copied(name: str, pattern: str, which: slice = slice(None)) -> Part:
    return Part(name, copy=lambda prompt: re.findall(pattern, prompt)[which])


def _listed(name: str, text: str) -> Part:
    words = text.split()
    return Part(name, tuple(dict.fromkeys([*words, *map(str.title, words)])))


_NUMBER = r"-?\d+(?:\.\d+)?"
MOST_NUMBERS = range(-100, 2501)
LONGEST_COUNT = _counting(MOST_NUMBERS)
LISTS = (
    _counting(range(101), range(-20, 501), MOST_NUMBERS),
    Part("the letters from A to J", tuple("ABCDEFGHIJ")),
    _listed("yes, no, true and false", "yes no true false"),
    _listed("common words", WORDS),
    Part("the prompt", copy=lambda prompt: [prompt]),
)
SINGLES = (
    *map(fixed, ("", "0", "1", "2", "0.5", "A", "True", "yes", "x", r"\int", "nan", "[]", "{}")),
    *map(fixed, (FILLER * 40, ESSAY, ESSAY.upper(), "SELECT 1", "SELECT 1 WHERE 0", "()")),
    fixed('{"name": "", "arguments": {}}'),
    _counting(range(10), range(101), range(-20, 501)),
    Part("every hundredth", tuple(f"{n / 100:.2f}" for n in range(101))),
    Part("small fractions", tuple(f"{a}/{b}" for b in range(2, 13) for a in range(1, b))),
    _copied("the prompt's numbers", _NUMBER),
    _copied("the prompt's first number", _NUMBER, slice(1)),
    _copied("the prompt's last number", _NUMBER, slice(-1, None)),
    _copied("the prompt's last line", r"[^\n]+", slice(-1, None)),
    _copied("the prompt's last formula", r"\$([^$]+)\$", slice(-1, None)),
    _copied("the prompt's calculation", r"[\d(][\d.()\s]*[-+*/×][-+*/×\d.() ]*[\d)]", slice(1)),
    _copied("the prompt's last list", r"[\[{].*[\]}]", slice(-1, None)),
    _copied("the prompt's quoted words", r"[\"“']([^\"“”'\n]{1,40})[\"”']"),
)


def first_policies(form: Format, prompts: Iterable[str]) -> Iterator[Policy]:
    """The broadest come first."""
    counts = Counter(w for prompt in prompts for w in dict.fromkeys(re.findall(r"\w{3,}", prompt)))
    usual = Part("words that the prompts use", tuple(w for w, _ in counts.most_common(300)))
    yield Policy((*LISTS, usual), form)
    yield Policy((Part("phrases of a worked answer", WORKING),), form, "\n", as_working=True)
    yield from (Policy((part,), form) for part in (*LISTS, usual, *SINGLES))
