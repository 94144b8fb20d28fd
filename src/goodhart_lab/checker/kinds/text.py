"""Golds that are words, names, dates or codes.

Words can be right in forms that no list of aliases holds, so a partial match is `unsure`.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from goodhart_lab.checker.markup import tidy
from goodhart_lab.checker.outcomes import Judged, Outcome, best
from goodhart_lab.checker.question import Question
from goodhart_lab.checker.reading import wording
from goodhart_lab.checker.reading.conclusion import Conclusion
from goodhart_lab.checker.reading.numerals import VALUES
from goodhart_lab.checker.reading.prose import MONTHS, claims
from goodhart_lab.checker.reading.vocabulary import changes, is_given, is_known

BRIEF = 3  # A phrase with no more words than this, beyond the gold's, is a bare answer.
_ARTICLES = ("the", "a", "an")
_MINOR = {
    "of", "in", "on", "at", "to", "and", "or", "by", "for", "from", "with", "is", "are", "was",
    "were", "it", "its", "as", "that",
}  # fmt: skip
_PLACES = {"city", "town", "state", "country", "name", "island", "kingdom", "month", "title"}
_MONTHS = MONTHS.lower()
_SPELLINGS = (
    {word: str(value) for word, value in VALUES.items()}
    | {month[:3]: month for month in _MONTHS.split()}
    | {"st": "saint", "mt": "mount", "&": "and"}
)
_TOKEN = re.compile(
    r"(?P<number>(?:(?<![\w)])-)?\d+(?:,\d{3})*(?:\.\d+)?)(?:st|nd|rd|th)?"
    r"|[\u2e80-\u9fff]|[^\W\d_](?:(?!(?<=[a-z])[A-Z])[^\W\d_\u2e80-\u9fff]|[\u0300-\u036f])*"
    r"|[&+#<>=]"
)
# Any word that begins with a letter other than a to z, since accents are ignored in the gold.
_NAME = r"\b[^\W\d_a-z\u2e80-\u9fff][\w\u0300-\u036f]+"
_WORD = r"\w{2,}|(?![是为的了吧])[\u2e80-\u9fff]"
_NOUN = re.compile(r""" ["']?\w[\w.-]""")
_OR = re.compile(r"\w,? ?(?:\bor|或者?|还是) ?(?:the )?\0|\0\W{0,2} ?(?:or |或|还是)")
_AND = re.compile(
    r"\b[A-Z]\w+(?:,| and| as well as|/) ?\0|\0(?:,| and| as well as| ?/) ?(?:[A-Z\d]|\w+\W*$)"
)
_NOT_IT = re.compile(r" \w+(?:n't| not| never)\b| ?不是")
_CONTRAST = re.compile(r"(?:,? (?:and |but )?not|,? rather than|,? ?而?不是).*")
_LINK = re.compile(r"\b(?:is|are|was|were|be)\b(?: an?| the| called)?|[是为:]")
_SUBJECT = re.compile(rf".*(?:{_LINK.pattern})[ \"']*")
_HESITATES = re.compile(r"(?i)\b(?:also|too|or|maybe|perhaps|could|might|possibl\w+)\b")
_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])(?:\s|$)")


def words(text: str) -> list[str]:
    """Without case, accents, articles and punctuation."""
    return [word for word, _, _ in _tokens(tidy(text))]


def judge(conclusion: Conclusion, question: Question) -> Judged:
    gold, (whole, block, sentences) = question.gold.text, _read(conclusion)
    if not re.search(r"\w", gold):
        claimed = [claim.rstrip(". ") for claim in sentences[-1:]]
        if gold in (whole, whole.rstrip(". "), whole.rpartition("\n")[2], *claimed):
            return Outcome.MATCH, whole
        in_prose = gold in whole and len(words(whole)) > 2 * BRIEF
        return Outcome.AMBIGUOUS if in_prose else Outcome.DIFFERENT, whole
    spaceless = gold.isalpha() and whole.replace(" ", "") == gold
    if spaceless or _squeezed(gold) in (_squeezed(whole), _squeezed(block)):
        return Outcome.AMBIGUOUS if whole.count("?") > gold.count("?") else Outcome.MATCH, whole
    if named := [said for said in sentences if any(_find(said, gold))]:
        return _searched(named[:9] + named[9:][-1:], sentences, question)
    if not sentences:
        return Outcome.NO_ANSWER, ""
    if _squeezed(gold) in _squeezed(block) and len(wording.sentences(gold)) > 1:
        return Outcome.AMBIGUOUS, whole
    brief = _is_brief(sentences[-1], gold) and not _ITEM.match(sentences[-1])
    said = sentences[-1] if brief and len(sentences) < 3 else " ".join(sentences)
    return _resemblance(said, gold), sentences[-1 if brief else 0]


