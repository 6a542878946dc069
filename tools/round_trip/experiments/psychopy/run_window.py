"""Run the experiment in a window. Add trials.csv, then: python run_window.py PARTICIPANT"""

import sys

from experiment import run_session
from psychopy import event, visual

TEXT_HEIGHT = 0.04


def present_screen(text: str, keys: list[str], timeout: float) -> str | None:
    visual.TextStim(window, text, height=TEXT_HEIGHT).draw()
    window.flip()
    pressed_keys = event.waitKeys(maxWait=timeout, keyList=keys)
    return pressed_keys[0] if pressed_keys else None


window = visual.Window(units="height")
run_session(sys.argv[1], present_screen)
window.close()
