"""Signs in to a destination, and out again."""

from contextlib import closing

from recorder.capture.archive import Archive
from recorder.errors import Problem
from recorder.settings import save_setting
from recorder.share.destinations import ADDRESSES, GIST, LOCAL, OPENVIBE, host_of
from recorder.share.keychain import well_formed_token
from recorder.share.outbox import Outbox
from recorder.text import one_line


def where_to_get_a_token(destination: str) -> str:
    if destination == OPENVIBE:
        return (
            f"Sign in at {ADDRESSES['openvibe-account']} and copy your access token, the one that "
            "OpenVibe's own command line asks for. It gives access to your whole account."
        )
    if destination == GIST:
        return "Make a token with the gist scope at https://github.com/settings/tokens."
    return f"Whoever runs {host_of(destination)} makes your token with `stepreel token add`."


def login(archive: Archive, destination: str, pasted: str) -> list[str]:
    """Check and keep the token, and make the destination the default. Returns what to say."""
    said = []
    if destination != LOCAL:
        with closing(Outbox(archive.folders)) as outbox:
            accounts = outbox.accounts
            token, person = accounts.check(destination, well_formed_token(pasted, "What you gave"))
            in_keyring = accounts.keychain.put(destination, token)
        said = [
            f"Signed in to {host_of(destination)}{f' as {one_line(person)}' if person else ''}.",
            "The token is in the system keyring."
            if in_keyring
            else f"There is no keyring, so the token is in {archive.folders.tokens} (mode 0600).",
        ]
    save_setting(archive.folders, "share", "destination", destination)
    return [*said, f"Reports now go to {host_of(destination)} by default."]


def logout(archive: Archive, destination: str, default: str) -> list[str]:
    with closing(Outbox(archive.folders)) as outbox:
        removed = outbox.accounts.keychain.remove(destination)
    if destination == LOCAL or not (removed or destination == default):
        raise Problem(f"stepreel holds no token for {host_of(destination)}. Name a destination.")
    said = [f"The token for {host_of(destination)} is removed. Its links stay."] if removed else []
    if destination == default:
        save_setting(archive.folders, "share", "destination", LOCAL)
        said.append(f"Reports now go to {host_of(LOCAL)} by default.")
    return said
