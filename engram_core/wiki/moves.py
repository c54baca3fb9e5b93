"""Finds where the user has moved a missing page. A sync client's copy never takes the page's place."""

from pathlib import Path

from engram_core.store import pages
from engram_core.store.pages import PageRecord
from engram_core.system import page_files
from engram_core.text.regexes import regex
from engram_core.wiki import document
from engram_core.wiki.site import Site

# What sync clients add to a name: " (conflicted copy)", ".sync-conflict-…", " 2", " (1)", " copy", "-HOST".
_COPY_SUFFIX = regex(r"(?i).*conflict.*| \d+| ?\(\d+\)| (?:- )?copy(?: \d+)?|[-~]\S+")


def follow(site: Site, missing: list[PageRecord]) -> None:
    """Updates the path of each missing page that the user has renamed or moved within the wiki."""
    files_by_id = _unknown_files(site)
    for record in missing:
        file = _moved_to(site, record, files_by_id.get(record.id, []))
        if file:
            record.path = file.relative_to(site.root).as_posix()


def _unknown_files(site: Site) -> dict[str, list[Path]]:
    """Returns the pages that no record names, by their id, apart from hidden ones, as in `.trash`."""
    known_files = {site.file_of(record) for record in site.records.values()}
    files_by_id: dict[str, list[Path]] = {}
    for file in sorted(Path(site.root).rglob("*.md")):
        is_hidden = "/." in f"/{file.relative_to(site.root).as_posix()}"
        if not is_hidden and file not in known_files:
            files_by_id.setdefault(page_files.id_in(file), []).append(file)
    return files_by_id


def _moved_to(site: Site, record: PageRecord, files: list[Path]) -> Path | None:
    latest = pages.version(site.db, record)
    current_files = [file for file in files if not _is_older(file, latest.number)]
    for file in current_files:
        if _is_same_file(file, record, latest.inode):
            return file
    # It was saved anew, or moved on another device. Only the name tells that from a copy of this version.
    renamed = [file for file in current_files if not _is_named_as_a_copy(file, record)]
    return max(renamed, key=lambda file: file.stat().st_mtime, default=None)


def _is_older(file: Path, number: int) -> bool:
    try:
        return document.read(file).version < number
    except document.UnreadablePage:
        return False  # it is followed, so that its problem is reported


def _is_same_file(file: Path, record: PageRecord, inode: str) -> bool:
    """An inode alone does not tell, as that of a deleted file is used again."""
    stat = file.stat()
    return str(stat.st_ino) == inode and record.stamp.startswith(f"{stat.st_size} {stat.st_mtime_ns} ")


def _is_named_as_a_copy(file: Path, record: PageRecord) -> bool:
    stem = Path(record.path).stem
    return file.stem.startswith(stem) and bool(_COPY_SUFFIX.fullmatch(file.stem.removeprefix(stem)))
