"""Airflow's connections as our own options, for the DAGs. Airflow itself is not imported."""

from typing import TYPE_CHECKING, Any

from etalon_reports.errors import InputError
from etalon_reports.mail.server import MailServer, Security

if TYPE_CHECKING:
    from airflow.sdk import Connection


def s3_options(aws: "Connection") -> dict[str, Any]:
    """s3fs's options. Whatever the connection leaves out comes from the environment."""
    extra = aws.extra_dejson
    for_s3 = extra.get("service_config", {}).get("s3", {})
    options = {
        "key": aws.login or extra.get("aws_access_key_id"),
        "secret": aws.password or extra.get("aws_secret_access_key"),
        "token": extra.get("aws_session_token"),
        "profile": extra.get("profile_name"),
        "endpoint_url": for_s3.get("endpoint_url", extra.get("endpoint_url")),
        "config_kwargs": extra.get("config_kwargs"),
        "client_kwargs": {name: extra[name] for name in ("region_name", "verify") if name in extra},
    }
    return {name: value for name, value in options.items() if value}


def mail_server(smtp: "Connection") -> MailServer:
    """The server that an SMTP connection names."""
    extra = smtp.extra_dejson
    # A connection for OAuth may hold only a token, with no auth_type: Airflow's operator can set that.
    has_token = extra.get("access_token") or extra.get("client_secret")
    if extra.get("auth_type") == "oauth2" or (has_token and not smtp.password):
        raise InputError(
            f"The mail connection {smtp.conn_id} logs in with OAuth, which is not supported. Name one with a "
            "password, or a relay that needs no login, in ETALON_REPORTS_SMTP_CONNECTION."
        )
    # In a connection's URI, "false" arrives as a string.
    no_ssl, no_tls = (
        str(extra.get(name)).lower() in ("true", "1") for name in ("disable_ssl", "disable_tls")
    )
    security: Security = "starttls"
    if no_ssl and no_tls:
        security = "plain"
    elif no_tls or (smtp.port == 465 and not no_ssl):
        security = "tls"
    return MailServer(
        host=smtp.host or "localhost",
        port=smtp.port or {"plain": 25, "starttls": 587, "tls": 465}[security],
        security=security,
        user=smtp.login,
        password=smtp.password,
        sender=extra.get("from_email"),
        timeout=float(extra.get("timeout", 30)),
    )