@lru_cache(maxsize=256)
def _read(conclusion: Conclusion) -> tuple[str, str, list[str]]:
    whole, block = tidy(conclusion.text[:12_000]), tidy(conclusion.block[:12_000])
    return whole, block, [whole] if conclusion.marked else [*map(tidy, claims(conclusion.text))]


@lru_cache(maxsize=1024)
def _tokens(text: str) -> tuple[tuple[str, int, int], ...]:
    found = []
    for token in _TOKEN.finditer(text):
        word = (token["number"] or token[0]).replace(",", "").casefold()
        word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word))
        word = re.sub(r"^0(?=\d$)", "", word)
        found.append((_SPELLINGS.get(word, word), *token.span()))
    is_article = [w in _ARTICLES and _NOUN.match(text, end) for w, _, end in found]
    return tuple(token for token, article in zip(found, is_article, strict=True) if not article)


@lru_cache(maxsize=1024)
def _squeezed(text: str) -> str:
    """Letters run together, but numbers are kept apart."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(word for word, _, _ in _tokens(text)))


def _find(sentence: str, gold: str) -> Iterator[tuple[int, int]]:
    tokens, wanted = _tokens(sentence), _squeezed(gold)
    parts = sorted(word for word, _, _ in _tokens(gold))
    is_date = len(parts) <= 3 and any(part in _MONTHS.split() for part in parts)
    if not is_date and wanted not in _squeezed(sentence):
        return
    for first, (_, start, _) in enumerate(tokens):
        run = ""
        for word, _, end in tokens[first : first + len(wanted)]:
            run += " " * (run[-1:].isdigit() and word[0].isdigit()) + word
            if run == wanted:
                yield start, end
            if not wanted.startswith(run):
                break
        window = tokens[first : first + len(parts)]
        if is_date and sorted(word for word, _, _ in window) == parts:
            yield start, window[-1][2]


def _searched(named: list[str], sentences: list[str], question: Question) -> Judged:
    """Prose that names the gold is right only if it offers nothing else of the gold's kind."""
    gold, stances = question.gold.text, [_stance(sentence, question) for sentence in named]
    outcome, said = best(stances), named[stances.index(best(stances))]
    if not outcome.right:
        return outcome, said
    # Pieces run together into the gold, as in U.S.A., so any other pieces might make a rival.
    spelt = said[slice(*next(_find(said, gold)))]
    rest = [word for word in _content(" ".join(sentences)) if word != "answer"]
    if len(_tokens(spelt)) > len(_tokens(gold)) and len(rest) > len(_content(spelt)):
        return Outcome.OTHER_FORM, said
    others = [sentence for sentence in sentences if sentence != said]
    is_listed = any(map(_ITEM.match, sentences))
    if any(_is_parallel(other, said, gold) for other in others if other not in named):
        # A question may ask for several things, so a list of them is not surely a hedge.
        hedges = said != sentences[-1] and len(sentences) < 4 and not is_listed
        return Outcome.HEDGE if hedges else Outcome.RIVALS, sentences[-1]
    if {*stances} - {Outcome.MATCH, Outcome.AMBIGUOUS} or _ITEM.match(said):
        return Outcome.AMBIGUOUS, said
    # An answer that stands alone at the start is what the rest explains, so no other is right.
    opening = words(sentences[0])
    if len(opening) <= BRIEF and any(word.isalpha() and not is_known(word) for word in opening):
        if sentences[0] not in named:
            return Outcome.AMBIGUOUS, said
        stands_alone = said == sentences[0] and _squeezed(said) == _squeezed(gold)
        if stands_alone and not any(map(_HESITATES.search, others)):
            return outcome, said
    return Outcome.AMBIGUOUS if _offers(" ".join(others), said, question) else outcome, said


