"""My tokens, and my own data."""

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext, lazy_gettext
from pydantic import BaseModel, Field

from kenning import web
from kenning.accounts import personal_data, tokens
from kenning.brains.sync import personal
from kenning.digests import recipients
from kenning.fields import Name
from kenning.memory import history, projects
from kenning.viewer import inputs
from kenning.viewer.navigation import Page, add_page

blueprint = Blueprint("account", __name__, url_prefix="/account")
add_page(Page("account.index", lazy_gettext("Account"), "user", "account", 20))


class _Remote(BaseModel):
    url: str = Field(default="", max_length=1000)
    branch: Name | None = None


@blueprint.get("")
def index(secret: str | None = None) -> str:
    core, actor = web.core(), web.actor()
    return render_template(
        "account/tokens.html",
        tokens=tokens.own(core, actor),
        brains=projects.list_brains(core, actor),
        longest=core.settings.agent_token_days,
        secret=secret,
        wants_digest=recipients.is_wanted(core, actor),
    )


@blueprint.post("")
def create_token() -> str:
    """It answers with the page itself, since a redirect would have to carry the secret in a cookie."""
    given = {"name": request.form.get("name"), "days": request.form.get("days") or None}
    wanted = tokens.Wanted.model_validate({**given, "projects": inputs.words("projects")})
    return index(tokens.issue_for_agent(web.core(), web.actor(), wanted))


@blueprint.post("/tokens/<int(max=4294967296):token_id>/revoke")
def revoke(token_id: int) -> ResponseReturnValue:
    tokens.revoke(web.core(), web.actor(), token_id)
    flash(gettext("The token is revoked."))
    return redirect(url_for("admin_tokens.index" if "as_admin" in request.form else ".index"), 303)


@blueprint.post("/digest")
def set_digest() -> ResponseReturnValue:
    recipients.set_wanted(web.core(), web.actor(), request.form.get("wanted") == "yes")
    flash(gettext("Saved"))
    return redirect(url_for(".index"), 303)


@blueprint.get("/data")
def data() -> str:
    core, actor = web.core(), web.actor()
    return render_template(
        "account/data.html",
        days=core.settings.history_days,
        remote=personal.own(core, actor),
        owns_credentials=personal.owns_credentials(core, actor.person),
        allowed=core.settings.personal_remotes,
        **personal_data.counts(core, actor),
    )


@blueprint.post("/data/remote")
def set_remote() -> ResponseReturnValue:
    form = inputs.read(_Remote)
    personal.set_remote(web.core(), web.actor(), form.url.strip(), form.branch, inputs.seen())
    if form.url.strip():
        personal.mirror_now(web.core(), web.actor())
    return redirect(url_for(".data"), 303)


@blueprint.get("/data/export")
def export() -> Response:
    headers = {"Content-Disposition": 'attachment; filename="kenning-my-data.json"'}
    return Response(personal_data.export(web.core(), web.actor()), headers=headers, mimetype="application/json")


@blueprint.post("/data/erase-history")
def erase_history() -> ResponseReturnValue:
    history.erase(web.core(), web.actor())
    flash(gettext("Your history is erased."))
    return redirect(url_for(".data"), 303)


@blueprint.post("/data/erase-memories")
def erase_memories() -> ResponseReturnValue:
    core, actor = web.core(), web.actor()
    is_mirrored = personal.own(core, actor) is not None
    personal_data.erase_memories(core, actor)
    flash(gettext("Your personal memories are erased."))
    if is_mirrored and personal.remove_erased(core, actor):
        flash(gettext("Their files are gone from your git repository, but its history still holds them."), "warning")
    elif is_mirrored:
        flash(gettext("Their files could not be removed from your git repository yet."), "warning")
    return redirect(url_for(".data"), 303)


@blueprint.post("/data/erase-files")
def erase_files() -> ResponseReturnValue:
    personal_data.erase_files(web.core(), web.actor())
    flash(gettext("Your private files are erased."))
    return redirect(url_for(".data"), 303)
