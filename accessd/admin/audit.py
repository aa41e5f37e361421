"""`audit verify`: following the log's chain from its start to its head."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from accessd.core.errors import AccessdError
from accessd.store import chain, log, people
from accessd.store.database import Database

MAX_FINDINGS = 50


@dataclass
class Audit:
    entries: int = 0
    purged_through: int = 0
    head: str = ""
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def verify(db: Database, heads: Sequence[str] = ()) -> Audit:
    """`heads` are earlier ones, which were kept elsewhere."""
    witnessed = [_parsed(head) for head in heads]
    with db.one_moment():
        audit = Audit(purged_through=log.start(db).seq, head=log.head(db))
        findings = [*_breaks(db, audit), *_unsealed(db)]
        for seq, link in witnessed:
            if seq <= audit.purged_through:
                audit.notes.append(f"The head at entry {seq} is older than the log's retention.")
            elif (found := log.link_of(db, seq)) != link:
                what = "has been rewritten up to" if found else "no longer reaches"
                findings.append(
                    f"The log {what} entry {seq}, which a head vouches for; unless that head is "
                    "of another door's or the hub's log."
                )
    audit.findings = findings[:MAX_FINDINGS]
    if more := len(findings[MAX_FINDINGS:]):
        audit.findings.append(f"There are {more:,} more.")
    return audit


def _parsed(head: str) -> tuple[int, bytes]:
    if not (parts := re.search(r"\b(\d{1,18}):([0-9a-fA-F]{64})\b", head)):
        raise AccessdError("A head is a number, a colon and 64 hex digits. Give it whole.")
    return int(parts[1]), bytes.fromhex(parts[2])


def _breaks(db: Database, audit: Audit) -> Iterator[str]:
    """Each entry is checked against the link stored before it, so one break hides no other."""
    end, secret = log.start(db), db.secret
    altered: list[list[int]] = []  # runs, each as its first and last entry
    for row, link in log.links(db):
        seq, audit.entries = row[0], audit.entries + 1
        if end.link(secret, row) == link:
            pass
        elif seq > end.seq + 1:
            yield f"{_entries(end.seq + 1, seq - 1)} been removed."
        elif altered and altered[-1][1] == end.seq:
            altered[-1][1] = seq
        else:
            altered.append([seq, seq])
        end = chain.End.after(secret, seq, link)
    for first, last in altered:
        whole = last - first + 1 == audit.entries > 1
        key = " That is all of them: secret.key may have been replaced." if whole else ""
        yield f"{_entries(first, last)} been edited, inserted or moved.{key}"
    if (head := log.finish(db)).seq > end.seq:
        yield f"{_entries(end.seq + 1, head.seq)} been cut off the end."
    elif head != end and not (altered and altered[-1][1] == end.seq):
        yield "The log does not end where it last did: entries have been cut off."


def _unsealed(db: Database) -> Iterator[str]:
    """The log names people by key, so giving a key another ID would rewrite it as well."""
    for key, person_id, seal in people.seals(db):
        if seal != db.secret.seal(key, person_id):
            yield f"The record of {person_id or 'someone erased'} has been given another ID."
    if hidden := people.count_half_erased(db):
        yield f"People have been marked as erased, or as not, behind the log's back: {hidden:,}."
    if hidden := log.unindexed(db):
        yield f"Entries have been hidden from filters by time: {hidden:,}."
    if missing := log.unknown_people(db):
        yield f"The records of people in the log have been removed: {missing:,}."


def _entries(first: int, last: int) -> str:
    return f"Entry {first} has" if first == last else f"Entries {first} to {last} have"
