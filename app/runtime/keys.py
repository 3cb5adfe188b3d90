"""Checking a key or a session from memory, so that it costs no query and works during an outage."""

import hmac
import time

from app.domain.keys import Holder, Scope, digest
from app.store.database import Database
from app.store.keys import read_keys
from app.store.sessions import SignIn, read_sessions
from app.store.tokens import Token, read_token

_FROM_SETTINGS = Holder(Scope.ADMIN, "ALSOBOUGHT_API_KEY", "")


class Keyring:
    def __init__(self, admin_key: str | None, main: Keyring | None = None) -> None:
        """A hosted shop is given the `main` shop's keyring, whose operators' keys open it too."""
        self._main = main
        self._operators: list[tuple[str, Holder]] = []
        self._from_settings = [(digest(admin_key.encode()), _FROM_SETTINGS)] if admin_key else []
        self._keys = self._from_settings
        self._sessions: dict[str, SignIn] = {}
        self.session_key = ""
        """Signs the dashboard's cookies. It is read from the store before the first request."""
        self.cookie_name = ""
        """Differs between stores, since a browser keeps one set of cookies for all of a host."""

    def reload(self, database: Database) -> None:
        stored = [
            (key.digest, Holder(Scope(key.scope), key.name or key.id, key.id))
            for key in read_keys(database)
        ]
        self._operators = [key for key in stored if key[1].scope is Scope.OPERATOR]
        self._keys = self._from_settings + [key for key in stored if key not in self._operators]
        self._sessions = {each.digest: each for each in read_sessions(database)}
        self.session_key = read_token(database, Token.SESSION_KEY)
        store_id = read_token(database, Token.STORE_ID)
        self.cookie_name = f"alsobought_session_{digest(store_id.encode())[:8]}"

    def holder_of_session(self, token: str) -> Holder | None:
        """A session ends at sign-out, when its time is up, and with the key that began it."""
        session = self._sessions.get(digest(token.encode()))
        if session is None or time.time() >= session.expires:
            return None
        return self._holder_of_digest(session.key_digest)

    def holder_of(self, key: bytes) -> Holder | None:
        return self._holder_of_digest(digest(key))

    def _holder_of_digest(self, presented: str) -> Holder | None:
        found = None
        for known, holder in self._keys + (self._main or self)._operators:
            if hmac.compare_digest(known, presented):
                found = found or holder
        return found
