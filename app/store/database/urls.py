"""Database URLs as people write them, turned into what our drivers take."""

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from app.domain.errors import Invalid
from app.store.database.dialects import DIALECTS

SETTING = "ALSOBOUGHT_DATABASE_URL"
_SCHEMES = {"postgres": "postgresql", "pgsql": "postgresql", "mariadb": "mysql", "mysqli": "mysql"}
# PHP frameworks write these into their URLs. MySQL's `charset=utf8` cannot hold every id.
_IGNORED_OPTIONS = "charset", "serverVersion"

# Hosting providers hand out URLs in the spelling of whichever client they have in mind.
_TLS_MODE_OPTIONS = "ssl", "sslmode", "usessl"
_TLS_MODES = {
    "disable": ("disabled", "false", "0"),
    "prefer": ("preferred",),
    "allow": (),
    "require": ("required", "true", "1"),
    "verify-ca": (),
    "verify-full": ("verify-identity",),
}
_MYSQL_TLS_FILES = {
    "sslca": "ssl_ca",
    "sslrootcert": "ssl_ca",
    "sslcert": "ssl_cert",
    "sslkey": "ssl_key",
}


def parse_url(text: str) -> URL:
    """No error quotes the URL, because it holds a password."""
    try:
        url = make_url(text)
        scheme = url.get_backend_name().lower()
        url = url.set(drivername=DIALECTS[_SCHEMES.get(scheme, scheme)].driver)
    except ArgumentError, KeyError, ValueError:
        url = None
    if url is None or url.database in (None, "", ":memory:") or "@" in (url.host or ""):
        raise Invalid(
            "must look like postgres://user:password@host/database, "
            "mysql://user:password@host/database or sqlite:///path/to/file "
            "(in a password, write @ as %40 and / as %2F)",
            SETTING,
        )
    url = url.difference_update_query(_IGNORED_OPTIONS)
    return url if url.get_backend_name() == "sqlite" else _with_drivers_tls_options(url)


def sqlite_url(path: Path) -> URL:
    return URL.create(DIALECTS["sqlite"].driver, database=str(path))


def shown_url(url: URL) -> str:
    """The URL for a message, without the password or the options, which may hold one."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return url.set(url.get_backend_name(), query={}).render_as_string(hide_password=True)


def without_password(text: str) -> str:
    """The same text if it holds no password, which may also be among the options."""
    url = make_url(text)
    secrets = [name for name in url.query if "passw" in name.lower()]
    if url.password is None and not secrets:
        return text
    return url._replace(password=None).difference_update_query(secrets).render_as_string()


def _with_drivers_tls_options(url: URL) -> URL:
    is_mysql = url.get_backend_name() == "mysql"
    options: dict[str, str] = {}
    mode = None
    for name, values in url.normalized_query.items():
        plain_name = name.lower().replace("-", "").replace("_", "")
        if plain_name in _TLS_MODE_OPTIONS:
            mode = _tls_mode(name, values[-1])
        elif is_mysql and plain_name in _MYSQL_TLS_FILES:
            options[_MYSQL_TLS_FILES[plain_name]] = values[-1]
        else:
            continue
        url = url.difference_update_query([name])
    if mode is not None:
        options |= _pymysql_options(mode, "ssl_ca" in options) if is_mysql else {"sslmode": mode}
    return url.update_query_dict(options)


def _tls_mode(option: str, value: str) -> str:
    """The mode under its PostgreSQL name."""
    spelling = value.lower().replace("_", "-")
    for mode, other_spellings in _TLS_MODES.items():
        if spelling in (mode, *other_spellings):
            return mode
    raise Invalid(f"`{option}` must be one of {', '.join(_TLS_MODES)}", SETTING)


def _pymysql_options(mode: str, has_authority: bool) -> dict[str, str]:
    """PyMySQL prefers TLS by default, and insists on it once it is given any option for it."""
    if mode == "disable":
        return {"ssl_disabled": "true"}
    if mode in ("allow", "prefer"):
        return {}
    if mode != "require" and not has_authority:
        raise Invalid(
            f"{mode} needs the certificate that signed the server's; add ssl_ca=/path/to/ca.pem",
            SETTING,
        )
    return {"ssl_check_hostname": str(mode == "verify-full")}
