"""The consent and instruction pages."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "intro"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    consent = models.BooleanField()
    summary = models.LongStringField(label="Describe the task in your own words.")


class Consent(Page):
    form_model = "player"
    form_fields = ("consent",)


class Instructions(Page):
    form_model = "player"
    form_fields = ("summary",)


page_sequence = [Consent, Instructions]
