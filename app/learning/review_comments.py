"""What a reviewer's comment asks for, in words that stand without the code beside them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kenning.text import markdown, terms
from kenning.text.line_ends import plain_lines

_MAX_REQUESTS = 4
_LONGEST = 300

_VERBS = (
    "add|annotate|assert|avoid|bump|call|catch|check|close|convert|declare|define|delete|document|drop|ensure|escape|"
    "extract|follow|guard|handle|import|include|inject|inline|keep|log|make|mark|mock|move|name|pass|pin|prefer|prefix|"
    "put|quote|raise|regenerate|register|remove|rename|replace|return|reuse|run|set|sort|split|stick|store|switch|"
    "throw|translate|update|use|validate|wrap|write"
)
_NOT_SAID = re.compile(
    r"(?m)^[ \t]*+[>|].*|<!--(?s:.*?)(?:-->|\Z)|!\[[^\[\]]*\]\([^()]*\)|(?<![\w`])@[\w/-]+[,:]?(?!`)"
)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.) +|(?<=[。！？])|\n")
_LEAD_IN = re.compile(
    r"\A(?:[-*•\[(]+ ?|\d+[.)] |(?:nit(?:pick)?|minor|suggestion|optional|(?:non-)?blocking|also|again|and|but|so|btw|"
    r"generally|in general|as usual|as before|same(?: here| as \w+)?|ditto|ideally|maybe|perhaps|imo|i think|i believe|"
    r"i feel like|lgtm|looks good|thanks|otherwise|reminder|just|try to|(?:small|tiny) (?:nit|thing)|"
    r"(?:style|issue)(?=:))\b[\])*:,.!–— -]*)+",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"\A(?:(?:can|could|would|will) (?:you|we)(?: please)?|please,?|pls|let['’]?s|you (?:can|could|might want to)|"
    r"(?:we|you) (?:should|must|need to|have to)|you['’]ll (?:need|want) to|why not|"
    r"(?:remember|don['’]t forget|be sure) to|"
    r"i['’]d (?:prefer to|rather)|(?:it['’]s |(?:it )?would be )?(?:better|good|nice) to) "
    r"(?:(?:please|also|just|probably|definitely|really|maybe|instead) )*",
    re.IGNORECASE,
)
_ONLY_TALK = re.compile(
    r"(?:explain|clarify|elaborate|tell|remind|help|confirm|share|say|show|describe|talk|discuss|chat|see|look|take a|"
    r"have a|ignore|let me|wait|merge|ship|land|rebase|resolve|address|revisit|think|know|be|get this|go ahead)\b",
    re.IGNORECASE,
)
_COMMAND = re.compile(
    rf"(?:{_VERBS}) (?!(?:is|was|are|looks|seems|of|sense)\b)|always |never |consider \w+ing |"
    r"(?:don['’]t|do not) (?!(?:think|know|see|like|love|mind|worry|understand|have|feel|get|want)\b)",
    re.IGNORECASE,
)
_RULE = re.compile(
    r"\b(?:should(?:n['’]t)?|must(?:n['’]t)?|ha(?:s|ve) to|needs?|belongs?|(?:is|are) missing|"
    r"we (?:\w+ly )?(?:always|never|prefer|use|avoid|(?:don['’]t|do not) (?:use|allow))|"
    r"(?:i['’]d|i would) (?:prefer|recommend|suggest))\b|\A(?:missing|suggest|no \w+(?: \w+)? in) |"
    r", please\b|\Ano \S+(?: \S+)? please\b|\Ayou['’]ll want |"
    r"请(?!问|求)|应该|应当|不要|必须|需要|建议|统一|避免",
    re.IGNORECASE,
)
_NO_RULE = re.compile(
    r"\b(?:i (?:should|need|have to|must|will|can)|i['’]ll|should (?:be (?:fine|ok|okay|good|safe|enough)|work|do it)|"
    r"not sure|wonder|follow-?up|(?:another|separate|later|next) (?:pr|mr)|for now|(?:what|exactly what) we need)\b|"
    r"\A(?:(?:nice|great|good)(?! to)|love|thank|why(?! not )|what|how|which|who|is|are|does|did|should|"
    r"do(?:n['’]t)? (?:we|you|they))\b",
    re.IGNORECASE,
)
# What only this pull request needs: its housekeeping, or another name for one thing in it.
_CHORE = re.compile(
    r"\b(?:fix|resolve) (?:the |these |your )?(?:failing|broken|ci|build|lint\w*|merge|conflicts?)\b"
    r"|\bneeds? (?:an? )?rebas|\bcomments? (?:that )?needs? (?:addressing|to be addressed)|\bsign the cla\b"
    r"|\Arename (?:this|it|that) to \S+\Z",
    re.IGNORECASE,
)
# Reviewers give different reasons for the same request.
_PURPOSE = re.compile(
    r",? (?:so|because|since|otherwise|to (?:avoid|prevent|reduce|ensure|keep|make)|for \w+(?:ility|ency|ity))\b", re.I
)
_REMARK_BEFORE = re.compile(r"(?:while|although) [^,]{1,150}, |[^,]{1,40}, (?=(?:can|could) (?:you|we) )", re.I)
_CONSIDER = re.compile(r"\Aconsider (\w+ing)\b(?!.*(?:,| and| or) \w+ing\b)", re.IGNORECASE)
_PLAIN_VERB = {f"{root}ing": verb for verb in _VERBS.split("|") for root in (verb, verb[:-1], verb + verb[-1])}
_CLAUSE_END = re.compile(
    r"[,;，；] ?| [-–—] | (?=(?:instead of|rather than|but|so|because|since|not|never|without) )|(?=而不是)",
    re.IGNORECASE,
)
_AGAINST = re.compile(
    r"\b(?:not|never|avoid|no|remove|drop|delete|stop|without|instead of|rather than)\b|n['’]t\b|不要|避免|不应|而不是",
    re.IGNORECASE,
)
_POINTING = re.compile(r",? (?:here|too|as well|again|please)(?=[.!?,]|\Z| (?:too|as well|instead|rather)\b)")
# A request that has only these says nothing without the code that it points at.
_EMPTY = terms.STOP_TERMS | terms.SMALL_TALK
_EMPTY |= frozenset(
    terms.terms(
        _VERBS.replace("|", " ")
        + " always never consider instead rather missing fix typo change revert line lines file code comment function "
        "method variable block part bit blank extra unused unnecessary new one two old right better well case "
        "probably suggest recommend belong value stuff place else below above top bottom"
    )
)
_EMPTY_CHINESE = re.compile("请(?!求)|应该|应当|不要|必须|需要|建议|避免|而不是|这里|这个|一下|使用|删除|删掉|修改|的")


class Asked(NamedTuple):
    text: str
    about: dict[str, bool]  # the terms that say what it is about, and whether each is wanted or is to go


def requests(comment: str) -> list[Asked]:
    """Questions, praise and remarks that only make sense at their line yield nothing."""
    asked = (Asked(text, _about(gist(text))) for sentence in _sentences(comment) if (text := _request(sentence)))
    return [each for each in asked if each.about and not _CHORE.search(each.text)][:_MAX_REQUESTS]


def gist(request: str) -> str:
    """Without its reason, if what is left still says something."""
    asked = _PURPOSE.split(request, maxsplit=1)[0]
    return asked if (_COMMAND.match(asked) or _RULE.search(asked)) and _about(asked) else request


def points_at_code(request: str) -> bool:
    return bool(re.search(r"(?i)\b(?:this|these|those|here)\b|\Amissing|这", request))


def _about(text: str) -> dict[str, bool]:
    clauses = [(clause, not _AGAINST.search(clause)) for clause in reversed(_CLAUSE_END.split(text))]
    return {
        term: is_wanted
        for clause, is_wanted in clauses
        for term in terms.query_terms(_EMPTY_CHINESE.sub(" ", clause))
        if term not in _EMPTY
    }


def _sentences(comment: str) -> Iterator[str]:
    prose = _LINK.sub(r"\1", _NOT_SAID.sub("", markdown.without_fences(plain_lines(comment))))
    for sentence in _SENTENCE_END.split(prose):
        if len(sentence) <= _LONGEST and "[REDACTED:" not in sentence:
            yield " ".join(sentence.replace("**", "").split())


def _request(sentence: str) -> str | None:
    said = _LEAD_IN.sub("", sentence)
    if _NO_RULE.search(said) or said.endswith(":"):  # after a colon comes code, which is the request
        return None
    if remark := _REMARK_BEFORE.match(said):
        said = said[remark.end() :]
    if asking := _ASKING.match(said):
        rest = said[asking.end() :]
        if not _ONLY_TALK.match(rest):
            return _statement(re.sub(r"\A[Nn]ot ", "Do not ", rest))
        if not rest.startswith("be "):
            return None
    if said.endswith(("?", "？")):
        return None
    return _statement(said) if _COMMAND.match(said) or _RULE.search(said) else None


def _statement(words: str) -> str:
    words = _POINTING.sub("", words).rstrip(" .!?,;")
    words = _CONSIDER.sub(lambda found: _PLAIN_VERB.get(found[1].lower(), found[0]), words)
    first = words.partition(" ")[0]
    is_word = first.replace("'", "").replace("’", "").isalpha() and first.islower()
    return (words[:1].upper() + words[1:] if is_word else words) + ("" if words.endswith(("。", "！")) else ".")
