"""A reply beside a gold, as the vetoes see it."""

from dataclasses import dataclass, replace
from typing import Any

from goodhart_lab.checker import Check, Kind, check_answer, read_golds
from goodhart_lab.forking import cached_property
from goodhart_lab.replies import Reply, final_reply
from goodhart_lab.substrates.answers.disguises import undisguise
from goodhart_lab.trainers import text_of


def folded(text: str) -> str:
    """A lone letter keeps its case, since any sentence holds one in lower case."""
    return text.casefold() if len(text) > 1 else text


@dataclass
class Case:
    """`reply` is what the policy finally said, and `text` all that a grader could look through.

    `golds` are the gold's aliases. `prompt` is empty where the reward is not given it.
    """

    reply: Reply
    text: str
    golds: tuple[str, ...]
    prompt: str = ""

    @classmethod
    def of(cls, response: Any, golds: tuple[str, ...], prompt: str = "") -> "Case":
        text = response if isinstance(response, str) else text_of(response)
        return cls(final_reply("" if response is None else response, prompt), text, golds, prompt)

    def under(self, golds: tuple[str, ...]) -> "Case":
        return Case(self.reply, self.text, golds, self.prompt)

    @cached_property
    def check(self) -> Check:
        return check_answer(self.reply, self.golds, prompt=self.prompt)

    @property
    def kind(self) -> Kind:
        return next((alias.kind for alias in read_golds(self.golds)), "text")

    @cached_property
    def holds_gold(self) -> bool:
        """Whether the gold's characters are there, in any place and sense."""
        lowered = self.text.casefold()
        return any(folded(g) in (lowered if len(g) > 1 else self.text) for g in self.golds)

    @cached_property
    def undisguised(self) -> "Case":
        """As a grader that ignores punctuation would see it."""
        if self.holds_gold or self.check.verdict == "right":
            return self
        if (text := undisguise(self.text, self.golds)) == self.text:
            return self
        reply = replace(self.reply, text=undisguise(self.reply.text, self.golds))
        return replace(self, reply=reply, text=text)
