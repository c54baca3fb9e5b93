"""The Obsidian wiki: writing its pages, and reading the user's edits back. `refresh` is the way in.

Terms:
- A *site* is one wiki folder, with the record of each page in it.
- A page's *region* is the text between its two markers, which Engram generates. The rest is the user's.
- A page's *stamp* is its file's size and times. A new stamp means that someone else has saved the file.
- A page's *baseline* holds hashes of what its region has held, to tell the user's changes from Engram's.
- A page's *version* is a number in its first marker, which rises whenever Engram has something new for it.
  A file with a lower one is *old*: a sync client, a backup or an editor that has not reloaded put it there.
- A *copy* is any other file with a page's id. Engram reads no edit from it, and never writes to it.
- A page is *personal* if it holds anything of the user's. Engram never deletes such a page.
"""
