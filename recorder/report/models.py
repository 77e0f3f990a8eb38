"""Names a model by its public id. Gateways and fine-tunes put accounts and customers around it."""

import re

CUSTOM = "custom model"

_FAMILY = re.compile(
    r"claude|gpt|chatgpt|codex|o\d|gemini|gemma|grok|llama|mistral|mixtral|ministral|magistral"
    r"|codestral|devstral|deepseek|qwen|qwq|kimi|glm|minimax|mimo|nova|command|phi|nemotron"
)
_WORDS = frozenset(
    """
    opus sonnet haiku codex spark sol terra luna mini nano micro small medium large max plus pro
    flash lite turbo ultra air fast high low chat code coder instruct thinking reasoning reasoner
    non preview latest exp beta free oss it vl vision next auto scout maverick premier distill
    """.split()
)
_NUMBER = re.compile(r"[a-z]?\d{1,3}[a-z]?|20[2-3]\d(?:[01]\d[0-3]\d)?|[01]\d[0-3]\d|2\d[01]\d")
_AROUND = re.compile(r"^(?:[a-z]{2,6}\.)?(?:anthropic|meta|amazon|openai)\.|-v\d:\d$|\[\dm\]$")
_MAX_DIGITS = 12


def public_id(model: str) -> str:
    name = _AROUND.sub("", model.lower().rpartition("/")[2])
    if not (family := _FAMILY.match(name)):
        return CUSTOM
    parts = filter(None, re.split(r"[-.:@]", name[family.end() :]))
    known = all(part in _WORDS or _NUMBER.fullmatch(part) for part in parts)
    return name if known and sum(map(str.isdigit, name)) <= _MAX_DIGITS else CUSTOM
