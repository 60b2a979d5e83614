"""The server's settings: flags win over `KENNING_*` variables, and those over `kenning.toml`."""

import re
from email.utils import parseaddr
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, HttpUrl, IPvAnyNetwork, Secret, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, InitSettingsSource, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from kenning import setting_sources
from kenning.client import paths
from kenning.errors import BadValue, Invalid
from kenning.fields import AnyCase, explain
from kenning.setting_sources import PREFIX

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
SHORTEST_PASSPHRASE = 12


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True)

    home: Path = Field(default_factory=paths.home, description="The folder for the database and `kenning.toml`.")
    host: str = Field(default="127.0.0.1", description="The address to listen on.")
    port: int = Field(default=7411, ge=0, le=65535, description="The port to listen on; 0 picks a free one.")
    public_url: HttpUrl | None = Field(
        default=None, description="Where people reach the server, with any sub-path. It makes this a team server."
    )
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = Field(
        default=(), description="The addresses or networks of the proxies whose `X-Forwarded-For` is believed."
    )
    workers: int = Field(default=2, ge=1, le=64, description="Worker processes.")
    read_only: bool = Field(default=False, description="Refuse every write from the browser.")
    log_requests: bool = Field(default=False, description="Log each request's route, status, time and caller.")
    passphrase: SecretStr | None = Field(
        default=None,
        min_length=SHORTEST_PASSPHRASE,
        description="Opens an encrypted store, and encrypts a new one. It may not stand in `kenning.toml`.",
    )
    passphrase_file: Path | None = Field(default=None, description="A file that holds that passphrase instead.")

    model: str = Field(
        default=DEFAULT_MODEL,
        description="The embedding model: a name that fastembed knows, a folder's full path, or `none`.",
    )
    inject_tokens: int = Field(default=600, ge=100, le=2200, description="The budget of what one prompt gets.")
    brief_tokens: int = Field(default=1200, ge=200, le=2200, description="The budget of a session's brief.")
    lapse_days: int = Field(default=30, ge=1, description="Unreviewed proposals lapse after this many days.")
    open_proposals: int = Field(
        default=1000, ge=1, description="How many proposals of one token may wait for review, apart from imports."
    )
    sync_seconds: int = Field(
        default=120, ge=0, description="How often brains sync with their git remotes; 0 leaves it to `kenning sync`."
    )
    personal_remotes: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(),
        description="How an address must start for people to mirror their personal memories there from a team server, "
        "such as `git@git.example.com:`.",
    )
    digest_webhook: Secret[HttpUrl] | None = Field(
        default=None, description="A chat webhook for the daily digest of all open brains without one of their own."
    )
    digest_webhooks: Annotated[tuple[SecretStr, ...], NoDecode] = Field(
        default=(), description="A chat webhook for each brain's digest, as `BRAIN=URL`."
    )
    digest_format: Annotated[Literal["slack", "teams"] | None, AnyCase] = Field(
        default=None, description="`slack` or `teams`. Unset, Microsoft's addresses get `teams`, and others `slack`."
    )
    digest_email: bool = Field(default=True, description="With a mail server, mail each reviewer their digest.")
    digest_hour: int = Field(default=8, ge=0, le=23, description="The hour of the digest, in UTC.")
    history_days: int = Field(
        default=0, ge=0, description="History and receipts are erased this many days after they arrived; 0 keeps them."
    )

    ask_to_propose: bool = Field(
        default=True, description="After a correction or a repeat, ask the agent to propose the rule."
    )
    wording_url: HttpUrl | None = Field(
        default=None,
        description="A language model's API that judges and words suggestions, such as https://api.openai.com/v1.",
    )
    wording_api: Literal["openai", "anthropic"] = Field(default="openai", description="Which protocol that API speaks.")
    wording_model: str = Field(default="", description="The model to ask there.")
    wording_key: SecretStr | None = Field(default=None, description="The key for that API, if it needs one.")

    allowed_domains: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(), description="People with an e-mail address in these domains may join without an invitation."
    )
    agent_token_days: int = Field(default=180, ge=1, le=3650, description="The longest life of a new agent token.")
    review_hours: int = Field(default=8, ge=1, le=168, description="The life of `kenning login --review`'s token.")
    oidc_issuer: HttpUrl | None = Field(default=None, description="The OIDC provider's issuer URL.")
    oidc_client_id: str | None = Field(default=None, description="Kenning's client id at the provider.")
    oidc_client_secret: SecretStr | None = Field(default=None, description="Its secret; none for a public client.")
    oidc_scopes: Annotated[tuple[str, ...], NoDecode] = Field(
        default=("openid", "email", "profile"), description="The scopes to ask for. Some providers need `groups`."
    )
    oidc_trust_email: bool = Field(
        default=False, description="Take an address as verified when the provider sends no `email_verified` at all."
    )
    oidc_groups_claim: str = Field(default="groups", description="The claim that lists a person's groups.")
    oidc_roles: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(), description="What groups give: `GROUP=admin`, `GROUP=global` or `GROUP=BRAIN:ROLE`."
    )
    smtp_host: str | None = Field(
        default=None, description="The mail server for sign-in codes, invitations and digests."
    )
    smtp_port: int | None = Field(default=None, ge=1, le=65535, description="587, 465 or 25, by `smtp_security`.")
    smtp_security: Annotated[Literal["starttls", "tls", "none"], AnyCase] = Field(
        default="starttls", description="`starttls`, `tls` or `none`. The certificate is checked."
    )
    smtp_user: str | None = Field(default=None, description="The user name at the mail server, if it wants one.")
    smtp_password: SecretStr | None = Field(default=None, description="That user's password.")
    smtp_oauth_url: HttpUrl | None = Field(
        default=None, description="An OAuth 2 token endpoint, to sign in there by XOAUTH2 in place of a password."
    )
    smtp_oauth_client_id: str | None = Field(default=None, description="Kenning's client id at that endpoint.")
    smtp_oauth_client_secret: SecretStr | None = Field(default=None, description="Its secret.")
    smtp_oauth_scope: str = Field(
        default="https://outlook.office365.com/.default", description="The scope to ask for there."
    )
    smtp_from: str | None = Field(default=None, description="The sender, such as `Kenning <kenning@example.com>`.")
    email_codes: bool = Field(
        default=True,
        description="With a mail server, let people sign in by e-mail code. Off, it sends no codes.",
    )

    backup_hourly: bool = Field(default=True, description="Back up every hour in which something changed.")
    backup_to: str | None = Field(
        default=None,
        repr=False,  # a git address can hold a password
        description="Where backups go instead of `backups` in the home folder: a folder's full path, a git address "
        "that ends in `.git` or starts with `git+`, or `s3://BUCKET/PREFIX`.",
    )
    backup_passphrase: SecretStr | None = Field(
        default=None, min_length=12, description="Encrypts backups. Git and S3 need it."
    )
    backup_days: int = Field(default=14, ge=1, le=36500, description="Backups are deleted after this many days.")
    backup_s3_endpoint: HttpUrl | None = Field(
        default=None, description="The S3 service, such as `https://s3.eu-west-1.amazonaws.com`."
    )
    backup_s3_region: str | None = Field(default=None, description="The bucket's region, if the service cannot tell.")
    backup_s3_access_key: SecretStr | None = Field(default=None, description="The id of the key for S3.")
    backup_s3_secret_key: SecretStr | None = Field(default=None, description="The secret of that key.")

    @model_validator(mode="before")
    @classmethod
    def _trim(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A file of variables that was saved on Windows leaves a carriage return on each value."""
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        kept = {name: value for name, value in trimmed.items() if value != ""}
        if "passphrase_file" in kept and "passphrase" not in kept:
            kept["passphrase"] = setting_sources.passphrase_in(Path(str(kept["passphrase_file"])).expanduser())
        return kept

    @field_validator("home")
    @classmethod
    def _full_path(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("public_url", "oidc_issuer", "backup_s3_endpoint")
    @classmethod
    def _plain_address(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.username or url.password or url.query or url.fragment):
            raise BadValue("%(field)s must be an address with no user name, password, ? or #.")
        return url

    @field_validator("trusted_proxies", "allowed_domains", "oidc_scopes", "personal_remotes", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("personal_remotes")
    @classmethod
    def _whole_names(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        """Each ends where a host's or a folder's name does, so that it allows no longer one."""
        return tuple(each if each.endswith(":") and "/" not in each else f"{each.rstrip('/:')}/" for each in given)

    @field_validator("allowed_domains")
    @classmethod
    def _domains(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        domains = tuple(domain.strip().lower().removeprefix("@") for domain in given)
        if not all(re.fullmatch(r"[a-z0-9.-]+", domain) for domain in domains):
            raise BadValue("%(field)s must be whole domains such as example.com, with no wildcard.")
        return domains

    @field_validator("oidc_roles", mode="before")
    @classmethod
    def _group_rules(cls, value: Any) -> Any:
        """Only commas part them, since a group's name may hold spaces."""
        rules = [rule for rule in value.split(",") if rule.strip()] if isinstance(value, str) else value
        pattern = r"(?i).+=\s*(admin|global|[a-z0-9-]+:(viewer|member|reviewer))\s*"
        if not isinstance(rules, list | tuple) or not all(re.fullmatch(pattern, str(rule)) for rule in rules):
            raise BadValue(
                "In %(field)s, write each rule as GROUP=admin, GROUP=global "
                "or GROUP=BRAIN:viewer, :member or :reviewer."
            )
        return rules

    @field_validator("digest_webhooks", mode="before")
    @classmethod
    def _brain_hooks(cls, value: Any) -> Any:
        """Only a comma before the next name parts them, since an address may hold commas."""
        rules = re.split(r"[,\n](?=\s{0,20}[\w-]{1,100} ?= ?(?i:http))", value) if isinstance(value, str) else value
        if not isinstance(rules, list | tuple) or not all(isinstance(rule, str) for rule in rules):
            raise BadValue("In %(field)s, write each webhook as BRAIN=https://…, and name each brain once.")
        hooks = dict(map(_hook, rules))
        if len(hooks) < len(rules) or not all(
            re.fullmatch(r"[\w-]+", name) and re.fullmatch(r"(?i)https?://[^\s/]\S*", url)
            for name, url in hooks.items()
        ):
            raise BadValue("In %(field)s, write each webhook as BRAIN=https://…, and name each brain once.")
        return rules

    @model_validator(mode="after")
    def _check_mail_account(self) -> Self:
        oauth = ("smtp_oauth_url", "smtp_oauth_client_id", "smtp_oauth_client_secret")
        if not any(getattr(self, name) for name in oauth):
            if (self.smtp_user is None) != (self.smtp_password is None):
                raise BadValue(
                    "Set both `%(one)s` and `%(other)s`, or neither.", one="smtp_user", other="smtp_password"
                )
        elif missing := [name for name in (*oauth, "smtp_user") if getattr(self, name) is None]:
            raise BadValue("Mail by OAuth also needs %(missing)s.", missing=", ".join(missing))
        elif self.smtp_password:
            raise BadValue("Set `smtp_password` or `smtp_oauth_url`, not both.")
        elif self.smtp_oauth_url and not _is_private_line(self.smtp_oauth_url):
            raise BadValue("`smtp_oauth_url` must be an https address.")
        return self

    @model_validator(mode="after")
    def _check_sign_in(self) -> Self:
        for pair in (("oidc_issuer", "oidc_client_id"), ("smtp_host", "smtp_from")):
            if (getattr(self, pair[0]) is None) != (getattr(self, pair[1]) is None):
                raise BadValue("Set both `%(one)s` and `%(other)s`, or neither.", one=pair[0], other=pair[1])
        if (self.oidc_issuer or self.smtp_host) and not self.public_url:
            raise BadValue("Signing in by OIDC or e-mail needs `public_url`.")
        if self.oidc_issuer and not _is_private_line(self.oidc_issuer):
            raise BadValue("`oidc_issuer` must be an https address.")
        if "openid" not in self.oidc_scopes:
            raise BadValue("`oidc_scopes` must include openid.")
        if not f"{self.smtp_user}{self.smtp_password and self.smtp_password.get_secret_value()}".isascii():
            raise BadValue("Only ASCII characters in `smtp_user` and `smtp_password` can be sent to the mail server.")
        if self.smtp_from and "@" not in parseaddr(self.smtp_from)[1]:
            raise BadValue("`smtp_from` must be an address such as kenning@example.com.")
        return self

    @model_validator(mode="after")
    def _check_backups(self) -> Self:
        if self.backup_kind == "folder":
            if self.backup_to and not Path(self.backup_to).expanduser().is_absolute():
                raise BadValue(
                    "`backup_to` must be a folder's full path, a git address ending in .git, or s3://BUCKET."
                )
            return self
        needed = ["backup_passphrase"]
        if self.backup_kind == "s3":
            needed += ["backup_s3_endpoint", "backup_s3_access_key", "backup_s3_secret_key"]
        if missing := [name for name in needed if getattr(self, name) is None]:
            raise BadValue(
                "Backups to %(kind)s also need %(missing)s.", kind=self.backup_kind, missing=", ".join(missing)
            )
        return self

    @property
    def backup_kind(self) -> Literal["folder", "git", "s3"]:
        target = (self.backup_to or "").lower().rstrip("/")
        if target.startswith("s3://"):
            return "s3"
        return "git" if target.startswith("git+") or target.endswith(".git") else "folder"

    @property
    def brain_webhooks(self) -> dict[str, str]:
        """By the brain's name, in lower case."""
        return dict(_hook(rule.get_secret_value()) for rule in self.digest_webhooks)

    @property
    def public_address(self) -> str:
        """The public URL with no closing slash. Empty on a local server."""
        return str(self.public_url or "").rstrip("/")

    @property
    def sub_path(self) -> str:
        """Empty, or like `/kenning`."""
        return ((self.public_url and self.public_url.path) or "").rstrip("/")

    def mask(self, text: str) -> str:
        """The text without any secret that is among the settings."""
        hidden = [value.get_secret_value() for value in vars(self).values() if isinstance(value, Secret | SecretStr)]
        secrets = [str(value) for value in hidden] + list(self.brain_webhooks.values())
        # HTTP libraries name an address by its path alone.
        secrets += [value.path for value in hidden if isinstance(value, HttpUrl) and value.path and value.path != "/"]
        if (self.backup_to or "").removeprefix("git+").startswith("http"):
            secrets.append(urlsplit(self.backup_to or "").netloc.rpartition("@")[0])
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text

    @property
    def is_team(self) -> bool:
        return self.public_url is not None

    @property
    def has_mail(self) -> bool:
        return self.smtp_host is not None

    @property
    def sends_codes(self) -> bool:
        return self.has_mail and self.email_codes

    @property
    def proves_addresses(self) -> bool:
        """Whether people can sign in by themselves, with no link."""
        return self.oidc_issuer is not None or self.sends_codes

    @property
    def database_path(self) -> Path:
        return self.home / "kenning.db"

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        home = Path(init_settings().get("home") or paths.home())
        variables = setting_sources.unquoted(env_settings())
        written = setting_sources.written_in(home, cls.model_fields)
        return init_settings, InitSettingsSource(settings_cls, variables), InitSettingsSource(settings_cls, written)


def _hook(rule: str) -> tuple[str, str]:
    name, _, url = rule.partition("=")
    return name.strip().lower(), url.strip().removesuffix(",")


def _is_private_line(url: HttpUrl) -> bool:
    return url.scheme == "https" or url.host in ("localhost", "127.0.0.1", "[::1]")


def load(**flags: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise Invalid("A setting is wrong. %(faults)s", faults=explain(error).phrase) from None
    except ValueError as error:
        raise Invalid("The settings cannot be read: %(reason)s", reason=str(error)) from None
