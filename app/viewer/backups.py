"""The Backups page, for admins."""

from concurrent.futures import ThreadPoolExecutor

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext, lazy_gettext

from kenning import web
from kenning.access import rights
from kenning.backups import background, destinations, keeping, requested
from kenning.errors import Refusal
from kenning.viewer import inputs
from kenning.viewer.errors import translated
from kenning.viewer.navigation import Page, add_page

_PATIENCE_SECONDS = 25  # less than a proxy waits

blueprint = Blueprint("backups", __name__, url_prefix="/backups")
add_page(
    Page("backups.index", lazy_gettext("Backups"), "database-backup", "admin", 80, visible=lambda: web.actor().is_admin)
)


@blueprint.before_request
def admins_only() -> None:
    rights.require_admin(web.actor())


@blueprint.get("")
def index() -> ResponseReturnValue:
    settings, last = web.core().settings, requested.last(web.core())
    if last and last.is_waiting:
        return render_template("backups/waiting.html", message=translated(requested.under_way())), {"Refresh": "2"}
    try:
        found, unreachable = keeping.listing(settings), None
    except Refusal as error:
        found, unreachable = [], translated(error)
    return render_template(
        "backups/index.html",
        settings=settings,
        destination=destinations.chosen(settings).label,
        backups=found,
        unreachable=unreachable,
        state=keeping.state(settings),
        verdicts=keeping.verdicts(settings),
        own=[backup.name for backup in found if requested.is_own(web.core(), backup)],
        last=last,
        failure=last and last.refusal and translated(last.refusal),
        narrowed=[translated(Refusal(line)) for line in last.narrowed] if last else [],
        stamp=requested.stamp(last),
    )


@blueprint.post("")
def take() -> ResponseReturnValue:
    return _run("manual", None, gettext("The backup is saved."))


@blueprint.post("/verify")
def verify() -> ResponseReturnValue:
    backup = keeping.find(web.core().settings, request.form.get("name", ""))
    return _run("verify", backup.name, gettext("The backup is sound."))


@blueprint.post("/restore")
def restore() -> ResponseReturnValue:
    requested.ask(web.core(), web.actor(), request.form.get("name", ""), inputs.seen())
    web.pause_for_restore()
    return redirect(url_for(".index"), 303)


def _run(task: background.Task, name: str | None, success: str) -> ResponseReturnValue:
    pool = ThreadPoolExecutor(1)
    try:
        pool.submit(background.run, web.core().settings, task, name).result(_PATIENCE_SECONDS)
        flash(success)
    except TimeoutError:
        flash(gettext("It is still running. Reload this page in a while to see how it went."), "warning")
    except Refusal as error:
        flash(translated(error), "error")
    finally:
        pool.shutdown(wait=False)
    return redirect(url_for(".index"), 303)
