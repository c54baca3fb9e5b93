"""Finds secrets and private text, and removes them. Other packages use it through `redactor.Redactor`.

- A **token** is a secret that is told by its own form, such as the prefix `ghp_`. See `tokens`.
- A **rule** finds a secret by what stands around it, such as `password=`. See `rules`.
- A **cue** is a short piece of text without which a rule cannot match. A rule is tried only at its cues.
- A **value** is what stands where a rule expects a secret. `values` judges whether it is one.
- A **mention** is a word such as "password" or "log in". `likeness` grades the words near it.
"""
