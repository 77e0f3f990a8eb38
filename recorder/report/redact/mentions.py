"""Tells whether a sentence seems to hand over a credential that no rule has placed."""

import re

from recorder.model.tokens import looks_random
from recorder.report.redact.contexts import ORDINARY
from recorder.report.redact.skeleton import skeleton

_PASSWORD_ABROAD = "passwort|kennwort|contraseña|mot de passe|senha|wachtwoord|пароль|hasło"
_PASSWORD_IN_CJK = "密码|密碼|口令|密钥|令牌|パスワード|トークン|비밀번호"
_CUE = re.compile(
    r"(?a:\b(?:pass(?:word|wd|phrase|code)?s?|pwd?|pin|secrets?|tokens?|keys?|creds|credentials?"
    r"|log(?:ged)? ?(?:in|on|into)|sign(?:ed)? ?in|authenticate|unlock|otp|2fa"
    r"|ssh|sudo|admin|root)\b)"
    rf"|{_PASSWORD_ABROAD}|{_PASSWORD_IN_CJK}",
    re.IGNORECASE,
)
_STATED = re.compile(
    rf"(?:{_PASSWORD_IN_CJK}) ?(?:是|为|為|は|는|[:：=])? ?[!-~]{{4}}"
    rf"|(?:{_PASSWORD_ABROAD})(?: (?:ist|lautet|es|est|é|is|to)|:) ?\S"
    r"|\b(?:pin|otp|passcode|code)(?: is|:)? \d{4}"
    r"|\b(?:passphrase|seed phrase|recovery phrase|mnemonic)(?: is|:) ",
    re.IGNORECASE,
)
_PAIR = re.compile(
    r"\b(?:with|as|using|use|creds|credentials|are) [\w.@-]+[/:]([\w-]{4,})(?![\w/]|\.\w)"
)
_PHRASE = re.compile(r"password(?: \w+){0,4}? is \w+ (\w+) (\w+) (\w+)", re.IGNORECASE)
_WORD = re.compile(r"[!-~]+")
_HARMLESS = re.compile(
    r"[A-Z]{2,10}-\d+(?:-\d+)?|#\d+|v?\d+(?:\.[\dx]+)+|\d+(?:[a-z]{1,3}|-[a-z]+)|[\w./@-]+\.[a-z]{1,5}"
    r"|(?:gpt|claude|gemini|llama)-[a-z\d.-]{1,24}"
    r"|(?i:(?:oauth|auth|sha-?|base|argon|ed|pbkdf|aes-?|[rhe]s|utf-?|x|http|ipv|python|fido|i|k|e)"
    r"\d+[a-z]{0,2}(?:-[a-z]+)?)"
)


def mentions_credential(sentence: str) -> bool:
    plain = skeleton(sentence)[0]
    if _STATED.search(sentence) or _STATED.search(plain):
        return True
    if any(ORDINARY.isdisjoint(words) for words in _PHRASE.findall(plain.lower())):
        return True
    cue = bool(_CUE.search(sentence) or _CUE.search(plain))
    if cue and any(secret.lower() not in ORDINARY for secret in _PAIR.findall(plain)):
        return True
    words = [word.strip(".,;:?!()[]*") for word in _WORD.findall(plain)]
    return any(_is_odd(word, cue=cue) for word in words if not _HARMLESS.fullmatch(word))


def _is_odd(word: str, *, cue: bool) -> bool:
    """Whether the word looks like a password. Next to a cue, it takes less."""
    bare = word.strip("\"'`")
    mixed = bool(re.search(r"[A-Za-z]", bare) and re.search(r"\d", bare))
    symbols = bool(re.search(r"[A-Za-z\d][!*+^~$%&#]+[A-Za-z\d]", bare))
    if not cue:
        is_commit = re.fullmatch(r"[0-9a-f]+", bare)
        scrambled = bare.isalnum() and mixed and not is_commit and looks_random(bare)
        return len(bare) >= 10 and (scrambled or (symbols and not bare.islower()))
    quoted = word[:1] in ("'", '"') and word[-1:] == word[:1] and bare.lower() not in ORDINARY
    phrase = bool(re.fullmatch(r"[a-z]{4,}(?:[-.][a-z]{4,}){2,}", bare))
    scrambled = len(bare) >= 8 and bare.isalnum() and looks_random(bare)
    return len(bare) >= 6 and (mixed or symbols or quoted or phrase or scrambled or bare.isdigit())
