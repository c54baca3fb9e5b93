"""Finds the first test that a runner's output says failed, and why. Hooks import this, so it lacks `re`."""

from engram_core.text.output_lines import after_position

_MOST_LINES_TO_A_REASON = 200
# Each runner's mark starts with one of these, which rules most lines out quickly.
_FAILURE_STARTS = (
    "--", "=== FAIL", "FAIL", "ERROR: ", "_", "test ", "●", "1) ", "not ok ", "✖", "(fail) ", "rspec ./",
    "Failed ", "Failure:", "The following tests FAILED",
)  # fmt: skip
_COMPLAINT_WORDS = ("want", "expect", "should", "got", "fail", "err", "not ", "refused", "missing")
# Jest heads these as it does a test.
_NO_JEST_TESTS = ("Console", "Test suite failed to run", "Validation", "Deprecation", "process.exit")


def first_failure(lines: list[str]) -> tuple[str, str]:
    """Returns the test's name and the line that says why, given stripped lines. Either may be empty."""
    for index, line in enumerate(lines):
        if not line.startswith(_FAILURE_STARTS) and not line.endswith(" failing"):
            continue
        if line.startswith(("--- FAIL: ", "=== FAIL: ")):
            name = _go_name(line)
            return name, _go_reason(lines, index, name)
        if name := _python_name(line):
            return name, _python_reason(line, _after(lines, index))
        if name := _rust_name(line):
            return name, _rust_reason(_after(lines, index), name)
        if name := _javascript_name(line):
            return name, _javascript_reason(_after(lines, index))
        if line.endswith(" failing") and line.partition(" ")[0].isdecimal():
            return _mocha_failure(_after(lines, index))
        name, reason = _other_failure(line, _after(lines, index))
        if name:
            return name, reason
    return "", ""


def _after(lines: list[str], index: int) -> list[str]:
    return lines[index + 1 : index + _MOST_LINES_TO_A_REASON]


def _go_name(line: str) -> str:
    """Returns the top test of "--- FAIL: TestTax/eu (0.00s)". gotestsum names the package first."""
    test = line.partition(" (")[0].rpartition(" ")[2]
    return test.partition("/")[0]


def _go_reason(lines: list[str], index: int, name: str) -> str:
    """Returns the test's last complaint. Go prints a test's log and its failures alike."""
    messages = []
    for line in _after(lines, index):
        if line.startswith("panic: "):
            return line
        if line.startswith(("FAIL", "=== ", "--- ")) and f" {name}/" not in line:
            break
        messages.append(line)
    reason = _last_go_complaint(messages)
    if reason:
        return reason

    # With -v the messages come first, among those of the tests that run in parallel.
    messages = []
    is_running = False
    for line in lines[:index]:
        if line.startswith("=== "):
            is_running = line.rpartition(" ")[2].partition("/")[0] == name
        elif is_running:
            messages.append(line)
    return _last_go_complaint(messages)


def _last_go_complaint(lines: list[str]) -> str:
    for line in reversed(lines):
        if line.startswith("Error:") and "\t" in line:  # testify
            return line.removeprefix("Error:").strip()
        message = after_position(line).strip() if "_test.go:" in line else ""
        if any(word in message.lower() for word in _COMPLAINT_WORDS):
            return message
    return ""


def _python_name(line: str) -> str:
    if line.startswith("FAILED ") and "::" in line:  # pytest's summary
        test = line.partition("::")[2].partition(" ")[0].replace("::", ".")
    elif line.startswith("_") and line.endswith("_") and " " in line:  # pytest's heading
        test = line.strip("_ ")
    elif line.startswith(("FAIL: test", "ERROR: test")) and line.endswith(")"):  # unittest
        test = line.split()[1]
    else:
        return ""
    name = test.partition("[")[0]
    return name if name.replace(".", "").isidentifier() and "test" in name.lower() else ""


