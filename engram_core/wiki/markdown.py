"""Making stored text safe as Markdown text, a file name, a link's label or a Mermaid label."""

import re
import unicodedata

from engram_core.text.strings import one_line


class Markdown(str):
    """Text that is ready for a page. A template escapes every other value."""


_CODE_SPAN = re.compile(r"(?<![`\\])(`[^`]+`)(?!`)")
# Obsidian's plugins act on these even inside code.
_LIVE_IN_CODE = re.compile(r"\[\[|<|%%|\^m-|^`\s*\$?=")
_SPECIAL = re.compile(
    r"[`*\[\]^$]|\\(?=\W|_|$)|(?<![^\W_])_|_(?![^\W_])|(?<!\w)#|([~=%])(?=\1)|(?<=%)%|^[>+-]"
)
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])|&(lt|amp);")
_NOT_IN_NAMES = re.compile(r"""[\\/:*?"<>|#^\[\]%`$\u200c\u200d]""")
# Windows refuses the first lot, and agents read the others as instructions.
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|(?:com|lpt)[0-9¹²³]|claude|agents|gemini)(?= *(?:\.|$))")
_OPENED_BY_OBSIDIAN = re.compile(
    r"(?i)\.(md|base|canvas|pdf|png|jpe?g|gif|svg|webp|avif|bmp|mp[34]|wav|webm)$"
)
_LONGEST_NAME = 90  # bytes


def escape(text: str) -> Markdown:
    """One line that reads as it was written. Code spans stay code."""
    parts = _CODE_SPAN.split(one_line(text))
    is_code = [index % 2 and not _LIVE_IN_CODE.search(part) for index, part in enumerate(parts)]
    return Markdown(
        "".join(part if kept else _plain(part) for part, kept in zip(parts, is_code, strict=True))
    )


def _plain(text: str) -> str:
    text = _SPECIAL.sub(lambda match: "\\" + match[0], text)
    return re.sub(r"&(?=\\?#?\w+;)", "&amp;", text).replace("<", "&lt;")


def unescape(markdown: str) -> str:
    def restore(match: re.Match[str]) -> str:
        return match[1] or {"lt": "<", "amp": "&"}[match[2]]

    parts = _CODE_SPAN.split(markdown)
    return "".join(part if index % 2 else _ESCAPED.sub(restore, part) for index, part in enumerate(parts))


def code(text: str) -> Markdown:
    span = f"`{one_line(text)}`"
    is_safe = _CODE_SPAN.fullmatch(span) and not _LIVE_IN_CODE.search(span)
    return Markdown(span if is_safe else _plain(span[1:-1]))


def label(text: str) -> str:
    """Nothing can be escaped inside a wikilink."""
    swapped = one_line(text).translate(str.maketrans("[]|<>`\\^", "()¦‹›'/ˆ"))
    return re.sub("%(?=%)", "% ", swapped).strip() or "untitled"


def file_name(text: str) -> str:
    name = _NOT_IN_NAMES.sub(" ", unicodedata.normalize("NFC", one_line(text)))
    name = re.sub(
        r"^\.(?=\w)", "dot-", " ".join(name.split())
    )  # Obsidian hides a name that starts with a dot
    if len(name.encode()) > _LONGEST_NAME:
        name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
        name = name.rpartition(" ")[0] or name
    name = _OPENED_BY_OBSIDIAN.sub(r" (\1)", re.sub(r"\.{2,}", ".", name).strip(". "))
    return _RESERVED.sub(r"\1_", name, count=1) if _RESERVED.match(name) else name or "untitled"


def mermaid_label(text: str) -> Markdown:
    return Markdown(re.sub(r"[^\w ./-]", lambda match: f"#{ord(match[0])};", one_line(text)))
