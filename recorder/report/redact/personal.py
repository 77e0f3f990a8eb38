"""Numbers and addresses that identify a person or a machine, in words that someone wrote."""

import ipaddress
import re
from collections.abc import Iterator

_START, _END = r"(?<![\w.#-])", r"(?![\w-]|\.\w)"
_DOMAINS = (
    "com|org|net|io|dev|app|ai|co|cloud|me|info|biz|gov|edu|xyz|tech|site|internal|local|corp|lan"
    "|intranet|intra|home|private|localdomain|example|svc|uk|de|fr|nl|eu|us|ca|au|jp|cn|br|ch|se|ru"
)
_FILE_ENDINGS = "py|js|ts|tsx|jsx|mjs|json|md|yml|yaml|toml|go|rs|rb|sh|css|html|txt|lock|java|php"

_PATTERNS = {
    "IBAN": r"[A-Z]{2}\d\d(?:[ -]?[A-Z\d]{4}){2,7}(?:[ -]?[A-Z\d]{1,3})?"
    r"|[a-z]{2}\d\d[a-z\d]{0,4}\d{10,26}",
    "card number": r"[2-6]\d{3}(?:[ -]?\d){9,15}",
    "national id": r"\d{3}[- ]\d\d[- ]\d{4}"  # United States
    r"|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"  # United Kingdom
    r"|\d{3}\.\d{3}\.\d{3}-\d\d"  # Brazil
    r"|[XYZ\d]\d{7}-?[A-Z]"  # Spain
    r"|[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"  # Italy
    r"|[A-Z]{5}\d{4}[A-Z]"  # India
    r"|\d{6}(?:\d\d)?[-+]\d{3}[\dA-Z]|\d{17}X",  # The Nordic countries, China
    # Any other id, account or phone number is a long run of digits too.
    "phone or id number": r"\+\d(?:[ .()/-]{0,2}\d){6,14}|\(?\d(?:[ .()/-]{0,2}\d){8,19}"
    r"|\d{3}-\d{4}",
}
_NUMBERS = [(kind, re.compile(f"{_START}(?:{found}){_END}")) for kind, found in _PATTERNS.items()]
_DATE = re.compile(r"(?:19|20)\d\d-[01]\d-[0-3]\d(?: \d\d?)?")
_IP_ADDRESS = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)"
    r"|(?<![\w:])[\da-fA-F]{0,4}(?::[\da-fA-F]{0,4}){2,7}(?![\w:])"
)
_HOST = re.compile(
    rf"(?<![\w.-])(?:(?:[a-z\d][\w-]*\.)+(?:{_DOMAINS})"
    rf"|(?=[\w.]*[-\d])(?:[a-z][\w-]*\.){{2,}}(?!(?:{_FILE_ENDINGS})\b)[a-z]{{2,}}"
    r"|(?:[a-z][\w-]*\.){2,}test"
    r"|(?=[\w-]*\b(?:prod|prd|stg|staging|db|srv|ip)\d*\b)[a-z][a-z\d]*(?:-[a-z\d]+)*-[a-z]*\d+"
    rf"|[a-z][\w-]+(?=:\d{{4,5}}\b)){_END}|(?<=://)[^\s/]+",
    re.IGNORECASE,
)


def personal(text: str) -> Iterator[tuple[int, int, str]]:
    for found in _IP_ADDRESS.finditer(text):
        if _is_address(found[0]):
            yield *found.span(), "IP address"
    for found in _HOST.finditer(text):
        if found[0].partition(":")[0] != "localhost" and found[0] not in ("ASP.NET", "socket.io"):
            yield *found.span(), "host name"
    for kind, pattern in _NUMBERS:
        for found in pattern.finditer(text):
            if not _DATE.fullmatch(found[0]):
                yield *found.span(), kind


def _is_address(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified) and any(map(str.isdigit, text))
