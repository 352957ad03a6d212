"""The commands agree on their options, and the reference page is true to them."""

import re
from collections import defaultdict
from pathlib import Path

import click

from mainaxis.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"


def declared():
    """Return each option's declarations, by its name and then by command."""
    options = defaultdict(dict)
    for command in main.list_commands(None):
        for option in main.get_command(None, command).params:
            if isinstance(option, click.Option):
                for name in (*option.opts, *option.secondary_opts):
                    options[name][command] = option
    return options


def test_the_page_names_every_option_and_the_commands_that_have_it():
    every, documented = set(main.list_commands(None)), {}
    for names, where in re.findall(
        r"(?m)^\| (`-.*?) \|.*\| ([a-z, ]+) \|$", PAGE.read_text("utf-8")
    ):
        named = set(re.findall(r"\w+", where)) & every
        commands = every - named if where.startswith("all") else named
        documented |= dict.fromkeys(re.findall(r"`(-[\w-]+)", names), commands)
    assert documented == {name: set(commands) for name, commands in declared().items()}


def test_an_option_is_the_same_in_every_command():
    for name, commands in declared().items():
        first, *others = (option.to_info_dict() for option in commands.values())
        if name not in ("-o", "--output"):  # whose help lists what each command can write
            assert others == [first] * len(others), name
