"""Passwords and keys that show only by what stands around them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_VALUE = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|`([^`\n]{1,200})`|([^\s"'`]{1,200}))"""
_PASSWORD = r"pass(?:word|wd|phrase|code)"
_NAME = (
    r"(?=[acelmpst_-])"  # Every name starts so. It halves the time of a search.
    rf"(?:{_PASSWORD}|(?<![a-z])(?:pass|pwd|pw|pin|auth|sig|salt)|secret|token|credentials?"
    r"|(?:api|access|private|secret|signing|license|master|encryption|[_-])key"
    r"|signature|sessionid|cookie)"
)
_QUOTED = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})')"""
_VARIABLE = r"(?-i:[A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD|PASS))"
_ON_THE_LINE = r"\b[^\n|;&]{0,200}? "


class Context(NamedTuple):
    name: str
    cues: tuple[str, ...]
    """Every match has one of these. Finding them is far quicker than compiling or matching."""
    pattern: str
    """Its one group that matches is the secret."""
    example: str
    """It has {} in the secret's place."""
    in_prose: bool = False


CONTEXTS = (
    Context(
        "assignment",
        (":", "="),
        rf"""{_NAME}(?:_(?:base|value|\d+|prod|staging|dev))?\\?["']?\]?"""
        rf"[ \t]*(?::=|=>|=(?!=)|:(?!:))[ \t]*\\?{_VALUE}",
        '{{"user": "app", "password": "{}"}}',
    ),
    Context(
        "typed assignment",
        (' = "', " = '"),
        rf"{_NAME}: [\w\[\]|. ]{{1,30}} = {_QUOTED}",
        'password: str = "{}"',
    ),
    Context(
        "default",
        ('", ', "', ", " || ", " ?? ", " or "),
        rf"""\b{_VARIABLE}(?:["'], |["'\])]* (?:\|\||\?\?|or) )(?!.(?-i:[A-Z_]+)["']){_QUOTED}""",
        'os.getenv("DB_PASSWORD", "{}")',
    ),
    Context(
        "shell default", (":-",), rf"\$\{{\w*{_NAME}:-([^\s}}]{{1,200}})", "${{DB_PASSWORD:-{}}}"
    ),
    Context(
        "setting",
        ("setx ", "env ", "configure set ", "config "),
        rf"(?:\bsetx|(?-i:\bENV)|\bconfigure set|\bconfig(?: set| --global)?)"
        rf" [\w.]+{_NAME} {_VALUE}",
        "aws configure set aws_secret_access_key {}",
    ),
    Context(
        "netrc",
        ("machine ",),
        rf"\bmachine \S+ login \S+ password {_VALUE}",
        "machine host login app password {}",
    ),
    Context(
        "bold label",
        ("**",),
        rf"\*\*{_PASSWORD}(?::\*\*|\*\*:) {_VALUE}",
        "**Password:** {}",
        in_prose=True,
    ),
    Context(
        "flag",
        ("--",),
        rf"--(?:[a-z]+-){{0,3}}{_NAME}[ =](?!-){_VALUE}",
        "az login --password '{}'",
    ),
    Context(
        "mysql",
        (" -p",),
        rf"\b(?:mysql\w*|mariadb|7z){_ON_THE_LINE}(?-i:-p){_VALUE}",
        "mysql -u app -p{}",
    ),
    Context(
        "short flag",
        (" -p ",),
        rf"\b(?:sshpass|login|mongo\w*|sqlcmd|zip|unzip){_ON_THE_LINE}-p {_VALUE}",
        "docker login -u ci -p {} registry",
    ),
    Context(
        "redis",
        ("redis-cli",),
        rf"\bredis-cli{_ON_THE_LINE}-a {_VALUE}",
        "redis-cli -h cache -a {} ping",
    ),
    Context("ldap", ("ldap",), rf"\bldap\w+{_ON_THE_LINE}-w {_VALUE}", "ldapsearch -x -w {}"),
    Context(
        "user and password",
        (" -u", " -a", " --user", " --auth"),
        r"""(?: -u| --user| -a| --auth)[ =]?["']?[\w.@-]{1,64}:([^\s"']{1,200})""",
        "curl -u admin:{} host",
    ),
    Context(
        "address", ("://",), r"://[^\s:/@]{0,64}:([^\s/]{1,200})@", "postgres://app:{}@db/orders"
    ),
    Context(
        "header",
        ("bearer ", "basic ", ": token "),
        r"\b(?:bearer|basic|authorization: token) ((?=[a-z]*[\d_=+-])[\w.~+/=-]{8,}|[a-z]{20,})",
        "Authorization: Bearer {}",
    ),
    Context(
        "standard input",
        ("echo ", "printf "),
        rf"\b(?:echo|printf) (?:-n )?{_VALUE} ?\|"
        r"[^\n]{0,200}?(?:-stdin|sudo -S|with-token|secret)",
        "echo '{}' | docker login --password-stdin",
    ),
    Context(
        "stored secret",
        ("secret set ",),
        rf"\bsecret set \w+ (?:--body|-b)[ =]{_VALUE}",
        "secret set X -b {}",
    ),
    Context(
        "SQL",
        ("password '", " by '"),
        r"\b(?:password|identified by) '([^'\n]{1,200})'",
        "USER app WITH PASSWORD '{}'",
    ),
    Context("XML", ("<",), rf"<\w*{_NAME}>([^<\s]{{1,200}})<", "<password>{}</password>"),
    Context(
        "statement",
        (" is", " was", " to", " be"),
        rf"\b(?:{_PASSWORD}|{_VARIABLE}|api key|token|secret|pin)"
        r"(?: (?:for|of|on)(?: [\w.@-]+){1,3}?)?"
        rf" (?:is|was|to|should be|will be)(?: now)?:? {_VALUE}",
        "The password for the staging box is {} from now on.",
        in_prose=True,
    ),
    Context(
        "instruction",
        (" pass",),
        rf"\b(?:with|using|use|and|try) (?:the )?{_PASSWORD} {_VALUE}",
        "Log in as admin with password {}",
        in_prose=True,
    ),
    Context(
        "named afterwards",
        (" is ", " as "),
        rf"(?<!\S){_VALUE} (?:is|as) (?:the|my|our|your) (?:\w+ )?(?:{_PASSWORD}|api key|token)\b",
        "Use {} as the password",
        in_prose=True,
    ),
    Context(
        "pair",
        (" / ",),
        r"\b(?:(?:log|sign)(?:ged|ed)? ?(?:in|on)|credentials|creds)\b"
        rf"[^\n/]{{0,40}}?\w / {_VALUE}",
        "Signed in with admin / {} and it worked.",
        in_prose=True,
    ),
)

