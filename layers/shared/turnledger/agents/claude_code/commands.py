"""A slash command or a shell command, which starts a turn only if the model answers it."""

from msgspec import Struct

from turnledger.agents.claude_code.messages import Message
from turnledger.agents.claude_code.thread import Thread


class Command(Struct):
    text: str
    at: str
    following: list[tuple[Message, str]] = []
    """Its output or its expansion."""
    _noted: int | None = None

    @property
    def is_shell(self) -> bool:
        return self.text.lstrip().startswith("<bash-input>")

    @property
    def typed(self) -> str:
        """`/name args` or `!command`."""
        if self.is_shell:
            return f"!{self._inside('bash-input')}"
        name = self._inside("command-name") or self._inside("command-message")
        return f"/{name.removeprefix('/')} {self._inside('command-args')}".rstrip()

    def open(self, turn: Thread) -> None:
        turn.prompt = self.typed
        self._add_following(turn, 0)

    def note_in(self, turn: Thread) -> None:
        """Add what is new of it to the turn before."""
        if self._noted is None:
            turn.note("system", self.at, self.text if self.is_shell else self.typed)
        self._add_following(turn, self._noted or 0)
        self._noted = len(self.following)

    def _add_following(self, turn: Thread, start: int) -> None:
        for message, at in self.following[start:]:
            turn.take_user(message, at, injected=True)

    def _inside(self, tag: str) -> str:
        return self.text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
