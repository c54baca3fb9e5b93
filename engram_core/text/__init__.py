"""Reads and shapes text: search terms, times, shell commands, error lines and templates.

- A **term** is a word in the form in which it is indexed and searched for.
- The **telling line** of a failure's output is the one that says what went wrong.
- A **cause** is what that line names, if anything: a test, a lint rule, a refused flag or the like.
- A **signature** is a hash of the cause, or else of the line's **stable words**, which recur with the error.
- A **lookup** is a shell command that only reads or searches, such as `grep` or `git log`.
"""
