"""A bot that looks up the displayed gambles in responses.json. A null response is a timeout."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from otree.api import Bot, Submission

from . import Choice, Fixation

RESPONSES = json.loads(Path("responses.json").read_text("utf-8"))
BUTTON_LABEL = re.compile(r'<button name="choice".*?>(.*?)</button>')


class PlayerBot(Bot):
    def play_round(self) -> Iterator[object]:
        responses = RESPONSES[self.participant.label]
        if not responses:
            return
        yield Submission(Fixation, timeout_happened=True, check_html=False)
        stimulus = "\n".join(BUTTON_LABEL.findall(self.html))
        choice = responses[stimulus]
        if choice is None:
            yield Submission(Choice, timeout_happened=True)
        else:
            yield Choice, {"choice": choice}
