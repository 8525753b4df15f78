"""The SMTP server: where it is, and a verified, time-limited connection to it."""

import os
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from etalon_reports.errors import InputError

Security = Literal["starttls", "tls", "plain"]
VARIABLE = "ETALON_REPORTS_SMTP_URL"
DEFAULT_SENDER = "etalon-reports@localhost"
_SCHEMES: dict[str, tuple[Security, int]] = {
    "smtp": ("starttls", 587),
    "smtps": ("tls", 465),
    "smtp+plain": ("plain", 25),
}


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
        """smtp://user:password@host:587?from=reports@example.org&timeout=30"""
        try:
            parts = urlsplit(url.strip())
            security, port = _SCHEMES[parts.scheme]
            options = dict(parse_qsl(parts.query.replace("+", "%2B"), strict_parsing=True))
            sender, timeout = options.pop("from", None), float(options.pop("timeout", cls.timeout))
            # An unescaped / or # in a password would make part of it pass for the host.
            if (
                not parts.hostname
                or options
                or parts.path.strip("/")
                or parts.fragment
                or not 0 < timeout < 1e6
            ):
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
            yield smtp
            with suppress(OSError):  # the mail is accepted, whatever becomes of the goodbye
                smtp.quit()

    def explain(self, error: Exception) -> str:
        if isinstance(error, smtplib.SMTPRecipientsRefused):
            error = smtplib.SMTPResponseException(*next(iter(error.recipients.values())))
        cause = str(error) or type(error).__name__
        if isinstance(error, smtplib.SMTPResponseException):
            reply = error.smtp_error
            cause = (
                f"{error.smtp_code} {reply.decode(errors='replace') if isinstance(reply, bytes) else reply}"
            )
        if isinstance(error, smtplib.SMTPAuthenticationError):
            cause = f"{error.smtp_code} the login was refused"  # the reply might repeat what was sent
        return f"{self.host}:{self.port}: {' '.join(cause.split())}"
