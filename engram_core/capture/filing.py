"""Files each new record of a session under the part that it belongs to, and adds parts as they are needed.

Records that stay where the session is cost one look. Any other has the whole itinerary worked out. A turn
that was stored before it was clear where it belongs is then moved, unless a digest has read it.
"""

import math
import os
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from engram_core.capture.excerpts import full_path, stored_path
from engram_core.capture.history import Source
from engram_core.capture.itinerary import Course, itinerary
from engram_core.capture.screening import Screen
from engram_core.model.session import Session
from engram_core.model.transcript import Record, is_title
from engram_core.project import locate
from engram_core.store import facts, identity, parts, projects, screenings, sessions, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.store.parts import Moves
from engram_core.store.workplaces import Workplace, Workplaces


class Run(NamedTuple):
    """Consecutive records of one part."""

    part: Session
    records: list[Record]


class Filer:
    """Files the batches of one ingest."""

    def __init__(self, db: Connection, first: Session, source: Source, screen: Screen) -> None:
        self._db = db
        self._source = source
        self._screen = screen
        self._itinerary: dict[int, Workplace] = {}
        self._last_folder = ""
        self.first = first
        self.has_moved_turns = False  # that were stored, from one project to another
        self._load()

    def _load(self) -> None:
        db = self._db
        first = self.first
        self._moves = parts.moves_of(db, first)
        self._parts = [first, *parts.later(db, first)]
        own = {folder: identity.find(db, locate(folder)) for folder in self._moves or () if folder}
        own.update({part.root: part.project for part in self._parts if part.root})
        self._workplaces = Workplaces(db, own)
        _, stands_in, works_in = self._moves or ("", "", "")
        self._course = Course(self._workplaces, self._at(stands_in), self._at(works_in))

    def _at(self, folder: str) -> Workplace:
        first = self.first
        return self._workplaces.of_folder(folder or first.root) or Workplace(first.project, "", False)

    @property
    def _has_moved(self) -> bool:
        return self._moves is not None

    def review(self, records: list[Record], may_withdraw: bool) -> bool:
        """Decides where a raw batch's records belong. Returns True if the session must be read again."""
        # The turn that moved the session may have been abandoned.
        is_in_doubt = may_withdraw and not self._itinerary
        is_unreviewed = self._moves is not None and (is_in_doubt or not self._moves.works_in)
        if self._itinerary:
            records = [record for record in records if record.key and record.key not in self._itinerary]
        if not is_unreviewed and not self._course.may_change_with(records):
            return False

        began_in = self._at(parts.began_in(self._db, self.first))
        course = Course(self._workplaces, stands_in=began_in, works_in=began_in)
        self._itinerary = itinerary(self._source, self._screen.survey_now(), course)
        visited = {began_in, course.stands_in, course.works_in, *self._itinerary.values()}
        with transaction(self._db):
            self._refile_first_part()
            if len(self._parts) == 1 and all(each.project == self.first.project for each in visited):
                parts.drop_moves(self._db, self.first)
            else:
                moves = Moves(began_in.root, course.stands_in.root, course.works_in.root)
                parts.save_moves(self._db, self.first, moves)
        self._load()
        return self._has_moved and self._release_misfiled()

    def runs(self, records: list[Record], counting: list[Record]) -> list[Run]:
        """Returns the records in order, but titles last: they are the first part's, and may echo a secret."""
        if not self._has_moved:
            return [Run(self.first, records)]
        titles = [record for record in records if is_title(record)]
        others = [record for record in records if not is_title(record)]
        new_keys = self._new_keys_of(counting)
        workplace = self._course.works_in

        def workplace_of(record: Record) -> Workplace:
            nonlocal workplace
            if record.key is not None and record.items:  # any other goes with the one before it
                workplace = self._itinerary.get(record.key, self._course.works_in)
            return workplace

        runs = []
        for its_workplace, group in groupby(others, workplace_of):
            its_records = list(group)
            has_new = any(record.key in new_keys for record in its_records)
            run = Run(self._part_at(its_workplace, may_add=has_new), its_records)
            self._note_folders(run)
            runs.append(run)
        return [*runs, Run(self.first, titles)]

    def finish(self) -> None:
        """Notes the checkout of the part at work, as hooks do for a session that stands in its project."""
        if not self._has_moved:
            return
        db = self._db
        parts.keep_in_step(db, self.first)
        part = parts.at_work(db, self.first)
        is_imported = not self.first.route  # git has moved on since
        if is_imported or not self._last_folder:
            return
        for folder in (self._last_folder, part.worktree):
            place = locate(folder)
            if os.path.isdir(folder) and identity.find(db, place) == part.project:
                parts.set_checkout(db, part, place)
                return

    def _new_keys_of(self, records: list[Record]) -> set[int]:
        readable = [record for record in records if (record.time or math.inf) >= self.first.read_from]
        keys = [record.key for record in readable if record.key is not None and record.items]
        return set(keys) - facts.claimed(self._db, keys)

    def _note_folders(self, run: Run) -> None:
        """A record names the branch of its working folder, which says nothing of another repository."""
        for record in run.records:
            if record.items and not record.subagent:
                self._last_folder = record.cwd.replace("\0", "") or self._last_folder or run.part.root
            workplace = self._workplaces.of_folder(record.cwd)
            if workplace and workplace.project != run.part.project:
                record.branch = ""

    def _part_at(self, workplace: Workplace, may_add: bool) -> Session:
        """A turn that counts has reached nothing excluded, so it is not hidden along with such a project."""
        db = self._db
        for candidate in (workplace, self._course.stands_in):
            if not candidate.root or identity.is_excluded(db, locate(candidate.root)):
                continue
            for part in self._parts:
                if part.project == candidate.project and not part.off:
                    return self._read_here(part, candidate) if part is not self.first else part
            if not may_add:
                break
            part = parts.add(db, self.first, locate(candidate.root))
            self._parts.append(part)
            return part
        return self.first

    def _read_here(self, part: Session, workplace: Workplace) -> Session:
        """A part that came by sync has counted its turns so far. Only later ones are added to it."""
        db = self._db
        summary = facts.load(db, part.n)
        if not summary.is_summary:
            return part
        with transaction(db):
            facts.save(db, replace(summary, is_summary=False))
            read_from = math.nextafter(summary.last_at, math.inf)
            sessions.read_here(db, part.n, workplace.root, device="", read_from=read_from)
        continued = sessions.get(db, part.n)
        self._parts[self._parts.index(part)] = continued
        return continued

    def _refile_first_part(self) -> None:
        """The first part is that of the session's first turn, which may not be where it began."""
        db = self._db
        first = self.first = sessions.get(db, self.first.n)
        visited = list(dict.fromkeys(self._itinerary.values()))
        if not visited or visited[0].project == first.project:
            return
        if facts.load(db, first.n).digested_seq or first.read_from or first.device or parts.later(db, first):
            return
        place = locate(visited[0].root)
        if first.project in projects.hidden(db) or identity.is_excluded(db, place):
            return

        steps = step_log.read(db, first.n)
        for step in steps:
            if step.tool and step.target and step.kind != "run":
                step.target = stored_path(full_path(step.target, first.root), place["root"])
        step_log.replace(db, first.n, steps)
        parts.refile(db, first, place)
        self.has_moved_turns = self.has_moved_turns or bool(steps)
        self.first = sessions.get(db, first.n)

    def _release_misfiled(self) -> bool:
        """Takes from each part the undigested turns of another. Returns whether there were any."""
        db = self._db
        has_released = False
        hidden = projects.hidden(db)
        for part in self._parts:
            stored = facts.load(db, part.n)
            if part.off or part.project in hidden or stored.seq <= stored.digested_seq:
                continue
            misfiled = set()
            for key, seq in screenings.positions(db, part.n).items():
                workplace = self._itinerary.get(key)
                if (
                    workplace
                    and workplace.project not in (part.project, *hidden)
                    and seq > stored.digested_seq
                ):
                    misfiled.add(key)
            if misfiled and not self._screen.holds_forgotten_words(part):
                facts.drop_cursors(db, self.first.n)  # first, so that a crash loses none of these turns
                self._screen.release(part, misfiled)
                self.has_moved_turns = True
                has_released = True
        return has_released