ORDINARY = frozenset(
    """
    a about after again all also always an and any are as at auth authentication bad be before
    being blank bool boolean both broken but by bytes can change changeme check confirmation
    correct database default dict does empty env environment error example expire expiry false
    field fields file flow for form from get gone good hash hidden how if in incorrect input
    instead int invalid is it its just key keys leak length less list logic login longer lost make
    manager match missing more must my never new nil no none not nothing now null number object of
    off ok old on one only optional or other our out page pass passphrase password placeholder
    plain plaintext policy present prompt public read recovery reset rotation rules safe same
    secret secure see sent set short should shown so something stale still str strength string
    strong such test text that the their them then there these they this to token too true
    undefined unique unknown unset use user username valid validation value very visible weak what
    when where which with work wrong xxx yes your
    available configurable expiring failing guessable leaking readable working
    """.split()
)
"""Words that stand where a password might, in prose and in code, and are none."""

_REFERENCE = re.compile(
    r"\$[{(]|\$[A-Z_]+$|[<{\[(]|%\w+%|%[s(]|[*.x•]+$|(?:~|\.{0,2})/\w+/|\d{1,3}$"
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[<]|[A-Za-z_]+(?:\??\.[A-Za-z_]+)+$")
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_SECRET_WORD = re.compile(rf"(?:{_NAME}|key|\w*(?:password|token|secret))s?", re.IGNORECASE)
_INFLECTED = re.compile(r"[a-z]+(?:ed|ing|ly|able|ible|tion)$", re.IGNORECASE)
_WEAK_NAME = re.compile(r"token|auth|sig|cookie|[_-]key|pin|credential|salt|pass\b")


def credentials(text: str) -> Iterator[tuple[int, int]]:
    # To a pattern that ignores case, these three are ASCII letters too.
    lowered = text.replace("İ", "i").replace("ı", "i").replace("ſ", "s").lower()
    for context in CONTEXTS:
        if not any(map(lowered.__contains__, context.cues)):
            continue
        for found in re.finditer(context.pattern, text, re.IGNORECASE):
            start, end = found.span(found.lastindex or 0)
            quoted = text[start - 1 : start] in ("'", '"', "`")
            if not quoted:
                end = start + len(text[start:end].rstrip(".,;:?)}\\"))
            value = text[start:end]
            # "The password is being reset" goes on, and "The password is hashed" tells of it.
            goes_on = text[end : end + 1] == " " or value.endswith("ed")
            is_predicate = context.in_prose and not quoted and _INFLECTED.match(value) and goes_on
            if not is_predicate and _is_secret(value, found[0], quoted=quoted):
                yield start, end


def _is_secret(value: str, whole: str, *, quoted: bool) -> bool:
    if len(value) < 3 or value.lower() in ORDINARY or _REFERENCE.match(value):
        return False
    if quoted:
        return True
    # `api_key` and `userPassword` are variables, while `monkey` and `pineapple` are not.
    words = _WORD_BREAK.split(value)
    if "".join(words).isalpha() and any(map(_SECRET_WORD.fullmatch, words)):
        return False
    # `token: lookahead` is a parser's, while `password: lookahead` is somebody's.
    plain_word = value.replace("_", "").isalpha() and len(value) < 16
    return not _CODE.match(value) and not (plain_word and _WEAK_NAME.match(whole))
