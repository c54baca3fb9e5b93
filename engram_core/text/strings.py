"""Shaping stored text so that it stays text in a brief, a prompt or a terminal."""

from _blake2 import blake2b

_JOINERS = "\u200c\u200d"  # not printable, but part of Persian words and of emoji


def one_line(text: str) -> str:
    """Without line breaks, control characters or direction overrides."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    line = " ".join(text.split())
    if line.isprintable():
        return line
    return " ".join("".join(char for char in line if char.isprintable() or char in _JOINERS).split())


def plain_lines(text: str) -> str:
    """As `one_line`, but with its line breaks and indents."""
    lines = text.expandtabs(4).splitlines()
    return "\n".join(" " * (len(line) - len(line.lstrip(" "))) + one_line(line) for line in lines)


def clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head = text[: max(limit - 1, 0)]
    space = head.rfind(" ")
    return (head[:space] if space > limit * 0.8 else head).rstrip() + "…"


def clip_middle(text: str, limit: int) -> str:
    """Keeps the start and the end, where a request and a conclusion usually stand."""
    if len(text) <= limit:
        return text
    tail = max((limit - 5) * 2 // 5, 1)
    return f"{text[: max(limit - 5 - tail, 0)].rstrip()} […] {text[-tail:].lstrip()}"


def defang(text: str) -> str:
    """Escapes what could close a wrapper or pose as one, and leaves `a < b` and `List<T>` alone."""
    first, *rest = text.split("<")
    risky = ("/", "engram", "system", "transcript", "context")
    return first + "".join(
        ("&lt;" if piece[:40].lstrip().lower().startswith(risky) else "<") + piece for piece in rest
    )


def comparable(text: str) -> str:
    """The form in which a quote is looked for: no case, no white space, no escaping of ours."""
    return one_line(text).replace("&lt;", "<").replace(" ", "").casefold()


def storable(text: str) -> str:
    """SQLite refuses the lone surrogates that JSON and file names can hold."""
    return text.encode("utf-8", "backslashreplace").decode()


def fingerprint(text: str) -> str:
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()


def text_hash(text: str) -> str:
    """The same for two texts that differ only in case, spacing or a closing full stop."""
    return fingerprint(comparable(text).rstrip("."))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some_of(names: list[str], most: int) -> str:
    extra = len(names) - most
    return ", ".join(names[:most]) + (f" (+{extra} more)" if extra > 0 else "")


def ago(seconds: float) -> str:
    if seconds < 60:
        return "just now"
    if seconds < 3600:
        return f"{int(seconds // 60)} min ago"
    if seconds < 2 * 86400:
        return f"{int(seconds // 3600)} h ago"
    return f"{int(seconds // 86400)} days ago"
