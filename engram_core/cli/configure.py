"""`config`: reading and changing the settings."""

import difflib
import json
import os

import click

from engram_core import agents, settings
from engram_core.app import apply
from engram_core.app.work import current_route
from engram_core.cli import output
from engram_core.cli.ingest import embed_all
from engram_core.cli.old_options import json_option
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.llm.consent import agreement
from engram_core.redaction.redactor import compile_patterns
from engram_core.store import conversation, database
from engram_core.text.strings import counted, storable

MEANINGS = {
    "digest_every": "prompts between digests",
    "show_banner": "also show the brief to you",
    "skip_llm": "make no model call; drafts only",
    "off": "capture and inject nothing",
    "backend": "claude (your own login), anthropic (an API key) or openai (any such server)",
    "model": "an alias or a model id",
    "base_url": "the endpoint, for the anthropic and openai backends",
    "claude_path": "the claude command, where it is not on the PATH",
    "digest_agents": "the other agents whose transcripts may go to the model, each with its route",
    "daily_calls": "cap on model calls a day, failed ones included",
    "digest_timeout": "seconds that one model call may take",
    "wiki_dir": "the wiki's folder; patterns/ in Claude's config folder if empty",
    "auto_sync": "once sync is set up, push and pull without being asked",
    "hints": "tell Claude what worked before when a known error recurs",
    "redact_patterns": "regular expressions to redact, beside the built-in rules",
    "keep_conversation": "keep redacted prompts and replies, for search",
    "recall_on_prompt": "add up to three clearly relevant memories to a prompt",
    "semantic": "also search by meaning, with a small local model",
    "semantic_model": "a Hugging Face model with ONNX weights, or a folder that holds one",
}
_PATHS = ("wiki_dir", "claude_path")


@click.group(invoke_without_command=True, short_help="Show or change the settings.")
@json_option
@click.pass_context
def config(context: click.Context, as_json: bool) -> None:
    """Show the settings in effect, or change one. ENGRAM_<KEY> in the environment overrides each."""
    if context.invoked_subcommand is None:
        context.invoke(list_settings, as_json=as_json)


@config.command("list")
@json_option
def list_settings(as_json: bool) -> None:
    """Show every setting, with its meaning."""
    chosen = settings.load()
    values = {key: getattr(chosen, key) for key in settings.KEYS}
    if as_json:
        output.print_json(values)
        return
    rows = [[key, _shown(value), MEANINGS[key]] for key, value in values.items()]
    output.table(["KEY", "VALUE", "MEANING"], rows)
    for key in settings.KEYS:
        _note_override(key)


@config.command()
@click.argument("key")
@json_option
def get(key: str, as_json: bool) -> None:
    """Print the value in effect."""
    value = getattr(settings.load(), _known(key))
    output.print_json(value) if as_json else click.echo(_shown(value))


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
@click.option("--add", is_flag=True, help="Add to a list instead of replacing it.")
@click.option("-y", "--yes", is_flag=True, help="Erase the kept conversation without asking.")
@json_option
def set_value(key: str, value: str, add: bool, yes: bool, as_json: bool) -> None:
    """Store a value, as in `engram config set digest_every 10`.

    redact_patterns takes one regular expression or a JSON list of them. Switching keep_conversation off
    erases what it kept, after asking. Switching semantic on downloads what it needs.
    """
    key = _known(key)
    try:
        parsed = settings.parse(key, storable(value))
    except ValueError as expected:
        raise EngramError(f"{key} must be {expected}, not {value!r}") from None
    if isinstance(parsed, list) and key == "digest_agents":
        parsed = _on_this_route(parsed, add)
    elif isinstance(parsed, list):
        parsed = _with_earlier_patterns(parsed, add)
    elif add:
        raise EngramError(f"{key} is not a list; leave out --add")
    if parsed and (key in _PATHS or (key == "semantic_model" and os.path.isdir(str(parsed)))):
        # the worker runs in another folder
        parsed = os.path.abspath(os.path.expanduser(str(parsed)))
    _save({**settings.read_file(), key: parsed}, key, parsed, as_json)
    if key == "keep_conversation" and parsed:
        output.remark(
            f"`{users_folder().command()} ingest --all` adds the sessions that you have had so far."
        )
    elif key == "keep_conversation":
        _erase_conversation(yes)
    elif key in ("semantic", "semantic_model") and not settings.load_leniently().problem:
        embed_all(database.connect(users_folder()))


def _erase_conversation(yes: bool) -> None:
    db = database.connect(users_folder())
    kept = counted(count := conversation.count(db), "kept turn")
    if count and not yes and not agrees(f"Erase the {kept}? This cannot be undone"):
        again = f"`{users_folder().command()} config set keep_conversation false --yes`"
        output.remark(f"No new text is kept, but the {kept} stay; {again} erases them.")
        return
    conversation.erase_all(db)
    for warning in [*apply.leave_no_trace(db), f"Erased the {kept}."] if count else ():
        output.remark(warning)


def agrees(question: str) -> bool:
    """No answer at all, as in a script, is a no."""
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        return False


def _on_this_route(entries: list[str], add: bool) -> list[str]:
    route, earlier = current_route(settings.load_leniently()), settings.load_leniently({}).digest_agents
    bound = [each if "=" in each else agreement(agents.named(each).name, route) for each in entries]
    return list(dict.fromkeys([*earlier, *bound] if add else bound))


def _with_earlier_patterns(patterns: list[str], add: bool) -> list[str]:
    compile_patterns(patterns)
    earlier = [pattern for pattern in settings.load_leniently({}).redact_patterns if pattern not in patterns]
    if earlier and not add:
        output.remark(f"No longer redacted: {_shown(earlier)}. --add keeps the earlier patterns.")
    return [*earlier, *patterns] if add else patterns


@config.command()
@click.argument("key")
@json_option
def unset(key: str, as_json: bool) -> None:
    """Go back to the default."""
    stored = settings.read_file()
    key = key if key in stored else _known(key)
    stored.pop(key, None)
    _save(stored, key, getattr(settings.Settings, key) if key in settings.KEYS else "", as_json)


def _save(stored: dict[str, object], key: str, value: object, as_json: bool) -> None:
    settings.write_file(stored)
    output.print_json({key: value}) if as_json else output.say(f"{key} = {_shown(value)}")
    _note_override(key)


def _known(typed: str) -> str:
    key = typed.strip().lower().replace("-", "_")
    if key not in settings.KEYS:
        near = difflib.get_close_matches(key, settings.KEYS, n=1)
        remedy = f"did you mean {near[0]}?" if near else f"`{users_folder().command()} config` lists them"
        raise EngramError(f"there is no setting {typed}; {remedy}")
    return key


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _note_override(key: str) -> None:
    if os.environ.get(settings.variable(key)):
        output.remark(f"{settings.variable(key)} is set here, and overrides the stored {key}.")