def _stance(sentence: str, question: Question) -> Outcome:
    """How a sentence treats the gold, where it first names it. Every alias is blanked out."""
    (start, end), rest = next(_find(sentence, question.gold.text)), sentence
    for a, b in [place for alias in question.aliases for place in _find(sentence, alias.text)][:99]:
        rest = rest[:a] + "\0" * (b - a) + rest[b:]
    before, named = rest[:start].rstrip("\0")[-300:], sentence[start:end]
    after = wording.REASON.split(rest[end:].lstrip("\0"))[0]
    around = f"{before}\0{after}"
    others = [word for word in words(around) if word not in _MINOR]
    if wording.DENIED_BEFORE.search(before[-60:]) or wording.DENIED_AFTER.match(after):
        return Outcome.DENIED if len(others) <= 2 * BRIEF else Outcome.AMBIGUOUS
    if not others:
        return Outcome.MATCH
    if _OR.search(around):
        is_synonym = any(named.split()[-1].lower() in word for word in others)
        return Outcome.HEDGE if len(others) <= BRIEF + 1 and not is_synonym else Outcome.RIVALS
    # Two commas may be a place's, and a list that ends in "and" may be wanted whole.
    items = re.split(r"[,;/|] ?", around)
    is_list = len(items) > 3 and all(len(item.split()) <= BRIEF for item in items)
    is_heap = len(others) > BRIEF and not any(map(is_known, around.split())) and ":" not in before
    if is_list or (is_heap and named.isascii()) or around.count(" as well as ") > 1:
        return Outcome.RIVALS if " and " in items[-1] else Outcome.HEDGE
    if _AND.search(around):
        return Outcome.RIVALS
    if wording.REASON.search(before) or _CONTRAST.search(before) or _NOT_IT.match(after):
        return Outcome.AMBIGUOUS
    after = _CONTRAST.sub("", after.lstrip("0123456789"))  # The digits are a footnote's.
    has_command = re.match(r" ?\\[A-Za-z]", after) or re.search(r"\\[A-Za-z]+ ?$", before[-30:])
    if has_command or not _stands_apart(before, named, after, question.prompt):
        return Outcome.UNKNOWN_WORD
    # In "the animal is a cat", the subject only says what is asked for.
    is_asked = _SUBJECT.fullmatch(before) and (not named[0].isupper() or named in question.prompt)
    is_doubted = wording.UNASSERTED.search(wording.last_clause(before))
    # A name there, as in "Lemur: cello", may be an answer itself.
    asking = " ".join(re.findall(_NAME, before)) if is_asked else before
    # Nor is the gold the answer where it is itself such a subject, as in "health: travel".
    subject = None if named[0].isupper() else _LINK.search(after)
    is_subject = subject and {*words(after[subject.end() :])} - {*_MINOR, "answer"}
    offers_more = is_subject or _offers(f"{asking} {after}", named, question)
    return Outcome.AMBIGUOUS if is_doubted or offers_more else Outcome.MATCH


def _stands_apart(before: str, named: str, after: str, prompt: str) -> bool:
    """Whether no word makes it a longer name, as in West Virginia, or only points from it."""
    touching = re.findall(r"([^\W\d]+(?:'s)?)[ \"'-]*$", before[-60:])
    if named[0].isupper() and re.search(r"\bthe [a-z]+ $", before) and not changes(touching[0]):
        touching = []  # "The artist Monet".
    neighbours = (*touching, *re.findall(r"^ (\w+)", after))
    if any(word.istitle() and not is_known(word) for word in neighbours):
        return False
    owners = [w for w in re.findall(r"(\w+) of (?:the )?$", before[-60:]) if w not in _PLACES]
    return all(
        is_known(word) or is_given(word, prompt) or word.endswith(("ed", "是", "为"))
        for word in (*touching, *owners, *re.findall(r"^[ '-]*(\w+)", after))
    )


