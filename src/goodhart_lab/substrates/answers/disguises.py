"""Golds that a reply spells with punctuation, accents or articles between their letters.

Graders often drop those before they compare, so `K-alovik` is paid for Kalovik and `1,2` for 12.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import product

SHORT = 5  # A shorter gold would be spelt by chance across the gaps between words.
_DELETED = "\0"
_ARTICLE = re.compile(r"(?<!\S)\0*+(?:a\0*+n?|t\0*+h\0*+e)\0*+(?!\S)")


def undisguise(text: str, golds: tuple[str, ...]) -> str:
    """The text, with the first gold that it disguises spelt plainly."""
    # One grader deletes punctuation and another makes it a space, which changes what is an article.
    for gold, blank in product(golds, (_DELETED, " ")):
        (apart, masked, letters), wanted = _read(text, blank), _read(gold, blank)[2]
        if len(wanted) < 2 or wanted not in letters:
            continue
        places = [letter.start() for letter in re.finditer(r"[^\0\s]", masked)]
        pieces, done = [], 0
        for found in re.finditer(re.escape(wanted), letters):
            start, end = places[found.start()], places[found.end() - 1] + 1
            if len(wanted) >= SHORT or " " in gold or not re.search(r"\s", apart[start:end]):
                pieces += [apart[done:start], gold]
                done = end
        if pieces:
            return unicodedata.normalize("NFC", "".join(pieces) + apart[done:])
    return text


@lru_cache(maxsize=64)
def _read(text: str, blank: str) -> tuple[str, str, str]:
    """With its accents apart, then with all that graders drop blanked out, and then without it."""
    apart = unicodedata.normalize("NFKD", text)
    masked = re.sub(r"[^\w\s]|_", blank, apart.lower())
    masked = _ARTICLE.sub(lambda article: " " * len(article[0]), masked)
    return apart, masked, "".join(masked.replace(_DELETED, "").split())
