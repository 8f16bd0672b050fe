"""Users' text, such as a file's name, made safe for where it is shown."""

import re

# Control characters but tab and newline, and those that turn the direction of text around.
STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
FORMULA = re.compile(r"(?![-+][0-9.]*$)[-+=@\t\r]")


def harmless(text: str) -> str:
    """`text` with whatever would steer a terminal spelled out, as in \\x1b."""
    return STEERING.sub(lambda found: ascii(found[0])[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """For a CSV cell. An apostrophe keeps a spreadsheet from running `text` as a formula."""
    return f"'{text}" if FORMULA.match(text) else text
