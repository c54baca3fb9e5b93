"""Finds every command that a shell script runs. Hooks import this, so it does without `re` and `shlex`."""

import os

_MOST_STEPS = 6000  # a step reads one character, or a whole quoted text, comment or here-document
_DEEPEST = 16  # subshells within each other, and runners before a program
_END_A_WORD = " \t\r\n;|&()<>"
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")
SHELLS = ("sh", "bash", "zsh")

# The programs that run another, each with those of its options whose value is a word of its own.
_UV_OPTIONS = "-p --python -w --with --from --project --directory --package --group --extra --env-file"
_RUNNERS = {
    **dict.fromkeys(SHELLS, "-o"),
    **dict.fromkeys(("time", "nohup", "exec", "bundle exec", "poetry run", "pipenv run", "pdm run"), ""),
    **dict.fromkeys(("npx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn dlx"), "-p --package"),
    **dict.fromkeys(("uv run", "uvx"), _UV_OPTIONS),
    "env": "-u -C",
    "nice": "-n",
    "pipx run": "--spec",
    "python": "-c -W -X",
    "sudo": "-u -g",
    "timeout": "-s -k",
    "xargs": "-I -n -P -L -d",
}
# The same for options that stand between a program and its subcommand.
_OPTIONS_WITH_VALUES = {
    "docker": "-H -c --context",
    "git": "-C -c --git-dir --work-tree",
    "helm": "-n --namespace --kube-context",
    "kubectl": "-n --namespace --context --kubeconfig",
    "make": "-C -f",
    "npm": "-w --workspace --prefix",
    "pnpm": "-C --dir -F --filter",
    "uv": "--project --directory",
    "yarn": "--cwd",
}


