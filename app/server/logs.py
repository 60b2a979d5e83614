"""The server's log, on standard error. No prompt, token, code or secret setting gets into it."""

import logging
import re
import traceback
from typing import Any

from kenning.errors import Refusal
from kenning.settings import Settings
from kenning.store.database import Fault

_TOKEN = re.compile(r"kenning_[a-z]+_[0-9a-f]{16,}")
# gunicorn goes on to quote the request, whose path or headers can hold a secret.
_QUOTES_A_REQUEST = re.compile(r"(Invalid request from ip=\S*(?=: )|Error handling request).*", re.DOTALL)


class _Discreet(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._settings = settings

    def format(self, record: logging.LogRecord) -> str:
        record = logging.makeLogRecord(vars(record) | {"exc_text": None})
        if record.name.startswith("gunicorn"):
            record.msg, record.args = _QUOTES_A_REQUEST.sub(r"\1", record.getMessage()), None
        return self._settings.mask(_TOKEN.sub("***", super().format(record)))

    def formatException(self, ei: Any) -> str:
        """Where it happened, and its type. Most exceptions quote the value at fault, so only some keep their text."""
        lines: list[str] = []
        error, seen = ei[1], set()
        while error and id(error) not in seen:
            seen.add(id(error))
            said = f": {error}" if isinstance(error, Refusal | OSError | Fault | ImportError) else ""
            lines += ["Caused by " if lines else "", f"{type(error).__name__}{said}\n"]
            lines += traceback.format_tb(error.__traceback__)
            error = error.__cause__ or error.__context__
        return "".join(lines).rstrip()


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Discreet(settings))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("kenning").setLevel(logging.INFO)
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it quotes the messages that it cannot read
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits for a thread


def adopt_gunicorn() -> None:
    """Call this once gunicorn has set up its own log."""
    own = logging.getLogger("gunicorn.error")
    own.handlers.clear()
    own.propagate = True
