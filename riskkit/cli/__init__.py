"""The `riskkit` command: parameterized execution of the chapters with papermill."""
