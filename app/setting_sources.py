"""Reading settings as people write them: in `kenning.toml`, in variables, and in a passphrase's file."""

import difflib
import os
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from kenning.errors import Invalid, Phrase

PREFIX = "KENNING_"


def written_in(home: Path, names: Collection[str]) -> dict[str, Any]:
    """What the folder's `kenning.toml` sets. `names` are the settings that there are."""
    path = home / "kenning.toml"
    try:
        written = tomllib.loads(_text_of(path, is_optional=True))
    except tomllib.TOMLDecodeError as error:
        raise Invalid(
            '%(path)s is not valid TOML: %(reason)s. Write each line as name = "text" or name = 12.',
            path=path,
            reason=str(error),
        ) from None
    values = {}
    for key, value in written.items():
        name = key.upper().replace("-", "_").removeprefix(PREFIX).lower()
        if isinstance(value, dict):
            raise Invalid(
                "%(path)s has a section [%(key)s]. Settings stand at the top of the file, in no section.",
                path=path,
                key=key,
            )
        if name not in names:
            near = _nearest(name, names, 0.6)
            advice = Phrase("Did you mean %(name)s?", name=near) if near else Phrase("docs/settings.md lists them.")
            raise Invalid(
                "%(path)s sets %(key)s, which is not a setting. %(advice)s", path=path, key=key, advice=advice
            )
        if name == "home":
            raise Invalid("%(path)s cannot move its own folder. Set KENNING_HOME instead.", path=path)
        if name == "passphrase":
            raise Invalid(
                "%(path)s lies beside the store, so it may not hold its passphrase. Set passphrase_file instead.",
                path=path,
            )
        if name in values:
            raise Invalid("%(path)s sets %(name)s twice.", path=path, name=name)
        values[name] = value
    return values


def passphrase_in(path: Path) -> str:
    return _text_of(path).strip()


def unquoted(variables: dict[str, Any]) -> dict[str, Any]:
    """Docker passes on the quotes that stand round a value in a file of variables."""
    return {name: value if name == "home" else _without_quotes(value) for name, value in variables.items()}


def misspelt_variables(names: Collection[str]) -> dict[str, str]:
    """Variables that nearly name a setting, and the name of each. They are no error: clients share the prefix."""
    given = [name.upper() for name in os.environ if name.upper().startswith(PREFIX)]
    nearest = {name: _nearest(name.removeprefix(PREFIX).lower(), names, 0.8) for name in given}
    return {name: PREFIX + near.upper() for name, near in nearest.items() if near and name != PREFIX + near.upper()}


def _without_quotes(value: Any) -> Any:
    text = value.strip() if isinstance(value, str) else ""
    return text[1:-1] if text[:1] in ("'", '"') and text[1:].find(text[0]) == len(text) - 2 >= 0 else value


def _text_of(path: Path, is_optional: bool = False) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid("%(path)s is not UTF-8 text. Save it as UTF-8.", path=path) from None
    except OSError as error:
        if is_optional and isinstance(error, FileNotFoundError | NotADirectoryError):
            return ""
        raise Invalid("%(path)s cannot be read: %(reason)s.", path=path, reason=error.strerror) from None


def _nearest(name: str, names: Collection[str], likeness: float) -> str | None:
    return next(iter(difflib.get_close_matches(name, names, 1, likeness)), None)
