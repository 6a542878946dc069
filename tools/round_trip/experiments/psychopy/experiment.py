"""Consent, instructions, and the pairs of trials.csv in random order, recorded as Builder does."""

from collections.abc import Callable
from pathlib import Path

from psychopy import core, data

# Displays a text until one of the keys is pressed or the timeout expires; returns the key or None.
ScreenPresenter = Callable[[str, list[str], float], str | None]

DATA_DIRECTORY = Path("data")
FIXATION_DURATION_SECONDS = 0.3
RESPONSE_TIMEOUT_SECONDS = 5.0
NO_TIMEOUT = float("inf")
CONSENT = """Participation is voluntary, and you may stop at any time.
Press "y" to take part, or "n" to leave."""


def format_gamble(trial: dict[str, float], side: str) -> str:
    """Format the outcomes with nonzero probability of `side` ("a" or "b")."""
    amounts = [trial[name] for name in trial if name.startswith(f"{side}_x")]
    probabilities = [trial[name] for name in trial if name.startswith(f"{side}_p")]
    # importConditions returns 20 as 20.0 in a column that has fractions; "g" drops the ".0".
    outcomes = [f"{x:.12g} ({p:.0%})" for x, p in zip(amounts, probabilities, strict=True) if p > 0]
    return f"{side.upper()}: {' or '.join(outcomes)}"


def run_instructions(experiment: data.ExperimentHandler, present_screen: ScreenPresenter) -> None:
    conditions = data.importConditions("instructions.csv")
    pages = data.TrialHandler2(conditions, nReps=1, method="sequential", name="pages")
    experiment.addLoop(pages)
    for page in pages:
        key = present_screen(page["instruction_text"], ["space"], NO_TIMEOUT)
        pages.addData("instruction_resp.keys", key)
        experiment.nextEntry()


def run_trials(experiment: data.ExperimentHandler, present_screen: ScreenPresenter) -> None:
    conditions = data.importConditions("trials.csv")
    trials = data.TrialHandler2(conditions, nReps=1, method="random", name="trials")
    experiment.addLoop(trials)
    for trial in trials:
        experiment.addData("fixation.started", core.getTime())
        present_screen("+", [], FIXATION_DURATION_SECONDS)
        stimulus = f"{format_gamble(trial, 'a')}\n{format_gamble(trial, 'b')}"
        response_clock = core.Clock()
        key = present_screen(stimulus, ["a", "b"], RESPONSE_TIMEOUT_SECONDS)
        trials.addData("key_resp.keys", key)
        if key is not None:
            trials.addData("key_resp.rt", response_clock.getTime())
        experiment.nextEntry()


def run_session(participant: str, present_screen: ScreenPresenter) -> None:
    """Run one participant, and write the wide-text CSV file to `DATA_DIRECTORY`."""
    date = data.getDateStr()
    DATA_DIRECTORY.mkdir(exist_ok=True)
    experiment = data.ExperimentHandler(
        name="gambles",
        extraInfo={"participant": participant, "session": "001", "date": date},
        dataFileName=str(DATA_DIRECTORY / f"{participant}_gambles_{date}"),
        savePickle=False,
        sortColumns="time",
    )
    key = present_screen(CONSENT, ["y", "n"], NO_TIMEOUT)
    experiment.addData("consent_resp.keys", key)
    experiment.nextEntry()
    if key == "y":
        run_instructions(experiment, present_screen)
        run_trials(experiment, present_screen)
    experiment.close()
