"""Makes stored text safe to use as Markdown text, a link's label, a file name or a Mermaid label."""

import re
import unicodedata

from engram_core.text.regexes import regex
from engram_core.text.strings import one_line


class Markdown(str):
    """Text that is ready for a page. A template escapes every other value."""


# Text in single backticks. Splitting at it gives plain text and code spans in turn, plain text first.
_CODE_SPAN = regex(r"(?<![`\\])(`[^`]+`)(?!`)")
# What Obsidian or its plugins act on even inside code: links, HTML, comments, a memory's id, `= queries`.
_LIVE_IN_CODE = regex(r"\[\[|<|%%|\^m-|^`\s*\$?=")
_NEEDS_BACKSLASH = regex(
    r"[`*\[\]^$]"  # special wherever it stands
    r"|\\(?=\W|_|$)"  # a backslash that would escape what follows
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore at the edge of a word, but not the one in snake_case
    r"|(?<!\w)#"  # a tag or a heading
    r"|([~=%])(?=\1)|(?<=%)%"  # ~~struck~~, ==highlighted==, %%hidden%%
    r"|^[>+-]"  # a quote or a list
)
_ENTITY_START = regex(r"&(?=\\?#?\w+;)")  # the & of "&lt;" or "&#60;"
_ESCAPE = regex(r"\\(?P<punctuation>[!-/:-@\[-`{-~])|&(?P<entity>lt|amp);")
_ENTITIES = {"lt": "<", "amp": "&"}

_LOOKALIKES_IN_LABELS = str.maketrans("[]|<>`\\^", "()¦‹›'/ˆ")

_NOT_IN_FILE_NAMES = regex(r"""[\\/:*?"<>|#^\[\]%`$\u200c\u200d]""")
_LEADING_DOT = regex(r"^\.(?=\w)")
_RESERVED_NAME = regex(
    r"(?i)^(con|prn|aux|nul|(?:com|lpt)[0-9¹²³]"  # Windows refuses these
    r"|claude|agents|gemini)"  # agents read these as instructions
    r"(?= *(?:\.|$))"
)
# Obsidian takes a link that ends like this for a link to a file of that type.
_OBSIDIAN_SUFFIX = regex(r"(?i)\.(md|base|canvas|pdf|png|jpe?g|gif|svg|webp|avif|bmp|mp[34]|wav|webm)$")
_LONGEST_NAME_BYTES = 90

_NOT_IN_MERMAID = regex(r"[^\w ./-]")


def escape(text: str) -> Markdown:
    """Returns one line of Markdown that reads as the text was written. Harmless code spans stay code."""
    parts = []
    for index, part in enumerate(_CODE_SPAN.split(one_line(text))):
        is_code = index % 2 == 1
        if is_code and not _LIVE_IN_CODE.search(part):
            parts.append(part)
        else:
            parts.append(_escape_everything(part))
    return Markdown("".join(parts))


def _escape_everything(text: str) -> str:
    text = _NEEDS_BACKSLASH.sub(lambda match: "\\" + match[0], text)
    text = _ENTITY_START.sub("&amp;", text)
    return text.replace("<", "&lt;")


def unescape(markdown: str) -> str:
    """Reverses `escape`."""
    parts = []
    for index, part in enumerate(_CODE_SPAN.split(markdown)):
        is_code = index % 2 == 1
        parts.append(part if is_code else _ESCAPE.sub(_escaped_character, part))
    return "".join(parts)


def _escaped_character(match: re.Match[str]) -> str:
    return match["punctuation"] or _ENTITIES[match["entity"]]


def code(text: str) -> Markdown:
    """Returns the text as a code span, or as escaped plain text where a code span would not be safe."""
    line = one_line(text)
    span = f"`{line}`"
    if _CODE_SPAN.fullmatch(span) and not _LIVE_IN_CODE.search(span):
        return Markdown(span)
    return Markdown(_escape_everything(line))


def label(text: str) -> str:
    """Returns a wikilink's label. Nothing can be escaped there, so special characters become lookalikes."""
    line = one_line(text).translate(_LOOKALIKES_IN_LABELS)
    line = re.sub("%(?=%)", "% ", line)  # %% would start a comment
    return line.strip() or "untitled"


def file_name(text: str) -> str:
    """Returns a name, without a suffix, that every system accepts and that Obsidian can link to."""
    name = unicodedata.normalize("NFC", one_line(text))
    name = _NOT_IN_FILE_NAMES.sub(" ", name)
    name = " ".join(name.split())
    name = _LEADING_DOT.sub("dot-", name)  # Obsidian hides a name that starts with a dot
    name = _shorten(name)
    name = re.sub(r"\.{2,}", ".", name).strip(". ")
    name = _OBSIDIAN_SUFFIX.sub(r" (\1)", name)
    name = _RESERVED_NAME.sub(r"\1_", name)
    return name or "untitled"


def _shorten(name: str) -> str:
    """Cuts a name that is too long, at the end of a word if it has several."""
    encoded = name.encode()
    if len(encoded) <= _LONGEST_NAME_BYTES:
        return name
    start = encoded[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    whole_words = start.rpartition(" ")[0]
    return whole_words or start


def mermaid_label(text: str) -> Markdown:
    """Returns the text with each special character as a Mermaid entity, such as "#34;" for a quote."""
    return Markdown(_NOT_IN_MERMAID.sub(lambda match: f"#{ord(match[0])};", one_line(text)))
