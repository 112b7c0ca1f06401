"""Which of pgguard's extras has the package that a script misses."""

import re
from importlib.util import find_spec

EXTRAS = {
    **dict.fromkeys(["dateutil", "matplotlib", "mpl_toolkits", "scipy"], "charts"),
    **dict.fromkeys(["numpy", "openpyxl", "pandas"], "code"),
}


def is_installed(module: str) -> bool:
    """Only the packages of the extras are looked for. Any other counts as installed."""
    return module not in EXTRAS or find_spec(module) is not None


def fix_for_import_error(message: str) -> str | None:
    """pandas words the error in its own ways, so any name in it counts."""
    if message.startswith(("ModuleNotFoundError", "ImportError")):
        for word in re.findall(r"\w+", message):
            if not is_installed(word):
                return f"do without {word}, or tell the user to install it with the extra pgguard[{EXTRAS[word]}]"
    return None
