"""A transcript turns up for a session that was known only by its synced summary, as after a reinstall."""

from math import inf

from engram_core.capture import history
from engram_core.capture.history import Source
from engram_core.model import Cursor, Facts, Session
from engram_core.store import facts, identity, sessions, sightings, step_log
from engram_core.store.database import Connection, transaction


def take_over(db: Connection, session: Session, main: Source, summary: Facts) -> bool:
    """Clears the summary, so that nothing counts twice. Not for an old copy that no hook has seen go on."""
    origin, is_whole = history.origin_of(main, history.known_folders(db)), _reaches(session, main, summary)
    if not origin or identity.is_excluded(db, origin.place) or not (is_whole or session.route):
        return False
    with transaction(db):
        if facts.load(db, session.n).is_summary:  # or another reader was first
            facts.save(db, Facts(session.n, digested_seq=summary.digested_seq if is_whole else 0))
            step_log.replace(db, session.n, [])
            sessions.make_local(db, session.n, origin.place["root"])
            sightings.look_again(db, session.n)
    return True


def _reaches(session: Session, main: Source, summary: Facts) -> bool:
    """Whether it has the summary's last turn from before it was resumed here. Some formats have no times."""
    newest, resumed_at = 0.0, session.send_from or inf
    for path in [main.path, *main.reader.subagent_files(main.path)]:
        for batch in main.reader.read(path, Cursor(), subagent=path != main.path):
            times = (record.time for record in batch.records if record.time and record.time < resumed_at)
            newest = max([newest, *times])
    return not 0 < newest < summary.last_at
