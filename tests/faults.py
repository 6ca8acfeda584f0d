"""A store that fails at a chosen write, and one that can tell all that it holds."""

from turnledger.core.errors import Unavailable

WRITES = ("commit", "put_blob", "delete_blob")


class FaultyStore:
    """Wraps a store and counts its writes. `fail_at` makes one of them fail, once."""

    def __init__(self, store):
        self._store = store
        self._fault = None
        self.writes = 0
        self.failed = False

    def fail_at(self, number, *, takes_effect):
        """Fail write `number`, counted from 0 and from now, before or after it is made."""
        self._fault, self.writes, self.failed = (number, takes_effect), 0, False

    def recover(self):
        self._fault = None

    def __getattr__(self, name):
        method = getattr(self._store, name)
        if name not in WRITES:
            return method

        def write(*arguments):
            number, self.writes = self.writes, self.writes + 1
            if self._fault is None or self._fault[0] != number:
                return method(*arguments)
            if self._fault[1]:
                method(*arguments)
            self.failed = True
            raise Unavailable("An injected fault.")

        return write


class RecordingStore:
    """Wraps a store and remembers the keys written through it, since a store has no scan."""

    def __init__(self, store):
        self._store = store
        self._keys = set()

    def __getattr__(self, name):
        return getattr(self._store, name)

    def commit(self, writes):
        self._keys.update(write.key for write in writes)
        self._store.commit(writes)

    def rows(self):
        """The data of each row that exists now, under its key."""
        return {row.key: row.data for row in self._store.get_many(sorted(self._keys)) if row}
