"""Times as they are stored and sent: UTC text that sorts in order."""

import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache


def stamp(moment: datetime) -> str:
    """A time with no zone is taken as UTC."""
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return moment.isoformat(timespec="seconds") + "Z"


def now(offset: timedelta = timedelta()) -> str:
    return stamp(datetime.now(UTC) + offset) if offset else _at(int(time.time()))


@lru_cache(maxsize=1)
def _at(second: int) -> str:
    return stamp(datetime.fromtimestamp(second, UTC))
