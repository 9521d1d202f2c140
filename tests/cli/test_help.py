import shlex

import pytest

from cli.help import ROLES, commands, parameter_panels
from tests.docs import reference

ROOT = reference.root()
COMMANDS = dict(commands(ROOT))


def squeezed(text):
    return "".join(text.split())


def test_the_reference_is_the_help():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run python -m tests.docs.reference"


def test_the_first_help_lists_each_command_under_one_role(cli):
    assert sorted(", ".join(ROLES.values()).split(", ")) == sorted(COMMANDS), "mend ROLES in cli/help.py"
    shown = squeezed(cli().out)
    for role, names in ROLES.items():
        listed = "".join(name + COMMANDS[name].help for name in names.split(", "))
        assert squeezed(f"{role}:{listed}") in shown


@pytest.mark.parametrize("group", sorted({name.split()[0] for name in COMMANDS if " " in name}))
def test_a_group_lists_its_commands(cli, group):
    shown = squeezed(cli(group, "--help").out)
    assert all(squeezed(name + command.help) in shown for name, command in commands(ROOT.commands[group]))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_help_json_and_an_example_that_parses(cli, name):
    command = COMMANDS[name]
    assert all(each.help for each in [command, *command.params])
    lines = [line for lines in parameter_panels(command).values() for line in lines]
    assert "--json" in dict(lines)
    assert not [typed for typed, _ in lines if typed == "None" or typed.endswith(" ")], "give it a metavar"

    ran = cli(*name.split(), "--help")
    assert ran.status == 0
    for text in (command.help, command.epilog, *map("".join, lines)):
        assert squeezed(text) in squeezed(ran.out)

    call = f"Example: league {name} "
    assert command.epilog.startswith(call)
    command.make_context(name, shlex.split(command.epilog.removeprefix(call)))
