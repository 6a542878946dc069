"""Add trials.csv to this directory, install requirements.txt, and run `otree devserver`."""

from os import environ

SESSION_CONFIGS = [{"name": "task", "app_sequence": ["intro", "task"], "num_demo_participants": 4}]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 1.0, "participation_fee": 0.0}
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "USD"
ADMIN_USERNAME = "admin"
ADMIN_PASSWORD = environ.get("OTREE_ADMIN_PASSWORD")
SECRET_KEY = "replace this value before deployment"
