"""The errors that are a user's to mend. The command prints them without a traceback."""


class MainaxisError(Exception):
    """Base of all of them. The message names the cause, the place and what to do."""


class InputError(MainaxisError, ValueError):
    """The data, a file or an option cannot be used as given."""


class RowError(InputError):
    """A fault in a numbered row. Whoever knows of earlier rows can move the number on."""

    def __init__(self, before: str, row: int, after: str) -> None:
        super().__init__(f"{before}{row}{after}")
        self._parts = before, int(row), after

    def moved_down(self, n_rows: int) -> "RowError":
        before, row, after = self._parts
        return RowError(before, row + n_rows, after)

    def __reduce__(self) -> tuple[type, tuple[str, int, str]]:
        return RowError, self._parts


class TooLargeError(MainaxisError, MemoryError):
    """The job is past a stated limit, or cannot fit in memory."""


class ConvergenceError(MainaxisError, ArithmeticError):
    """An iteration did not reach the promised accuracy."""
