import pandas as pd
from distributed import Client

import riskkit as rk

EU = rk.expected_utility()
MODELS = {"unbiased": EU, "biased": rk.expected_utility(bias=True)}
PAIRS = rk.designs.switching(30, seed=1)


def compute_tables(executor):
    options = {"n_sims": 600, "seed": 1, "executor": executor}
    return [
        rk.plan_trials(EU, PAIRS, None, {"alpha": 0.1}, **options).curve,
        rk.power(EU, PAIRS, None, {"alpha": 0.3}, 10, **options).curve,
        rk.recover_models(MODELS, PAIRS, **options).confusion,
    ]


def test_dask_executor_matches_default_executor():
    expected_tables = compute_tables(executor=None)
    addresses = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with Client(n_workers=1, threads_per_worker=2, **addresses) as client:
        actual_tables = compute_tables(client.get_executor())
        task_counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(task_counts.values()) > 10
    for actual, expected in zip(actual_tables, expected_tables, strict=True):
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)
