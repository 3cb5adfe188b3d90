"""Opening the store that the settings name."""

from sqlalchemy import URL

from app.domain.errors import Invalid, Unavailable
from app.settings import Settings
from app.store.database import Database, parse_url
from app.store.migrate import migrate


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        file = settings.data_dir.resolve() / "alsobought.db"
        return parse_url("sqlite:///file").set(database=str(file))
    url = parse_url(settings.database_url.get_secret_value())
    password = settings.database_password
    if password is None or url.password or url.get_backend_name() == "sqlite":
        return url
    return url.set(password=password.get_secret_value())


def open_store(settings: Settings) -> Database:
    """The database, created or migrated if it needs to be."""
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"cannot create {settings.data_dir}: {error.strerror}"
        raise Invalid(message, "ALSOBOUGHT_DATA_DIR") from None
    url = database_url(settings)
    database = _connect(url)
    try:
        migrate(database)
    except Unavailable as error:
        raise Unavailable(f"{error}; the database is {_place(url)}") from None
    return database


def _connect(url: URL) -> Database:
    try:
        database = Database(url)
        with database.session():
            return database
    except Unavailable as error:
        raise Unavailable(f"{error}; check ALSOBOUGHT_DATABASE_URL ({_place(url)})") from None
    except (TypeError, ValueError, OSError) as error:
        # This is how drivers refuse an option after the `?`.
        raise Invalid(f"the driver refuses it ({error})", "ALSOBOUGHT_DATABASE_URL") from None


def _place(url: URL) -> str:
    return url.set(query={}).render_as_string(hide_password=True)
