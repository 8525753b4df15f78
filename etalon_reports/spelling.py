"""A message names a setting once, and each reader gets it as they know it: an option, an argument or a line."""

import json
import re
import shlex
from collections.abc import Callable

SettingValue = str | float | bool | None  # None: the setting's name alone
Spelling = Callable[[str, SettingValue], str]

# Private-use characters, around a setting's name and value in JSON.
_MARKED = re.compile("\ue000([^\ue000\ue001]*)\ue001")


def setting(name: str, value: SettingValue = None) -> str:
    """A placeholder for the setting in a message. `spell` later replaces it."""
    return f"\ue000{name}={json.dumps(value)}\ue001"


def spell(text: str, spelling: Spelling) -> str:
    """The text with each placeholder replaced by its setting, in this spelling."""

    def spelt(marked: re.Match[str]) -> str:
        name, _, value = marked[1].partition("=")
        try:
            return spelling(name, json.loads(value))
        except ValueError:  # a user's own text that has the marks
            return marked[0]

    return _MARKED.sub(spelt, text)


def names_a_setting(text: str) -> bool:
    return bool(_MARKED.search(text))


def on_command_line(name: str, value: SettingValue) -> str:
    flag = f"--{name.replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"


def in_python(name: str, value: SettingValue) -> str:
    return name if value is None else f"{name}={value!r}"


def in_toml(name: str, value: SettingValue) -> str:
    return name if value is None else f"{name} = {json.dumps(value, ensure_ascii=False)}"
