"""A hosted shop's settings travel in its backup. The main shop's stay in its environment."""

from app.store.database import Database, Session
from app.store.shops import replace_settings, stored_settings

WEBHOOK_SECRET = "woocommerce_secret"


def note_hosted(copy: Session) -> None:
    """Tells the backup of a shop that has set nothing from a backup that carries no settings."""
    copy.cursor.execute("PRAGMA user_version = 1")


def settings_in(backup: Session) -> dict[str, str] | None:
    """None for a main shop's backup."""
    ((is_hosted,),) = backup.cursor.execute("PRAGMA user_version").fetchall()
    return stored_settings(backup) or ({} if is_hosted else None)


def carry_settings(replaced: Database, backup: Session) -> None:
    """Leaves in the backup the settings that the restored store is to have."""
    held, offered = stored_settings(replaced), settings_in(backup)
    if offered is None or not replaced.is_hosted:
        replace_settings(backup, held)
    elif WEBHOOK_SECRET in held:
        # Like a revoked key, a secret that was replaced must not come back.
        replace_settings(backup, offered | {WEBHOOK_SECRET: held[WEBHOOK_SECRET]})
