"""Commands that run on the server's own host. They import the server only when called."""

from typing import TYPE_CHECKING, Any

from kenning.cli import output

if TYPE_CHECKING:
    from kenning.settings import Settings


def load_settings(**flags: Any) -> "Settings":
    from kenning import setting_sources, settings

    for given, meant in setting_sources.misspelt_variables(settings.Settings.model_fields).items():
        output.warn(f"{given} is not a setting, and is ignored. Did you mean {meant}?")
    return settings.load(**flags)
