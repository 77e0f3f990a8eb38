"""Signs in to a destination, and out again."""

from contextlib import closing

from recorder.model.text import one_line
from recorder.share.destinations import LOCAL, Destination
from recorder.share.keychain import Keychain
from recorder.share.outbox import Outbox
from recorder.share.report_host import Closed
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from recorder.system.settings import load_config, save_setting


def login(folders: Folders, destination: Destination, pasted: str) -> list[str]:
    """Check and keep the token, and make the destination the default. Returns what to say."""
    if not destination.needs_token:
        return [_make_default(folders, destination)]
    token = destination.renewed(destination.pasted(pasted))
    person = destination.check_token(token)
    said = [f"Signed in to {destination.title}{f' as {one_line(person)}' if person else ''}."]
    try:
        destination.check_uploads(token)
    except Closed as closed:
        Keychain(folders.tokens).put(destination.name, token)
        raise Problem(
            f"{said[0]} The token is kept, but the default is not changed: {closed}"
        ) from closed
    if Keychain(folders.tokens).put(destination.name, token):
        said.append("The token is in the system keyring.")
    else:
        said.append(f"There is no keyring, so the token is in {folders.tokens} (mode 0600).")
    if variable := destination.overriding_variable():
        said.append(f"{variable} is set, and can go before it. Unset that to be sure of this one.")
    return [*said, _make_default(folders, destination)]


def has_chosen(folders: Folders) -> bool:
    """Whether the person has ever said where links should go."""
    return bool(load_config(folders).share.destination)


def has_token(folders: Folders, destination: Destination) -> bool:
    with closing(Outbox(folders)) as outbox:
        return not destination.needs_token or bool(outbox.accounts.token_at(destination))


def choose(folders: Folders, destination: Destination) -> None:
    """Makes it the default, if it takes the token that is there already, such as `gh`'s."""
    with closing(Outbox(folders)) as outbox:
        if destination.needs_token:
            outbox.accounts.check_kept(destination)
    _make_default(folders, destination)


def logout(folders: Folders, destination: Destination, default: Destination) -> list[str]:
    removed, is_default = (
        Keychain(folders.tokens).remove(destination.name),
        destination.name == default.name,
    )
    if not (destination.needs_token and (removed or is_default)):
        raise Problem(f"stepreel holds no token for {destination.title}. Name a destination.")
    said = []
    if removed:
        said.append(
            f"The token for {destination.title} is removed.{destination.if_signed_out}"
            " Its links stay."
        )
    return [*said, _make_default(folders, LOCAL)] if is_default else said


def _make_default(folders: Folders, destination: Destination) -> str:
    save_setting(folders, "share", "destination", destination.name)
    return f"Reports now go to {destination.title} by default."