def _python_reason(heading: str, lines: list[str]) -> str:
    if heading.startswith("FAILED "):
        return heading.partition(" - ")[2]
    reason = ""
    is_in_explanation = False
    for line in lines:
        is_explanation = line.startswith("E  ")
        if is_explanation and not is_in_explanation:
            reason = line.removeprefix("E").strip()  # of chained exceptions, the last counts
        elif not heading.startswith("_") and line.partition(":")[0].endswith(("Error", "Exception")):
            return line
        elif _python_name(line):
            break
        is_in_explanation = is_explanation
    return reason


def _rust_name(line: str) -> str:
    if line.startswith("test ") and line.endswith(" ... FAILED"):
        return line.removeprefix("test ").removesuffix(" ... FAILED").partition(" ")[0]
    if line.startswith("---- ") and line.endswith(" stdout ----"):
        return line.split()[1]
    return ""


def _rust_reason(lines: list[str], name: str) -> str:
    for index, line in enumerate(lines[:-1]):
        if line.startswith(f"thread '{name}'") and line.endswith(":"):
            return lines[index + 1]
    return ""


def _javascript_name(line: str) -> str:
    mark, _, rest = line.partition(" ")
    if mark == "●" and not rest.startswith(_NO_JEST_TESTS):
        return rest
    if mark == "FAIL" and " > " in rest:  # Vitest, which names the file first
        return rest.partition(" > ")[2].replace(" > ", " › ")
    if mark == "1)" and " › " in rest:  # Playwright, which names the browser and the file first
        titles = [part for part in rest.split(" › ") if part[:1] != "[" and not after_position(f"{part} .")]
        return " › ".join(titles).rstrip("─ ")
    if line.startswith("not ok ") and " - " in line and "# TODO" not in line:  # TAP
        return line.partition(" - ")[2]
    if mark == "✖" and line.endswith("ms)"):  # node --test
        return rest.rpartition(" (")[0]
    return ""


def _other_failure(line: str, following: list[str]) -> tuple[str, str]:
    mark, _, rest = line.partition(" ")
    next_line, line_after = [*following, "", ""][:2]
    if mark == "rspec":  # "rspec ./spec/cart_spec.rb:3 # Cart adds tax"
        return rest.partition(" # ")[2], ""
    if mark == "(fail)":  # Bun: "(fail) cart > adds tax [0.12ms]"
        return rest.partition(" [")[0].replace(" > ", " › "), ""
    if mark == "1)" and rest.startswith("test ") and rest.endswith(")"):  # ExUnit
        return rest.removeprefix("test ").rpartition(" (")[0], line_after
    if mark == "1)" and "::" in rest and next_line.startswith("Failed asserting"):  # PHPUnit
        return rest.partition(" ")[0].rpartition("\\")[2], next_line
    if mark == "Failed" and next_line == "Error Message:":  # dotnet: "Failed CartTests.AddsTax [11 ms]"
        return rest.partition(" ")[0].partition("(")[0], line_after
    if line.endswith("Failure:") and "#test" in next_line:  # Minitest: "CartTest#test_tax [cart_test.rb:5]:"
        return next_line.partition(" [")[0], line_after
    if line == "The following tests FAILED:":  # CTest: "2 - adds_tax (Failed)"
        return next_line.partition(" - ")[2].partition(" (")[0], ""
    return "", ""


def _javascript_reason(lines: list[str]) -> str:
    if lines[:1] != ["---"]:
        return lines[0] if lines else ""
    for line in lines:  # TAP has the details as YAML
        if line.startswith("error: "):
            return line.removeprefix("error: ").strip("'|-")
    return ""


def _mocha_failure(lines: list[str]) -> tuple[str, str]:
    """Reads "1) suite", a line for each inner suite, "test:" and the reason."""
    if not lines or not lines[0].startswith("1) "):
        return "", ""
    for index, line in enumerate(lines[:-1]):
        if line.endswith(":"):
            name = " › ".join(lines[: index + 1])
            return name.removeprefix("1) ").removesuffix(":"), lines[index + 1]
    return "", ""
