"""The SMTP server: where it is, and a verified, time-limited connection to it."""

import os
import re
import smtplib
import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from etalon_reports.errors import InputError, without

Security = Literal["starttls", "tls", "plain"]
VARIABLE = "ETALON_REPORTS_SMTP_URL"
DEFAULT_SENDER = "etalon-reports@localhost"
_SCHEMES: dict[str, tuple[Security, int]] = {
    "smtp": ("starttls", 587),
    "smtps": ("tls", 465),
    "smtp+plain": ("plain", 25),
}
# RFC 5321 §4.5.3.2.6. A server that is slow to say "accepted" still delivers, so giving up makes a double.
_ACCEPT_SECONDS = 600


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int = 587
    security: Security = "starttls"
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    sender: str | None = None
    timeout: float = 30

    @classmethod
    def from_url(cls, url: str) -> "MailServer":
        """The server of a URL such as smtp://user:password@host:587?from=reports@example.org&timeout=30."""
        try:
            parts = urlsplit(url.strip())
            security, port = _SCHEMES[parts.scheme]
            options = dict(parse_qsl(parts.query.replace("+", "%2B"), strict_parsing=True))
            sender, timeout = options.pop("from", None), float(options.pop("timeout", cls.timeout))
            # An unescaped / or # in a password would make part of it pass for the host.
            if not parts.hostname or parts.path.strip("/") or parts.fragment:
                raise ValueError
            if options or not 0 < timeout < 1e6:
                raise ValueError
            if sender and not ("@" in sender and sender.isprintable()):
                raise ValueError
            user, password = (unquote(part) if part else None for part in (parts.username, parts.password))
            return cls(parts.hostname, parts.port or port, security, user, password, sender, timeout)
        except (KeyError, ValueError):
            raise InputError(
                f"{VARIABLE} must read smtp://user:password@host:587 (STARTTLS), smtps://… (TLS) or "
                "smtp+plain://… (a local relay), and may end in ?from=ADDRESS&timeout=SECONDS. "
                "Percent-encode any / ? # or @ in the password."
            ) from None

    @classmethod
    def from_environment(cls) -> "MailServer | None":
        url = os.environ.get(VARIABLE)
        return cls.from_url(url) if url else None

    @property
    def from_address(self) -> str:
        return self.sender or (self.user if self.user and "@" in self.user else DEFAULT_SENDER)

    @contextmanager
    def connect(self) -> Iterator[smtplib.SMTP]:
        # smtplib's own default context verifies nothing.
        context = ssl.create_default_context()
        if self.security == "tls":
            smtp: smtplib.SMTP = smtplib.SMTP_SSL(self.host, self.port, timeout=self.timeout, context=context)
        else:
            smtp = smtplib.SMTP(self.host, self.port, timeout=self.timeout)
        with closing(smtp):
            if self.security == "starttls":
                smtp.starttls(context=context)
            smtp.ehlo_or_helo_if_needed()
            if self.user:
                if not f"{self.user}{self.password}".isascii():
                    raise smtplib.SMTPException("the user name and the password must be ASCII")
                smtp.login(self.user, self.password or "")
            assert smtp.sock
            smtp.sock.settimeout(max(self.timeout, _ACCEPT_SECONDS))
            yield smtp
            with suppress(OSError):  # the mail is accepted, whatever becomes of the goodbye
                smtp.sock.settimeout(self.timeout)
                smtp.quit()

    def explain(self, error: Exception) -> str:
        """One line with the server's own words, less any credentials that it repeats."""
        cause = _reply(error) or str(error) or type(error).__name__
        if isinstance(error, smtplib.SMTPAuthenticationError):
            user, password = self.user or "", self.password or ""
            sent = [b64encode(text.encode()).decode() for text in (user, password, f"\0{user}\0{password}")]
            cause = f"the login was refused: {without(cause, [user, password, *sent])}"
        return f"{self.host}:{self.port}: {' '.join(cause.split())}"


def is_too_large(error: Exception) -> bool:
    """Whether a server refused a message for its size: by 552, or by an enhanced status code of RFC 3463."""
    return bool(re.match(r"552 |5\d\d 5\.(3\.4|2\.3)\b", _reply(error)))


def with_ascii_domain(address: str) -> str:
    """a@münchen.example as a@xn--mnchen-3ya.example, which needs no SMTPUTF8."""
    # Python's own codec follows IDNA 2003, and would send straße.example's mail to strasse.example.
    import idna

    name, _, domain = address.rpartition("@")
    with suppress(idna.IDNAError):  # then it is for the server to judge
        return address if domain.isascii() else f"{name}@{idna.encode(domain, uts46=True).decode()}"
    return address


def _reply(error: Exception) -> str:
    """The server's code and words, or nothing if it did not reply."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        error = smtplib.SMTPResponseException(*next(iter(error.recipients.values())))
    if not isinstance(error, smtplib.SMTPResponseException):
        return ""
    words = error.smtp_error
    return f"{error.smtp_code} {words.decode(errors='replace') if isinstance(words, bytes) else words}"
