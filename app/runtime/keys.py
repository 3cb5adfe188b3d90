"""Checking a key or a session from memory, so that it costs no query and works during an outage."""

import hmac
import time

from app.domain.keys import Scope, digest
from app.store.database import Database
from app.store.keys import read_keys
from app.store.sessions import SignIn, read_sessions
from app.store.tokens import Token, read_token


class Keyring:
    def __init__(self, admin_key: str | None) -> None:
        self._from_settings = [(digest(admin_key.encode()), Scope.ADMIN)] if admin_key else []
        self._keys = self._from_settings
        self._sessions: dict[str, SignIn] = {}
        self.session_key = ""
        """Signs the dashboard's cookies. It is read from the store before the first request."""

    def reload(self, database: Database) -> None:
        stored = [(key.digest, Scope[key.scope.upper()]) for key in read_keys(database)]
        self._keys = self._from_settings + stored
        self._sessions = {each.digest: each for each in read_sessions(database)}
        self.session_key = read_token(database, Token.SESSION_KEY)

    def has_session(self, token: str) -> bool:
        """A session ends at sign-out, when its time is up, and with the key that began it."""
        session = self._sessions.get(digest(token.encode()))
        return (
            session is not None
            and time.time() < session.expires
            and (session.key_digest, Scope.ADMIN) in self._keys
        )

    def scope_of(self, key: bytes) -> Scope | None:
        presented, found = digest(key), None
        for known, scope in self._keys:
            if hmac.compare_digest(known, presented):
                found = found or scope
        return found
