"""``--scheduler``: have a running Dask cluster read the files."""

from __future__ import annotations

from functools import partial

import click

from mainaxis.analysis.fitting import SourceMaker
from mainaxis.cli.console import show_notes
from mainaxis.core.source import Source
from mainaxis.errors import InputError
from mainaxis.files.table import Table
from mainaxis.messages import Note
from mainaxis.sources.file import table_source

_PATIENCE = 10  # seconds, for the scheduler to answer


def _maker(context: click.Context, _option: object, address: str | None) -> SourceMaker:
    return table_source if address is None else partial(_on_cluster, context, address)


# Passes the command one keyword, ``source_of``: what makes the source of a table.
scheduler_option = click.option(
    "--scheduler",
    "source_of",
    metavar="ADDRESS",
    callback=_maker,
    help="Read the files on the Dask cluster at ADDRESS, such as tcp://127.0.0.1:8786.",
)


def _on_cluster(context: click.Context, address: str, table: Table, drop_gaps: bool) -> Source:
    try:
        from distributed import Client

        from mainaxis.sources.dask_files import ClusterFiles
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install mainaxis with its extra 'dask'."
        ) from None
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler is empty. Give the address of a running Dask scheduler.")
    try:
        client = context.with_resource(Client(address, timeout=_PATIENCE))
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check that it is running, and "
            "give the address that it printed, such as tcp://127.0.0.1:8786."
        ) from None
    if not client.nthreads():  # a cluster that grows on demand starts so
        show_notes([Note("cluster.no_workers")], context.params.get("lang", "en"))
    return ClusterFiles(table, None, drop_gaps)
