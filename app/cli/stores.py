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
    database = Database(url)
    try:
        migrate(database)
    except Unavailable as error:
        place = url.set(query={}).render_as_string(hide_password=True)
        raise Unavailable(f"{error}; check ALSOBOUGHT_DATABASE_URL ({place})") from None
    return database
