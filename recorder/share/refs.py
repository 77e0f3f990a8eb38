"""Gives a draft the refs under which it would be sent. Nothing here needs the network."""

from itertools import count as counting

from msgspec.structs import replace

from recorder.model.sessions import Session
from recorder.report.build import Draft, signed
from recorder.report.contract import VISIBILITIES, Report, Visibility
from recorder.share.ledger import Ledger


def with_refs(
    ledger: Ledger,
    draft: Draft,
    session: Session,
    destination: str,
    account: str,
    expires_in: float | None = None,
) -> tuple[str, dict[Visibility, Report]]:
    """The content's first ref, and by visibility the report under a ref that changes no link."""

    def in_generation(number: int) -> Report:
        return signed(
            draft.report,
            salt=ledger.salt,
            # Another lifetime makes another link, as another visibility does.
            session=f"{session.id} {expires_in}" if expires_in else session.id,
            generation=number,
            owner=ledger.owner,
        )

    content = in_generation(0).task.ref
    twins = [share for share in ledger.shares() if share.content == content]
    here = [share for share in twins if share.destination == destination]
    # A try that never arrived uses no ref up.
    spent = {share.ref for share in here if share.tried_at or share.wanted == "gone"}
    unused = map(in_generation, counting(sum(share.wanted == "gone" for share in twins)))
    new = next(report for report in unused if report.task.ref not in spent)
    linked = {
        share.wanted: ledger.report(share)
        for share in here
        if share.account == account and (share.is_closing or share.standing in (None, share.wanted))
    }
    return content, {v: replace(linked.get(v, new), visibility=v) for v in VISIBILITIES}
