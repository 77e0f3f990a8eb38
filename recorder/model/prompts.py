"""Tells a request from small talk."""

import re

_ASSENT = frozenset(
    """
    ahead again agreed and approved awesome carry continue cool do fine go going good great it keep
    let's lets lgtm looks nice now ok okay on perfect please proceed resume retry right sounds sure
    thank thanks that then try y yea yeah yep yes you yup
    """.split()
)
_SMALL_TALK = _ASSENT | frozenset(
    """
    afternoon an are attachment claude codex evening gemini hello hey hi how morning no there
    """.split()
)


def is_assent(prompt: str) -> bool:
    """Whether it only tells the agent to go on, or picks one of its options by number."""
    return _ASSENT.issuperset(_words(prompt))


def is_request(prompt: str) -> bool:
    """Small talk is none, and neither is a lone word or command."""
    is_lone = re.fullmatch(r"/?[\w:-]+[.!?]?", prompt.strip(), re.ASCII)
    return not (is_lone or _SMALL_TALK.issuperset(_words(prompt)))


def _words(prompt: str) -> list[str]:
    return re.findall(r"[^\W\d_]+(?:'\w+)?", prompt.lower())
