import logging
import os
import re

_SECRETS = re.compile(
    r"(?<=/setup/)[^/\s]+"  # the first administrator's link
    r"|(?<=/join/)[^/\s]+/[^/\s]+"  # an invitation, or a link to reset a password
    r"|(?<=policyhub_)[0-9a-f]{48}"  # an API token
    r"|(?<=://)[^/\s@]*:[^\s@]*(?=@)"  # the user and password in an address
)


def without_secrets(text: str) -> str:
    key = os.environ.get("POLICYHUB_LLM_KEY", "").strip()
    return _SECRETS.sub("…", text.replace(key, "…") if len(key) > 7 else text)


class Discreet(logging.Formatter):
    """Errors quote addresses, in their tracebacks too."""

    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))
