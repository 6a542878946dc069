"""The pairs of trials.csv in random order, one per round."""

import csv
import random

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models

FIXATION_DURATION_SECONDS = 1
RESPONSE_TIMEOUT_SECONDS = 20

with open("trials.csv") as file:
    PAIRS = {int(row["pair"]): row for row in csv.DictReader(file)}


class C(BaseConstants):
    NAME_IN_URL = "task"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = len(PAIRS)


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pair = models.IntegerField()
    choice = models.StringField(choices=["A", "B"])


def creating_session(subsession: Subsession) -> None:
    """Assign each participant a random permutation of the pairs."""
    if subsession.round_number > 1:
        return
    for player in subsession.get_players():
        order = random.sample(list(PAIRS), len(PAIRS))
        for round_number, pair in enumerate(order, start=1):
            player.in_round(round_number).pair = pair


def format_gamble(row: dict[str, str], side: str) -> str:
    """Format the outcomes with nonzero probability of `side` ("a" or "b")."""
    amounts = [row[name] for name in row if name.startswith(f"{side}_x")]
    probabilities = [float(row[name]) for name in row if name.startswith(f"{side}_p")]
    outcomes = [f"{x} ({p:.0%})" for x, p in zip(amounts, probabilities, strict=True) if p > 0]
    return f"{side.upper()}: {' or '.join(outcomes)}"


class Fixation(Page):
    timeout_seconds = FIXATION_DURATION_SECONDS


class Choice(Page):
    form_model = "player"
    form_fields = ("choice",)
    timeout_seconds = RESPONSE_TIMEOUT_SECONDS

    @staticmethod
    def vars_for_template(player: Player) -> dict[str, str]:
        row = PAIRS[player.pair]
        return {"gamble_a": format_gamble(row, "a"), "gamble_b": format_gamble(row, "b")}


page_sequence = [Fixation, Choice]
