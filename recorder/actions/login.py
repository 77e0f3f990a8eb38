"""Signs in to a destination, and out again."""

from recorder.errors import Problem
from recorder.settings import Folders, save_setting
from recorder.share.destinations import LOCAL, Destination
from recorder.share.keychain import Keychain, well_formed_token
from recorder.text import one_line


def login(folders: Folders, destination: Destination, pasted: str) -> list[str]:
    """Check and keep the token, and make the destination the default. Returns what to say."""
    said = []
    if destination.needs_token:
        token = destination.renewed(well_formed_token(pasted, "What you gave"))
        person = destination.check_token(token)
        said = [
            f"Signed in to {destination.title}{f' as {one_line(person)}' if person else ''}.",
            "The token is in the system keyring."
            if Keychain(folders.tokens).put(destination.name, token)
            else f"There is no keyring, so the token is in {folders.tokens} (mode 0600).",
        ]
    return [*said, _make_default(folders, destination)]


def logout(folders: Folders, destination: Destination, default: Destination) -> list[str]:
    removed, is_default = (
        Keychain(folders.tokens).remove(destination.name),
        destination.name == default.name,
    )
    if not (destination.needs_token and (removed or is_default)):
        raise Problem(f"stepreel holds no token for {destination.title}. Name a destination.")
    said = [f"The token for {destination.title} is removed. Its links stay."] if removed else []
    return [*said, _make_default(folders, LOCAL)] if is_default else said


def _make_default(folders: Folders, destination: Destination) -> str:
    save_setting(folders, "share", "destination", destination.name)
    return f"Reports now go to {destination.title} by default."
