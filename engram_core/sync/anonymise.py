"""What a team must not learn from shared text: home paths, host names and addresses."""

import ipaddress
import os
import re
import socket

_PATH_END = r"""[^\s"'`<>|),;]*"""
_ABOVE_HOMES = (
    r"(?:file://|/(?:mnt|cygdrive|Volumes)(?:/[\w.-]+)?|/System/Volumes/Data|/[a-z]"
    r"|/(?:var|usr|export|nfs|net|data|srv))?"
)
_HOME = re.compile(
    rf"(?:(?:(?<!\w)(?<!:/)|(?<=(?<!\w)-[A-Za-z])){_ABOVE_HOMES}"  # also straight after a flag, as in -I/home
    r"(?:/(?:home|Users)/(?:[A-Z]\w+(?: [A-Z]\w+){1,2}(?=/))?|/root\b)"
    r"|(?<![\w/])~[\w.-]*/|(?<=/)-(?:home|Users)-"  # the last as agents name a project's folder
    rf"|\b(?i:[a-z]:[\\/]+users)[\\/]+(?:\w+(?: \w+){{1,2}}\\)?){_PATH_END}"
)
_SHARED_DRIVE = re.compile(r"(?<![\w\\])\\\\[\w.$-]{2,}\\" + _PATH_END)
_NO_HOST = r"(?:[\dv][\d.]*|latest|next|beta|canary|stable|main|master|HEAD)(?![\w-]|\.[a-z])"  # a version
_EMAIL = re.compile(rf"(?<![\w.+-])[\w.+-]{{1,64}}@(?!{_NO_HOST})[\w-]+(?:\.[\w-]+)*")
_URL_HOST = re.compile(r"(?<=://)(?!localhost\b|\[)[^\s/:'\"`)]+")
# Not every suffix: `setup.py`, `run.sh` and `README.md` are no hosts.
_SUFFIXES = (
    "com|net|org|io|dev|app|ai|co|cloud|tech|xyz|info|biz|edu|gov|me|tv|us|uk|de|fr|es|it|nl|ch|at|se|no|dk|fi"
    "|be|cz|pt|gr|hu|ua|il|za|mx|sg|hk|tw|vn"
    "|eu|ru|cn|jp|kr|br|au|ca|nz|ie|internal|local|localdomain|lan|corp|home|intranet|private|example|svc"
)
_LABELS = r"(?:[a-z0-9][a-z0-9-]{0,62}\.){1,10}"
_CODE = (
    r"(?:self|this|log|logger|logging|console|user|config|req|request|ctx|java|socket|asp|vb)\.\w+(?!\w|\.\w)"
)
# In a path, where `src/config.dev` is a file, only the plainest suffixes count.
_HOST = re.compile(
    rf"(?<![\w.-])(?:{_LABELS}(?:(?:com|org|net|co|edu|gov)\.(?!js|ts|py|md|sh|go|rs|rb)[a-z]{{2}}|com|org|internal|lan|corp)"
    rf"|(?<!/)(?!{_CODE}){_LABELS}(?:{_SUFFIXES}))(?![\w(-]|\.\w)",
    re.IGNORECASE,
)
_NUMERIC = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)|(?<![\w:])[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}(?![\w:])",
    re.IGNORECASE,
)
_HARDWARE = re.compile(r"\b[0-9a-f]{2}(?::[0-9a-f]{2}){5}\b", re.IGNORECASE)


def anonymise(text: str, root: str) -> str:
    """A path inside the project, whose folder is `root`, stays as a relative one."""
    if len(root) > 1:
        text = re.sub(
            rf"{re.escape(root)}(?:([/\\])|(?![\w.-]))", lambda found: "" if found[1] else ".", text
        )
    if len(home := os.path.expanduser("~")) > 1:
        text = re.sub(rf"{re.escape(home)}(?![\w-]){_PATH_END}", "[home path]", text)
    text = _SHARED_DRIVE.sub("[host]", _HOME.sub("[home path]", text))
    text = _HARDWARE.sub("[address]", _EMAIL.sub("[address]", text))
    text = _HOST.sub("[host]", _URL_HOST.sub("[host]", _NUMERIC.sub(_address, text)))
    for name in dict.fromkeys([socket.gethostname(), socket.gethostname().partition(".")[0]]):
        if len(name) > 2 and name != "localhost":
            text = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "[host]", text, flags=re.IGNORECASE)
    return text


def _address(found: re.Match[str]) -> str:
    try:
        address = ipaddress.ip_address(found[0])
    except ValueError:
        return found[0]
    is_telling = not (address.is_loopback or address.is_unspecified) and any(map(str.isdigit, found[0]))
    return "[address]" if is_telling else found[0]
