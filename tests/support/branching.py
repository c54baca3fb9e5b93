"""Writes Claude Code transcripts whose lines name their parents, as real ones do."""

from uuid import uuid4

from tests.support.transcript import Transcript


class Branching(Transcript):
    """Setting `tip` to an earlier value is what `/rewind` does."""

    tip = None

    def write(self, kind, **fields):
        line = {"uuid": str(uuid4()), "parentUuid": self.tip, **fields}
        self.tip = line["uuid"]
        return super().write(kind, **line)

    def turn(self, prompt, answer="Done."):
        """Returns the point before the turn."""
        before = self.tip
        self.user(prompt).write("attachment", attachment={"type": "todo"}).assistant(answer)
        self.write("system", subtype="turn_duration")
        return before

    def compact(self, **fields):
        self.write(
            "system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=self.tip, **fields
        )
        return self.user("This session is being continued from a previous one", isCompactSummary=True)

    def title(self, text):
        return Transcript.write(self, "ai-title", aiTitle=text, uuid=None)


def branching(world, cwd, **options):
    return Branching(world.home / ".claude/projects/project", cwd, **options)
