"""The user's choices on this machine, kept in $KENNING_HOME/client.json."""

from pathlib import Path
from typing import Any

from kenning.client.errors import KenningError
from kenning.client.files import fits, read_object, write_object
from kenning.client.paths import home

_FIELDS: dict[str, tuple[Any, str]] = {
    "off": (bool, "true or false"),  # the whole machine
    "off_in": ([str], "a list of folders"),
    "off_times": ([{"in": str, "from": str, "until": str}], "a list of objects with `in`, `from` and `until`"),
    "projects": ({str: str}, "an object of folders and their project keys"),
    "joined": ({str: [str]}, "an object of servers and their lists of project keys"),  # where `init` ran
    "allow": ([str], "a list of patterns"),
    "unwired": ([str], "a list of agents"),  # by `uninstall`, so that a repository's hooks do not bring them back
    "files": (bool, "true or false"),
    "files_on": ({str: bool}, "an object of servers, each with true or false"),  # whether it gets the user's files
    "follow_on": ({str: bool}, "an object of servers, each with true or false"),  # whether its skills are written here
    "actions_on": ({str: bool}, "an object of servers, each with true or false"),  # whether it gets tool calls
    "action_seconds": ((int, float), "a number"),
    "resident": (bool, "true or false"),
    "hook_seconds": ((int, float), "a number"),
}
_HOW_TO_MEND = "Hooks do nothing until you mend that file, or delete it and run `kenning init`."


def path() -> Path:
    return home() / "client.json"


def load() -> dict[str, Any]:
    """A damaged file is an error and never a default, because it may say that Kenning is off. Unknown fields stay."""
    try:
        config = read_object(path())
    except (OSError, ValueError) as error:
        raise KenningError(f"{error}. {_HOW_TO_MEND}") from error
    for name, (shape, expected) in _FIELDS.items():
        if name in config and not fits(config[name], shape):
            raise KenningError(f'In {path()}, "{name}" must be {expected}. {_HOW_TO_MEND}')
    return {"off": False, "off_in": [], "projects": {}, "joined": {}, "allow": [], "files_on": {}} | config


def save(config: dict[str, Any]) -> None:
    write_object(path(), config)
