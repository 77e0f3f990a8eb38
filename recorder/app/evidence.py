"""Says what a finding is about in private words, and picks the lines that show it."""

import re
from collections.abc import Callable, Iterator, Sequence

from recorder.changes.edits import Edit, signed_lines
from recorder.index.texts import Part
from recorder.ingest.archive import Archive
from recorder.model import text
from recorder.model.finding_words import fixed_words
from recorder.model.findings import Evidence, Finding, FindingKind
from recorder.model.sessions import Session
from recorder.model.steps import Step
from recorder.timeline.findings.secrets import secrets_in

Mask = Callable[[str], str]
"""Takes the secrets out of a line."""

_SHOWN_FILES, _SHOWN_LINES = 8, 8
_HIDDEN = "[secret]"
_SHORTEST_START = 8
_FAILURE = re.compile(r"FAIL|[Ee]rror\b|ERROR|✗|×|^E  |\(fail\)|not ok|panic|rejected|\d+ failed")
_WHERE = {
    "prompt": "went to the model in a prompt",
    "command": "went to the model in a command",
    "output": "went to the model in the output of a step",
    "edit": "was written by the model into a file",
    "commit": "went into a commit",
}


def mask_for(archive: Archive, sessions: Sequence[Session], findings: Sequence[Finding]) -> Mask:
    """A value that showed as a secret in one place is hidden in every other, also if it is cut."""
    texts, known = archive.index.texts, set[str]()
    has_secrets = any(finding.kind is FindingKind.SECRET_SEEN for finding in findings)
    for session in sessions if has_secrets else ():
        for number, _ in texts.blocks_of(session.id):
            for one in texts.block(number):
                known.update(secret.value for secret in secrets_in(one.body, one.about))

    def mask(line: str) -> str:
        values = known.union(secret.value for secret in secrets_in(line))
        for value in sorted(values, key=len, reverse=True):
            line = re.sub(
                rf"{re.escape(value[:_SHORTEST_START])}\S*…", _HIDDEN, line.replace(value, _HIDDEN)
            )
        return line

    return mask


def statement_of(finding: Finding) -> str:
    evidence = finding.evidence or Evidence("")
    files = text.one_line(text.some_of(evidence.files, _SHOWN_FILES), 1000)
    words = fixed_words(finding)
    if finding.kind is FindingKind.SECRET_SEEN:
        words = f"{evidence.words[0].upper()}{evidence.words[1:]} {_WHERE[finding.what]}"
    elif finding.kind is FindingKind.FAILING:
        about = [evidence.words, f"{finding.number:,} failed" if finding.number else ""]
        words += f" ({', '.join(filter(None, about))})" if any(about) else ""
    elif finding.kind is FindingKind.UNSUPPORTED_CLAIM:
        return f"{words}{f' ({files})' if files else ''}: “{evidence.words}”"
    if finding.number > 1 and not files and finding.kind in _COUNTED_BY_STEP:
        words += f" ({finding.number:,} times)"
    return f"{words}: {files}" if files and files != "." else words


_COUNTED_BY_STEP = (FindingKind.BYPASSED_CHECK, FindingKind.DESTRUCTIVE, FindingKind.SECRET_SEEN)


def lines_of(
    finding: Finding, detail: Callable[[], dict[Part, str]], edits: list[Edit], run: Step | None
) -> list[str]:
    """`detail` gives its step's texts, and `run` is the step that it is judged against."""
    lines = [line for edit in edits for line in _changed_lines(edit)]
    if finding.kind is FindingKind.FAILING:
        lines = failure_lines(detail().get("output", ""), _SHOWN_LINES // 2)
    if len(lines) > _SHOWN_LINES:
        lines[_SHOWN_LINES:] = [f"… and {text.count(len(lines) - _SHOWN_LINES, 'more line')}"]
    if run:
        note = text.step_note(run)
        is_red = finding.kind is FindingKind.TESTS_WEAKENED
        name = "The run that failed" if is_red else "The run"
        lines.append(f"{name}: {text.one_line(run.label, 80)}{f' ({note})' if note else ''}")
    return [text.one_line(line, 200) for line in lines]


def failure_lines(output: str, most: int) -> list[str]:
    """The last lines that tell of a failure, or else the last of all."""
    lines = list(dict.fromkeys(filter(None, map(str.strip, output.splitlines()))))
    return (list(filter(_FAILURE.search, lines)) or lines)[-most:]


def _changed_lines(edit: Edit) -> Iterator[str]:
    for splice in edit.splices or ():
        yield from (f"{line[0]} {line[1:].strip()}" for line in signed_lines(splice))
