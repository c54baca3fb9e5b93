"""Reads and shapes text: search terms, times, shell commands, error lines and templates.

- A **term** is a word in the form in which it is indexed and searched for.
- The **telling line** of a failure's output is the one that says what went wrong.
- A **signature** is a hash of that line's **stable words**: those that stay the same when the error recurs.
- A **lookup** is a shell command that only reads or searches, such as `grep` or `git log`.
"""
