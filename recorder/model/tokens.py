"""The shapes of providers' keys and tokens, which the redactor and the review both look for."""

import re
from typing import NamedTuple


class Shape(NamedTuple):
    name: str
    cues: str
    """Every match has one of these words. A shape without any is too common to report."""
    pattern: str
    example: tuple[str, int]
    """A start, and how many random capitals and digits complete it."""


SHAPES = (
    Shape("an Anthropic key", "sk-", r"sk-ant-[\w-]{20,}", ("sk-ant-oat01-", 40)),
    Shape(
        "an OpenAI key",
        "sk-",
        r"\bsk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,})",
        ("sk-proj-", 60),
    ),
    Shape("an AWS key", "AKIA ASIA", r"(?:AKIA|ASIA)[A-Z0-9]{16}", ("AKIA", 16)),
    Shape(
        "a GitHub token",
        "ghp_ gho_ ghs_ ghu_ _pat_",
        r"gh[posu]_[A-Za-z0-9]{30,}|github_pat_\w{40,}",
        ("ghp_", 36),
    ),
    Shape("a GitLab token", "glpat-", r"gl[a-z]{2,4}-[\w-]{20,}", ("glpat-", 20)),
    Shape("a Slack token", "xox", r"xox[abpr]-[\w-]{20,}", ("xoxb-", 40)),
    Shape("a Stripe key", "k_live_", r"[sr]k_live_[A-Za-z0-9]{20,}", ("sk_live_", 24)),
    Shape("a Stripe webhook secret", "whsec_", r"whsec_[\w+/=]{20,}", ("whsec_", 32)),
    Shape("an npm token", "npm_", r"\bnpm_[A-Za-z0-9]{36}", ("npm_", 36)),
    Shape("a PyPI token", "pypi-Ag", r"pypi-Ag[\w-]{50,}", ("pypi-Ag", 60)),
    Shape("a Hugging Face token", "hf_", r"\bhf_[A-Za-z0-9]{34}", ("hf_", 34)),
    Shape("a Google API key", "AIza", r"\bAIza[\w-]{35}", ("AIza", 35)),
    Shape("a Google client secret", "GOCSPX-", r"GOCSPX-[\w-]{20,}", ("GOCSPX-", 28)),
    Shape("a Google access token", "ya29.", r"ya29\.[\w.-]{20,}", ("ya29.", 60)),
    Shape("a Tailscale key", "tskey-", r"tskey-[\w-]{20,}", ("tskey-auth-", 40)),
    Shape("a PlanetScale token", "pscale_", r"pscale_[a-z]+_[\w.=-]{20,}", ("pscale_tkn_", 43)),
    Shape("a Telegram token", "", r"\d{8,10}:A[\w-]{30,}", ("7000000000:A", 34)),
    Shape(
        "a Discord webhook",
        "",
        r"discord(?:app)?\.com/api/webhooks/\S+",
        ("discord.com/api/webhooks/1/", 68),
    ),
    Shape("a Mailchimp key", "", r"[0-9a-f]{32}-us\d+", ("0" * 32 + "-us1", 0)),
    Shape(
        "an OpenVibe or stepreel token",
        "wpt_ ovk_ ovsec_ srh_",
        r"(?:wpt|ovk|ovsec|srh)_[\w-]{16,}",
        ("ovsec_", 24),
    ),
    Shape(
        "a JWT",
        "",
        r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        ("eyJ" + "a" * 12 + "." + "b" * 12 + ".", 20),
    ),
    Shape(
        "a private key",
        "PRIVATE",
        r"-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*)",
        ("-----BEGIN PRIVATE " + "KEY-----\n", 64),
    ),
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def looks_random(run: str) -> bool:
    """Names are made of words; keys change between digits, capitals and small letters often."""
    if len(run) >= 32 and re.fullmatch(r"[0-9a-fA-F]+", run):
        return True
    return len(run) < 3 * len(_PIECE.findall(run))
