"""Style rules that a page needs many times, written once under a class."""

import re


class StyleSheet:
    def __init__(self) -> None:
        self._classes: dict[tuple[str, ...], str] = {}

    def class_for(self, *rules: str) -> str:
        """The class that has these rules. Each is what follows the class in CSS, such as ``{fill:none}``."""
        return self._classes.setdefault(rules, f"s{len(self._classes)}")

    def __str__(self) -> str:
        return "\n".join(f".{name}{rule}" for rules, name in self._classes.items() for rule in rules)


def css_string(text: str) -> str:
    """Quoted so that it can end neither the string nor the ``<style>`` element."""
    escaped = re.sub(r"[^\w ]", lambda match: f"\\{ord(match[0]):06x} ", text)
    return f'"{escaped}"'
