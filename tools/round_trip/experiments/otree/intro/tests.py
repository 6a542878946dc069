"""A bot that consents. If it has no entries in responses.json, it stops at the instructions."""

import json
from collections.abc import Iterator
from pathlib import Path

from otree.api import Bot

from . import Consent, Instructions

RESPONSES = json.loads(Path("responses.json").read_text("utf-8"))
SUMMARY = 'Two gambles, "A" and "B".\r\nI click one; then, the next pair.'


class PlayerBot(Bot):
    def play_round(self) -> Iterator[object]:
        # In a study, the room or the URL parameter participant_label sets the label.
        label = list(RESPONSES)[self.participant.id_in_session - 1]
        self.participant.label = label
        yield Consent, {"consent": True}
        if RESPONSES[label]:
            yield Instructions, {"summary": SUMMARY}
