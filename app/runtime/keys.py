"""Checking a key or a session from memory, so that it costs no query and works during an outage."""

import hmac
import time

from app.domain.keys import Scope, digest
from app.store.database import Database
from app.store.keys import read_keys
from app.store.sessions import SignIn, read_sessions
from app.store.tokens import Token, read_token


class Keyring:
    def __init__(self, admin_key: str | None, main: Keyring | None = None) -> None:
        """A hosted shop is given the `main` shop's keyring, whose operators' keys open it too."""
        self._main = main
        self._operators: list[tuple[str, Scope]] = []
        self._from_settings = [(digest(admin_key.encode()), Scope.ADMIN)] if admin_key else []
        self._keys = self._from_settings
        self._sessions: dict[str, SignIn] = {}
        self.session_key = ""
        """Signs the dashboard's cookies. It is read from the store before the first request."""

    def reload(self, database: Database) -> None:
        stored = [(key.digest, Scope[key.scope.upper()]) for key in read_keys(database)]
        self._operators = [key for key in stored if key[1] is Scope.OPERATOR]
        self._keys = self._from_settings + [key for key in stored if key[1] is not Scope.OPERATOR]
        self._sessions = {each.digest: each for each in read_sessions(database)}
        self.session_key = read_token(database, Token.SESSION_KEY)

    def scope_of_session(self, token: str) -> Scope | None:
        """A session ends at sign-out, when its time is up, and with the key that began it."""
        session = self._sessions.get(digest(token.encode()))
        if session is None or time.time() >= session.expires:
            return None
        return self._scope_of_digest(session.key_digest)

    def scope_of(self, key: bytes) -> Scope | None:
        return self._scope_of_digest(digest(key))

    def _scope_of_digest(self, presented: str) -> Scope | None:
        found = None
        for known, scope in self._keys + (self._main or self)._operators:
            if hmac.compare_digest(known, presented):
                found = found or scope
        return found
