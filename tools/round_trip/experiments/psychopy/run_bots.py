"""Run the experiment without a window, for each participant in responses.json."""

import json
from functools import partial
from pathlib import Path

from experiment import run_session


def get_bot_key(
    responses: dict[str, str | None], text: str, keys: list[str], timeout: float
) -> str | None:
    """Return the key for the screen `text`. A bot with empty `responses` declines consent."""
    match keys:
        case ["y", "n"]:
            return "y" if responses else "n"
        case ["a", "b"]:
            choice = responses[text]
            return None if choice is None else choice.lower()
        case ["space"]:
            return "space"
        case _:
            return None


for participant, responses in json.loads(Path("responses.json").read_text("utf-8")).items():
    run_session(participant, partial(get_bot_key, responses))
