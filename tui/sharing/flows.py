"""What the sharing keys do, for one session."""

from recorder.app import sharing
from recorder.app.patterns import why_never
from recorder.app.reports import NamesQuestion, ReportBuilder, saved_edits
from recorder.ingest.archive import Archive
from recorder.report.contract import Visibility
from recorder.report.edits import Edits
from recorder.share import links, login
from recorder.share.destinations import destination_named
from recorder.system.errors import Problem
from tui.desktop import clipboard
from tui.screens.picker import Picker
from tui.sharing.first_share import WHERE, Answer, FirstShare
from tui.sharing.preview import PreviewScreen
from tui.sharing.share_bar import ShareStatus
from tui.sharing.shares import TakeBack
from tui.sharing.sign_in import SignIn
from tui.sharing.state import ShareState
from tui.widgets.options import Option
from tui.workers import in_thread

_TEAM = "team"


class ShareFlows:
    def __init__(self, state: ShareState, id: str) -> None:
        self._state, self._id = state, id
        self._workers, self._folders = state.workers, state.workers.folders

    async def share(self) -> None:
        folders = self._folders

        def gather(archive: Archive) -> tuple[ReportBuilder, Edits, NamesQuestion | None]:
            if refusal := why_never(folders, self._id):
                raise Problem(refusal)
            builder, edits = ReportBuilder(archive, self._id), saved_edits(folders, self._id)
            return builder, edits, builder.question(edits)

        async def prepare() -> sharing.Offer:
            return await in_thread(lambda: sharing.offer_of(folders, builder, edits, None))

        self._say("Building the report…")
        builder, edits, question = await self._workers.run(gather)
        place = ""
        if not await in_thread(lambda: login.has_chosen(folders)):
            if not (place := await self._ask_where(builder, question)):
                return self._say("Nothing was uploaded.")
            question = None
        if not await self._can_go_to(place):
            return self._say("Nothing was uploaded.")
        if (offer := await prepare()).must_ask("unlisted"):
            return await self.preview()
        if question:
            if not await self._ask(builder, FirstShare(question)):
                return self._say("Nothing was uploaded.")
            offer = await prepare()
        return await self._send(offer, "unlisted")

    async def _ask(self, builder: ReportBuilder, screen: FirstShare) -> Answer | None:
        if answer := await self._state.screen.app.push_screen_wait(screen):
            await in_thread(lambda: builder.set_open(answer.opens_names))
            self._state.edited()
        return answer

    async def _can_go_to(self, name: str) -> bool:
        """`name` has just been chosen, or is empty for the default. It signs in if need be."""
        folders, app, is_chosen, why = self._folders, self._state.screen.app, not name, ""
        if is_chosen:
            place = await in_thread(lambda: links.default_destination(folders))
        elif name == _TEAM:
            return bool(await app.push_screen_wait(SignIn(folders, None)))
        else:
            place = destination_named(name)
        if await in_thread(lambda: login.has_token(folders, place)):
            try:
                if not is_chosen:
                    await in_thread(lambda: login.choose(folders, place))
            except Problem as problem:
                why = str(problem)
            else:
                return True
        return bool(await app.push_screen_wait(SignIn(folders, place, why)))

    async def _ask_where(self, builder: ReportBuilder, question: NamesQuestion | None) -> str:
        gist = destination_named("gist")
        is_ready = await in_thread(lambda: login.has_token(self._folders, gist))
        options = [
            Option("gist", "A secret gist", "signed in" if is_ready else "needs a GitHub token"),
            Option("openvibe", "OpenVibe", "needs an account there"),
            Option(_TEAM, "My team's host", "needs its address and a token"),
            Option("local", "This machine only", "nobody else can open it"),
        ]
        start = 0 if is_ready else 3
        if question:
            answer = await self._ask(builder, FirstShare(question, options, start))
            return answer.destination if answer else ""
        picker = Picker(WHERE, options, start)
        return await self._state.screen.app.push_screen_wait(picker) or ""

    async def preview(self, *, wider: bool = False) -> None:
        screen = PreviewScreen(self._workers, self._id, wider=wider)
        approval = await self._state.screen.app.push_screen_wait(screen)
        self._state.edited()
        if approval:
            await self._send(*approval)
        elif (status := self._state.statuses.get(self._id)) and not status.link:
            self._say("Nothing was uploaded.")

    async def take_back(self) -> None:
        shares = await in_thread(lambda: links.all_shares(self._folders))
        own = (share for share in shares if share.session == self._id and not share.taken_back)
        if not (newest := next(own, None)):
            raise Problem("This session has no link to take back.")
        if await self._state.screen.app.push_screen_wait(TakeBack(newest)):
            self._say("Taking it back…")
            taken = await in_thread(lambda: links.unshare(self._folders, newest))
            self._say(links.outcome(taken))

    async def _send(self, offer: sharing.Offer, visibility: Visibility) -> None:
        self._say("Uploading…")
        sent = await in_thread(lambda: sharing.send(self._folders, offer, visibility))
        reach = f" It {offer.destination.reach}: w shares wider." if offer.destination.reach else ""
        if visibility == "private":
            caveats = await in_thread(lambda: links.caveats(self._folders, sent))
            reach = f" L, then o, shows it to you.{caveats}"
        reach += f" {links.expiry_note(sent)}".rstrip()
        self._say(f"{visibility.capitalize()}.{reach}", sent.url)
        copied = await clipboard.copy(self._state.screen.app, sent.url)
        self._say(f"{visibility.capitalize()}. {copied}.{reach}", sent.url)

    def _say(self, text: str, link: str = "") -> None:
        self._state.say(self._id, ShareStatus(text, link))