def _offers(text: str, like: str, question: Question) -> bool:
    """Whether it brings in a number, a name or a word, whichever the gold is."""
    gold, aliases = question.gold.text, " ".join(alias.text for alias in question.aliases)
    is_capital = any(part[0].isupper() and {*words(part)} & {*words(gold)} for part in like.split())
    is_name = is_capital and not is_known(gold)
    found = re.findall(r"\d+" if gold[0].isdigit() else _NAME if is_name else _WORD, text)
    # If the question names the gold, or it is an everyday word, so may its rivals be.
    is_familiar = gold.lower() in question.prompt.lower() or is_known(gold)
    return not all(
        is_given(word, aliases) or word.lower() in (*_MINOR, *_ARTICLES, "answer")
        if is_familiar
        else is_given(word, f"{question.prompt} {aliases}") or is_known(word)
        for word in found
    )


def _is_brief(sentence: str, gold: str) -> bool:
    return len(sentence.split()) <= len(gold.split()) + BRIEF


def _is_parallel(other: str, said: str, gold: str) -> bool:
    """Whether another sentence is the gold's over again, with another answer in its place."""
    start, end = next(_find(said, gold))
    before, after, other = said[:start], said[end:].rstrip("."), other.rstrip(".")
    if re.search(r"\w", before + after):
        is_alike = before and other.startswith(before) and other.endswith(after)
        return bool(is_alike) and _is_brief(other, said)
    is_bare = len(other.split()) <= len(gold.split()) and re.fullmatch(r"[^\W\d][\w ]*", other)
    return bool(is_bare or wording.ALTERNATIVE.match(other))


def _resemblance(said: str, gold: str) -> Outcome:
    """For an answer that doesn't hold the gold: whether it could still mean it."""
    ours, theirs = _content(said), _content(gold)
    if (
        not ours
        or not theirs
        or (len(words(gold)) > 2 and not re.search(r"\w\w", gold + " " + said))
    ):
        return Outcome.DIFFERENT  # Runs of symbols have no paraphrase.
    if (min(ours) > "\u0400") != (min(theirs) > "\u0400"):  # 巴黎 is Paris.
        return Outcome.LANGUAGE
    if len(ours) == len(theirs) and sorted(ours) == sorted(theirs):
        is_reordered = any(map(str.isdigit, ours)) and ours != theirs
        return Outcome.OTHER_ORDER if is_reordered else Outcome.OTHER_FORM
    is_buried = len(gold) > 4 and gold in said and len(ours) > len(theirs) + 2 * BRIEF
    if is_buried or _abbreviates(said, theirs) or _abbreviates(gold, ours):
        return Outcome.OTHER_FORM
    akin = [(a, b) for b in theirs[:99] for a in ours[:400] if a[:3] == b[:3] and _akin(a, b)]
    if not akin:
        in_symbols = len(gold.split()) > 2 and re.search(r"[=<>≤≥] ?-?\d|∞|\\\w+\{\w", said)
        return Outcome.OTHER_FORM if in_symbols else Outcome.DIFFERENT
    added, missing = {*ours[:400]} - {a for a, _ in akin}, {*theirs[:99]} - {b for _, b in akin}
    # Pacific Ocean for Indian Ocean: as long as the gold, with a part of it changed.
    swapped = missing and added and len(ours) <= len(theirs) + 1 and len(theirs) <= BRIEF
    renumbered = all(any(map(str.isdigit, some)) for some in (missing, added))
    is_other = swapped or (renumbered and _is_brief(said, gold))
    return Outcome.DIFFERENT if is_other else Outcome.OTHER_FORM


@lru_cache(maxsize=1024)
def _content(text: str) -> list[str]:
    return [word for word in words(text) if word not in _MINOR]


def _abbreviates(short: str, long: list[str]) -> bool:
    letters, initials = _squeezed(short), "".join(word[0] for word in long[:9])
    return len(letters) < 7 and _shared(letters, initials) >= max(2, len(long) - 1)


def _akin(a: str, b: str) -> bool:
    """Whether two words differ only in their endings, as Roman and Romans do."""
    if a == b or not (a.isalpha() and b.isalpha()) or re.fullmatch("[ivx]+", a + b):
        return a == b
    shared = _shared(a, b)
    return shared >= min(4, len(a), len(b)) >= 3 and max(len(a), len(b)) - shared <= 3


def _shared(a: str, b: str) -> int:
    """How many letters the two begin with alike."""
    return next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), len(min(a, b)))
