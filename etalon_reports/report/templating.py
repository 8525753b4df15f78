"""The Jinja environment that every page and mail is rendered in."""

import datetime as dt
import json
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from etalon_reports.evaluation.assessment import Message
from etalon_reports.languages import translations
from etalon_reports.own_names import NOT_SPECIFIED
from etalon_reports.report import charts, names, numbers
from etalon_reports.report.outcomes import outcome_word
from etalon_reports.report.style import style
from etalon_reports.spelling import in_toml, names_a_setting, spell
from etalon_reports.version import __version__

# Unicode's marks around a user's name in a sentence. No name holds them, as they are not printable.
_OPEN, _CLOSE = "\u2068", "\u2069"
_WIDEST_NAME = 56


@cache
def _environment(language: str) -> Environment:
    """The environment of one language. Each has its own, because a template's top-level words are worked out once."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent.parent / "templates"),
        autoescape=select_autoescape(disabled_extensions=["txt"], default=True),
        extensions=["jinja2.ext.i18n"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        # Compiling the templates takes longer than scoring a usual etalon, so it is done once a machine.
        # Jinja writes a constant such as 0.001|decimal into the compiled code, so each language has its own.
        bytecode_cache=FileSystemBytecodeCache(pattern=f"etalon-reports-{__version__}-{language}-%s"),
    )
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_translations(translations(language), newstyle=True)  # type: ignore[attr-defined]
    environment.filters |= numbers.FILTERS | {
        "user_text": names.user_text,
        "isolate": names.isolate,
        "labels": names.labels,
        "printable": names.printable,
        "name": _name,
        "setting": _setting,
        "day": lambda text: numbers.long_date(dt.datetime.fromisoformat(text)),
        "in_toml": lambda text: spell(text, in_toml),
        "word": word,
        "outcome": outcome_word,
        "word_html": _word_html,
    }
    environment.tests["naming_a_setting"] = names_a_setting
    environment.globals |= {"trend_chart": charts.trend_chart, "style": style, "NOT_SPECIFIED": NOT_SPECIFIED}
    return environment


def render_template(name: str, /, **context: Any) -> str:
    return _environment(style().language).get_template(name).render(context)


def template_exports(name: str) -> Any:
    """A template's top-level variables and macros, as attributes."""
    return _environment(style().language).get_template(name).module


def word(message: Message) -> str:
    """The message as one line of plain text."""
    return _sentence(message).replace(_OPEN, "").replace(_CLOSE, "")


def word_briefly(message: Message) -> str:
    """Its short form, where it has one."""
    code = f"{message.code}_in_brief"
    return word(Message(code, message.facts) if hasattr(template_exports("messages.txt"), code) else message)


def _word_html(message: Message) -> Markup:
    return escape(_sentence(message)).replace(_OPEN, Markup("<bdi>")).replace(_CLOSE, Markup("</bdi>"))


def _sentence(message: Message) -> str:
    return " ".join(getattr(template_exports("messages.txt"), message.code)(**message.facts).split())


def _name(text: str) -> str:
    """A user's name for a sentence, shortened, and marked so that right-to-left letters cannot reorder the rest."""
    short = names.shorten(text, _WIDEST_NAME)
    return short if short.isascii() else f"{_OPEN}{short}{_CLOSE}"


def _setting(value: object) -> str:
    """A setting's value, as settings.toml spells it."""
    return (
        _name(value) if isinstance(value, str) else names.printable(json.dumps(value).replace("null", "none"))
    )
