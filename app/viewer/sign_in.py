"""A team server's ways in: OIDC, an e-mail code and an invitation link."""

import logging
from functools import cache
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.flask_client import FlaskIntegration, FlaskOAuth2App
from flask import Blueprint, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext
from pydantic import BaseModel

from kenning import web
from kenning.accounts import admission, email_codes, invitations, providers, single_sign_on
from kenning.accounts.admission import SignedIn
from kenning.errors import Invalid, NotFound, Refusal, Unauthenticated, Unavailable
from kenning.fields import Name
from kenning.settings import Settings
from kenning.viewer import browser_session, inputs

blueprint = Blueprint("sign_in", __name__)
log = logging.getLogger(__name__)

_NEXT, _ASKED = "next", "asked"  # keys in the browser's session
_LONGEST_NEXT = 2000  # a cookie holds 4 kB


class _Joining(BaseModel):
    name: Name | None = None


@blueprint.get("/sign-in")
@web.public
def index() -> str:
    settings = web.core().settings
    if not settings.is_team:
        raise Unauthenticated("Sign in first.")
    return render_template("sign_in/index.html", settings=settings, next=request.args.get("next"))


@blueprint.post("/sign-in/email")
@web.public
def send_code() -> ResponseReturnValue:
    email = admission.read_address(request.form.get("email"))
    if email is None:
        raise Invalid("Give an e-mail address such as reviewer@example.com.", field="email")
    session[_ASKED] = [email, email_codes.request_code(web.core(), email, web.network(), _letter)]
    _remember_next()
    return redirect(url_for(".ask_code"), 303)


@blueprint.get("/sign-in/code")
@web.public
def ask_code() -> ResponseReturnValue:
    if _ASKED not in session:
        return redirect(url_for(".index"), 303)
    has_provider = bool(web.core().settings.oidc_issuer)
    return render_template(
        "sign_in/code.html", email=session[_ASKED][0], next=session.get(_NEXT), has_provider=has_provider
    )


@blueprint.post("/sign-in/code")
@web.public
def check_code() -> ResponseReturnValue:
    _, challenge = session.get(_ASKED, ("", ""))
    return _enter(email_codes.redeem(web.core(), challenge, request.form.get("code", ""), web.network()))


@blueprint.get("/sign-in/oidc")
@web.public
def to_provider() -> ResponseReturnValue:
    settings = web.core().settings
    provider = _provider(settings)
    _remember_next()
    try:
        scope = " ".join(providers.scopes(settings, provider.load_server_metadata()))
        callback = f"{web.base_url()}/sign-in/oidc/callback"
        response: ResponseReturnValue = provider.authorize_redirect(callback, scope=scope)
    except (OSError, AuthlibBaseError) as error:
        raise _provider_failed(error) from error
    return response


@blueprint.get("/sign-in/oidc/callback")
@web.public
def from_provider() -> ResponseReturnValue:
    settings = web.core().settings
    provider = _provider(settings)
    try:
        token = provider.authorize_access_token()
        if not (claims := token.get("id_token") and token.get("userinfo")):
            raise _provider_failed(ValueError("it sent no ID token"))
        if providers.is_thin(settings, claims) and "userinfo_endpoint" in provider.server_metadata:
            claims = providers.completed(claims, provider.userinfo(token=token))
    except AuthlibBaseError as error:
        log.warning("An OIDC sign-in failed: %.100r", error.error)
        flash(gettext("Your provider did not sign you in. Try again."), "error")
        return redirect(url_for(".index", next=session.get(_NEXT) or None), 303)
    except OSError as error:
        raise _provider_failed(error) from error
    return _enter(single_sign_on.sign_in(web.core(), claims))


@blueprint.get("/invitation/<code>")
@web.public
def invitation(code: str) -> str:
    return render_template("sign_in/invitation.html", person=invitations.invited(web.core(), code))


@blueprint.post("/invitation/<code>")
@web.public
def accept(code: str) -> ResponseReturnValue:
    signed_in = invitations.accept(web.core(), code, inputs.read(_Joining).name, web.network())
    return browser_session.begin(signed_in.browser_token, "/setup")


def _remember_next() -> None:
    page = request.values.get("next", "")
    session[_NEXT] = page if len(page) <= _LONGEST_NEXT else ""


def _enter(signed_in: SignedIn) -> ResponseReturnValue:
    page = "/account/data" if signed_in.revoked_earlier else session.get(_NEXT)
    response = browser_session.begin(signed_in.browser_token, page)
    if signed_in.revoked_earlier:
        flash(
            gettext(
                "Your account was first used through a link that an admin passed on, so all its earlier tokens are now "
                "revoked. Run kenning login again on your computers, and check that your personal memories and private "
                "files are yours."
            ),
            "warning",
        )
    if signed_in.groups_unknown:
        flash(
            gettext(
                "You are in more groups than your provider sends, so your roles here were not updated. "
                "Ask an admin to have it send only the groups that are assigned to Kenning."
            ),
            "warning",
        )
    if until := signed_in.roles_until:
        flash(gettext("Otherwise the roles that your groups gave you end on %(day)s (UTC).", day=until[:10]), "warning")
    return response


def _letter(code: str) -> tuple[str, str]:
    text = gettext(
        "Your code for %(server)s is:\n\n%(code)s\n\nIt works once, for 10 minutes, in the browser that asked for it. "
        "Give it to nobody. If you did not ask for it, ignore this message.",
        server=web.base_url(),
        code=code,
    )
    return gettext("Your Kenning sign-in code"), text


@cache
def _provider(settings: Settings) -> Any:
    """Kept, with the provider's metadata and keys once they are fetched."""
    if not settings.oidc_issuer:
        raise NotFound("This server has no OIDC provider.")
    return FlaskOAuth2App(
        FlaskIntegration("oidc"),
        "oidc",
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret and settings.oidc_client_secret.get_secret_value(),
        server_metadata_url=f"{str(settings.oidc_issuer).rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": " ".join(settings.oidc_scopes), "code_challenge_method": "S256", "default_timeout": 10},
    )


def _provider_failed(error: Exception) -> Refusal:
    log.error("The OIDC provider failed: %r", error)
    return Unavailable("The sign-in provider cannot be used just now. The server's log says why.", "provider_failed")