class Command:
    """One simple command, without its quotes."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.redirected: list[str] = []  # the files after `<` and `>`
        self.folder = ""  # where the `cd`s before it have led

    def readings(self) -> list[list[str]]:
        """Returns its words, and what they come to as each runner or run of options is taken away.

        `uv run git --no-pager log` is also `git --no-pager log` and `git log`.
        """
        found: list[list[str]] = []
        words = self.words
        while words and words not in found and len(found) < _DEEPEST:
            found.append(words)
            words = _unwrapped(words)
        return found


def commands_in(script: str) -> list[Command]:
    """Comments, quoted text and here-documents hold none. What `$(…)` or `sh -c` runs does count."""
    reader = _Reader(script, _MOST_STEPS)
    reader.read_commands()
    return reader.commands


def program_of(word: str) -> str:
    """Returns `make` for `/usr/bin/make`, `prisma` for `prisma@latest` and `python` for `python3.12`."""
    name = word.rpartition("/")[2].partition("@")[0]
    return "python" if name.rstrip("0123456789.") == "python" else name


def _unwrapped(words: list[str]) -> list[str]:
    program = program_of(words[0])
    for length, runner in enumerate((program, " ".join([program, *words[1:2]])), start=1):
        if runner in _RUNNERS:
            rest = _after_options(words[length:], _RUNNERS[runner])
            if runner == "timeout":
                rest = rest[1:]  # past the duration
            return _from_the_program(rest)
    return [words[0], *_after_options(words[1:], _OPTIONS_WITH_VALUES.get(program, ""))]


def _after_options(words: list[str], with_values: str) -> list[str]:
    start = 0
    while start < len(words) and words[start].startswith("-"):
        start += 2 if words[start] in with_values.split() else 1
    return words[start:]


def _from_the_program(words: list[str]) -> list[str]:
    """Returns the words after any keywords and variables."""
    for start, word in enumerate(words):
        name, equals, _ = word.partition("=")
        if word not in _KEYWORDS and not (equals and name.isidentifier()):
            return words[start:]
    return []


def _script_given_to_a_shell(command: Command) -> str:
    for program, *arguments in command.readings():
        if program_of(program) in SHELLS:
            for position, option in enumerate(arguments[:-1]):
                if option.startswith("-") and option.endswith("c"):
                    return arguments[position + 1]
    return ""


class _Reader:
    def __init__(self, text: str, steps: int, folder: str = "", depth: int = 0) -> None:
        self.commands: list[Command] = []
        self._text = text
        self._position = 0
        self._steps_left = steps
        self._folder = folder
        self._depth = depth
        self._document_ends: list[str] = []  # of the here-documents that start on the next line

    def read_commands(self, closer: str = "") -> None:
        command = Command()
        while char := self._next_char():
            if char == closer:
                self._position += 1
                break
            if char in " \t\r":
                self._position += 1
            elif char == "#":
                self._position = self._find("\n")
            elif char in "<>":
                self._read_redirection(command)
            elif char == "(":
                self._read_subshell()
            elif char in ";|&)\n":
                if char != ")":  # which ends a pattern of `case`
                    self._finish(command)
                command = Command()
                self._position += 1
                if char == "\n":
                    self._skip_documents()
            elif not self._skip("\\\n"):
                word = self._read_word(closer)
                is_descriptor = word.isdigit() and self._text.startswith((">", "<"), self._position)
                if not is_descriptor:
                    command.words.append(word)
        self._finish(command)

    def _finish(self, command: Command) -> None:
        command.words = _from_the_program(command.words)
        command.folder = self._folder
        if command.words or command.redirected:
            self.commands.append(command)
        if command.words[:1] in (["cd"], ["pushd"]):
            self._change_folder(command.words[-1] if command.words[1:] else "~")
        elif self._depth < _DEEPEST and (script := _script_given_to_a_shell(command)):
            inner = _Reader(script, self._steps_left, self._folder, self._depth + 1)
            inner.read_commands()
            self.commands += inner.commands
            self._steps_left = inner._steps_left

    def _change_folder(self, target: str) -> None:
        if target == "-" or "$" in target:
            self._folder = ""  # it cannot be told, and where the script began is the best guess
        else:
            self._folder = os.path.join(self._folder, os.path.expanduser(target))

    def _read_subshell(self) -> None:
        if self._skip("(("):  # arithmetic, in which `<<` starts no here-document
            self._read_until("))")
            return
        closer = "`" if self._text[self._position] == "`" else ")"
        self._position += 1
        if self._depth < _DEEPEST:
            folder = self._folder
            self._depth += 1
            self.read_commands(closer)
            self._depth -= 1
            self._folder = folder

    def _read_redirection(self, command: Command) -> None:
        start = self._position
        while self._next_char() in ("<", ">", "&"):
            self._position += 1
        operator = self._text[start : self._position]
        self._skip("-")
        while self._next_char() in (" ", "\t"):
            self._position += 1
        word = self._read_word()
        if operator == "<<":
            self._document_ends.append(word)
        elif operator != "<<<":
            command.redirected.append(word)

    def _skip_documents(self) -> None:
        for end in self._document_ends:
            while self._position < len(self._text):
                # Bash also takes `EOF)` for the end, inside `$(…)`.
                if self._text.startswith(end + ")", self._position):
                    self._position += len(end)
                    break
                if self._read_until("\n").strip() == end:
                    break
        self._document_ends = []

    def _read_word(self, closer: str = "") -> str:
        word = ""
        while (char := self._next_char()) and char not in _END_A_WORD and char != closer:
            if char not in "'\"$`\\":
                word += char
                self._position += 1
            elif self._skip("'"):
                word += self._read_until("'")
            elif self._skip('"'):
                word += self._read_double_quoted()
            else:
                word += self._read_special()
        return word

    def _read_double_quoted(self) -> str:
        text = ""
        while self._next_char() and not self._skip('"'):
            end = len(self._text)
            for special in '"\\$`':
                end = self._find(special, end)
            text += self._text[self._position : end]
            self._position = end
            if self._next_char() not in ("", '"'):
                text += self._read_special()
        return text

    def _read_special(self) -> str:
        """Reads from a backslash, a dollar or a backtick. A command's output is unknown, and reads as `$`."""
        if self._skip("\\"):
            self._position += 1
            return self._text[self._position - 1 : self._position].strip("\n")
        if not self._skip("$") or self._text.startswith("(", self._position):
            self._read_subshell()
        return "$"

    def _next_char(self) -> str:
        """Returns "" at the end, or once the steps are used up."""
        self._steps_left -= 1
        return self._text[self._position : self._position + 1] if self._steps_left > 0 else ""

    def _skip(self, text: str) -> bool:
        is_next = self._text.startswith(text, self._position)
        if is_next:
            self._position += len(text)
        return is_next

    def _find(self, text: str, end: int | None = None) -> int:
        """Returns where the text comes next, or else the end."""
        found = self._text.find(text, self._position, end)
        if found >= 0:
            return found
        return len(self._text) if end is None else end

    def _read_until(self, closer: str) -> str:
        end = self._find(closer)
        text = self._text[self._position : end]
        self._position = end + len(closer)
        return text
