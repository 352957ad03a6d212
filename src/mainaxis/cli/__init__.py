"""The ``mainaxis`` command. Each subcommand is the ``command`` of the module with its name."""

from __future__ import annotations

import atexit
import codecs
import errno
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import click

from mainaxis.errors import MainaxisError

_COMMANDS = ("fit", "matrix", "explain", "check", "report", "apply")
_PLAIN_SIGNS = str.maketrans("−─⋮“”", '--:""')


class _Commands(click.Group):
    """Imports only the subcommand that is run, and reports a user's mistake in one message."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # A process this short has little garbage, and looking for it took a tenth of the time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        _prepare_streams()
        try:
            with _stoppable(), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: click.echo(
                    f"Warning: {message}", err=True
                )
                return super().invoke(ctx)
        except MainaxisError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Use fewer columns or components.") from error
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            _abandon_output()
            cause = "standard output is closed" if error.errno == errno.EBADF else error
            raise click.ClickException(f"Cannot read or write: {cause}.") from error


def _prepare_streams() -> None:
    codecs.register_error("mainaxis-plain", _in_plain_signs)
    # In place of a stream that the shell has closed: no input, output that fails, unseen notes.
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    sys.stdout = sys.stdout or open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console that lacks a sign is no error
            stream.reconfigure(errors="mainaxis-plain")


def _in_plain_signs(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    plain = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
    return plain.encode("ascii", "backslashreplace").decode(), error.end


@contextmanager
def _stoppable() -> Iterator[None]:
    """Treat being terminated or hung up on as Ctrl-C, so that partial files are removed too."""
    is_main = threading.current_thread() is threading.main_thread()
    endings = [own for own in signal.Signals if is_main and own.name in ("SIGTERM", "SIGHUP")]
    endings = [own for own in endings if signal.getsignal(own) == signal.SIG_DFL]  # not under nohup
    for ending in endings:
        signal.signal(ending, signal.default_int_handler)
    try:
        yield
    finally:
        for ending in endings:
            signal.signal(ending, signal.SIG_DFL)


def _abandon_output() -> None:
    """Drop what a full disk has refused, or Python would try again at exit and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mainaxis")
def main() -> None:
    """Principal component analysis that is right by default, fast, and shows its work."""
