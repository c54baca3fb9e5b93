"""The one place that decides which records of a transcript count: not those of abandoned or excluded turns.

Only a record that counts is claimed with a position, and a digest or a kept conversation takes no other.
An excluded record is claimed without one, so that neither `include` nor a fork brings it back.

Most sessions leave nothing out, so the modules for those that do are imported only then.
"""

from __future__ import annotations

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from engram_core.agents.common.protocol import Stamp
from engram_core.capture.exclusions import Exclusions
from engram_core.capture.history import Source
from engram_core.model.session import Session
from engram_core.model.transcript import Batch, Record
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts, parts, projects, queue, screenings
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.store.screenings import NEVER_READ, Screening

if TYPE_CHECKING:
    from engram_core.capture.survey import Survey
    from engram_core.capture.withdrawals import Withdrawing


class Screen:
    """Screens the batches of one ingest. It reads older records only if new ones may be left out.

    With `spare_digests`, another device has digested the session, and has left out what it had to.
    """

    def __init__(
        self, db: Connection, session: Session, source: Source, redact: Redactor, spare_digests: bool
    ) -> None:
        self._db = db
        self._session = session
        self._source = source
        self._reader = source.reader
        self._redact = redact
        self._spare_digests = spare_digests
        self._exclusions = Exclusions(db)
        self._last: Screening | None = None
        self._was_excluded = partial(screenings.is_never_read, db)
        self._survey: Survey | None = None
        self._stamps: dict[Path, Stamp] = {}  # of the session's files, just before they were last looked at
        self.has_withdrawn = False  # something that was stored

    def left_out_of(self, file: Path, batch: Batch) -> list[Record]:
        """Returns the raw batch's records that do not count, and takes back stored ones that no longer do.

        The files are looked at after the batch was read, so the look covers all of it.
        """
        if self._needs_survey(file, batch):
            self._note_stamps()
            self._survey = self.survey_now()
            self._store(self._survey, batch)
        if self._survey:
            if self._survey.todos:
                for record in batch.records:
                    self._survey.drop_todos(record)
            return [record for record in batch.records if self._survey.leaves_out(record)]
        if self._last:
            return self._leave_out_titles_and_recaps(batch, self._last)
        return []

    def survey_now(self) -> Survey:
        """Returns what is left out of the whole session as it stands, and stores nothing."""
        from engram_core.capture.survey import survey

        return survey(self._source, self._session.root, self._exclusions, self._was_excluded)

    def holds_forgotten_words(self, part: Session) -> bool:
        return self._withdrawing(part).has_forgotten_words(screenings.positions(self._db, part.n))

    def release(self, part: Session, keys: set[int]) -> None:
        """Takes records out of one part of the session, so that another can claim them."""
        found = self.survey_now()
        found.abandoned.update(keys)
        self._withdrawing(part).withdraw(found)

    def _withdrawing(self, part: Session) -> Withdrawing:
        from engram_core.capture.withdrawals import Withdrawing

        return Withdrawing(self._db, part, self._source, self._redact, self._spare_digests)

    @property
    def has_excluded(self) -> bool:
        return self._last is not None and self._last.has_excluded_turn

    def _leave_out_titles_and_recaps(self, batch: Batch, last: Screening) -> list[Record]:
        from engram_core.capture.sequel import tells_of_left_out_turn

        records = [record for record in batch.records if tells_of_left_out_turn(record, last)]
        keys = [record.key for record in records if record.key is not None]
        if keys:
            with transaction(self._db):
                facts.claim(self._db, self._session.n, dict.fromkeys(keys, NEVER_READ))
        return records

    def _needs_survey(self, file: Path, batch: Batch) -> bool:
        if self._survey:
            return self._has_changed(file)
        last = self._last = screenings.last_of(self._db, self._session.n)
        if batch.may_withdraw and file == self._source.path:
            return True
        if last is None:
            return bool(self._exclusions.fingerprint)
        from engram_core.capture.survey import fingerprint_of

        if last.exclusions != self._exclusions.fingerprint:
            return True
        if last.transcript != fingerprint_of(self._source.path):
            return True
        return self._has_changed(file) and self._sequel_needs_survey(last)

    def _sequel_needs_survey(self, last: Screening) -> bool:
        from engram_core.capture.sequel import Sequel

        self._note_stamps()
        cursors = facts.cursors(self._db, self._session.n)
        if screenings.last_of(self._db, self._session.n) != last:  # another reader has surveyed meanwhile
            return True
        sequel = Sequel(self._source, self._session.root, self._exclusions, self._was_excluded, last, cursors)
        return sequel.needs_survey()

    def _note_stamps(self) -> None:
        reader = self._reader
        files = [self._source.path, *reader.subagent_files(self._source.path)]
        self._stamps = {file: reader.stamp(file) for file in files}

    def _has_changed(self, file: Path) -> bool:
        return self._stamps.get(file) != self._reader.stamp(file)

    def _store(self, found: Survey, batch: Batch) -> None:
        first, *later = parts.every(self._db, self._session)
        # A hidden session is read only for its later parts. What it holds comes back with `include`.
        if not later or first.project not in projects.hidden(self._db):
            self._withdraw_from(first, found, batch)
        for part in later:
            self._withdraw_from(part, found, batch)
        self._save_screening(found)

    def _withdraw_from(self, session: Session, found: Survey, batch: Batch) -> None:
        db = self._db
        is_own_transcript = self._source.path == Path(self._session.transcript)
        if batch.may_withdraw and self._source.reader.deletes_abandoned and is_own_transcript:
            found.abandoned.update(screenings.positions(db, session.n).keys() - found.present)

        has_stored_excluded = screenings.has_read_any(db, session.n, found.excluded)
        if has_stored_excluded or screenings.has_read_any(db, session.n, found.abandoned):
            if has_stored_excluded:
                queue.add(db, queue.PURGE, time.time())
            self._withdrawing(session).withdraw(found)
            self.has_withdrawn = True
        else:
            self._withdrawing(session).withdraw_title(found)

    def _save_screening(self, found: Survey) -> None:
        db = self._db
        n = self._session.n
        screening = found.for_later
        with transaction(db):
            facts.claim(db, n, dict.fromkeys(found.excluded, NEVER_READ))
            is_overtaken = screenings.last_of(db, n) not in (self._last, screening)
            if is_overtaken:  # another reader has surveyed meanwhile, and may have seen more
                screening = replace(screening, transcript="")
            screenings.save(db, n, screening)
        self._last = screening
