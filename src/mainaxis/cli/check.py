"""``mainaxis check``: marks a solution that was worked by hand."""

from __future__ import annotations

import click

from mainaxis.cli.console import chosen_format, show
from mainaxis.cli.options import document_options
from mainaxis.exact import check


@click.command("check")
@click.argument("answer_file")
@document_options
def command(answer_file: str, lang: str, form: str | None, as_json: bool, output: str) -> None:
    """Mark a PCA that was worked by hand. The exit status is 0 only if all is right.

    ANSWER_FILE is TOML, with the data and any of the steps:

    \b
        data = "(2,4) (3,3) (4,2) (5,5)"
        mean = [3.5, 3.5]
        scatter = [[5, 1], [1, 5]]
        covariance = "5/3, 1/3; 1/3, 5/3"
        eigenvalues = [2, 1.33]
        components.PC1 = "(1, 1)/√2"
        scores.PC1 = [-0.71, -0.71, -0.71, 2.12]
    """
    form = chosen_format(form, as_json, output)
    feedback = check(answer_file, lang=lang)
    show(
        feedback.to_dict() if form == "json" else feedback.document(),
        form,
        output,
        feedback.inputs,
        has_maths=True,
    )
    if not feedback.all_right:
        raise click.exceptions.Exit(1)
