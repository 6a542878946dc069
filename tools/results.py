"""The Markdown tables of the benchmarks and coverage pages, rendered from benchmarks/results."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

RESULTS_DIRECTORY = Path(__file__).parents[1] / "benchmarks" / "results"
HIERARCHICAL_CASES = {
    "six": "Rieskamp's data, six parameters",
    "tied": "Rieskamp's data, β tied",
    "different": "200 people, each with 60 pairs of their own",
}
MIN_DISPLAYED_VALUE = 0.01
MIN_COVERAGE = 0.9
MAX_RATIO_ERROR = 0.1
COVERAGE_KEYS = ["truth", "design", "source", "quantity"]
COVERAGE_SOURCES = {
    "profile": "Profile",
    "separated": "Profile, if separated",
    "participant": "Credible, participant",
    "population": "Credible, population",
}


def read_results(name: str) -> Any:
    return json.loads((RESULTS_DIRECTORY / f"{name}.json").read_text("utf-8"))


def _format_cell(value: str | float) -> str:
    if isinstance(value, str):
        return value
    if 0 < abs(value) < MIN_DISPLAYED_VALUE:
        return f"< {MIN_DISPLAYED_VALUE}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _render_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    alignments = ["---"] + ["--:"] * (len(header) - 1)
    lines = [" | ".join(map(_format_cell, row)) for row in [header, alignments, *rows]]
    return "\n".join(f"| {line} |" for line in lines)


def render_hierarchical_table() -> str:
    results = read_results("hierarchical")
    header = [
        "",
        "riskkit, ESS / CPU s",
        "NumPyro, ESS / CPU s",
        "Ratio",
        "ESS, ours / theirs",
        "Our fit, wall-clock s",
        "NumPyro compiles, s",
        "Largest gap in means, SDs",
    ]
    rows = []
    for name, label in HIERARCHICAL_CASES.items():
        case = results[name]
        riskkit = case["ours"]
        numpyro = case["peer"]
        row = [
            label,
            riskkit["speed"],
            numpyro["speed"],
            f"**{case['ratio']:.0f}**",
            f"{riskkit['ess']:,.0f} / {numpyro['ess']:,.0f}",
            riskkit["wall_seconds"],
            numpyro["compile_cpu_seconds"],
            case["largest_gap_in_posterior_sds"],
        ]
        rows.append(row)
    return _render_table(header, rows)


def render_hierarchical_cost_table() -> str:
    results = read_results("hierarchical")
    memory = results["memory"]
    scaling = results["scaling"]
    startup = results["startup"]
    max_error = max(results["reference"]["free_beta"] + results["reference"]["tied"])
    max_fit_seconds = max(run["wall_seconds"] for run in results["six"]["ours"]["runs"])
    rows = [
        ["The slowest of the five six-parameter fits, s", max_fit_seconds],
        ["Largest gap from an independent posterior in six fits, Monte Carlo errors", max_error],
        ["1,000 people with 180 trials: the whole fit, s", memory["wall_seconds"]],
        ["Its peak memory, GB", memory["peak_gigabytes"]],
        ["A gradient's cost from 30 to 1,000 people: exponent", scaling["people"]["exponent"]],
        ["The same from 60 to 1,800 trials", scaling["trials"]["exponent"]],
        ["From launch to the first step, compiling, s", startup["first"]["wall_seconds"]],
        ["The same in later processes, s", max(run["wall_seconds"] for run in startup["later"])],
    ]
    return _render_table(["", "Measured"], rows)


def render_recovery_table() -> str:
    results = read_results("recovery")
    header = ["", "riskkit, s", "Nelder-Mead, s", "Ratio", "JAX, s", "Ratio", "At the best"]
    keys = ["seconds", "nelder_mead_seconds", "times_nelder_mead", "jax_seconds", "times_jax"]
    rows = [
        [
            f"{case['method']}, {case['set']} set",
            *(case[key] for key in keys),
            f"{case['share_at_dense_best']:.2%}",
        ]
        for case in results["recovery"]
    ]
    memory = results["memory"]
    footnote = (
        f"{memory['simulations']:,} simulations, each on a new set, peak at "
        f"{memory['peak_megabytes']:.0f} MB."
    )
    return f"{_render_table(header, rows)}\n\n{footnote}"


def render_design_table() -> str:
    case = read_results("planning")["prospect_theory_design"]
    rows = [
        [f"`{name}`", case["rieskamp"][name], case["optimized"][name], f"{reduction:.0%}"]
        for name, reduction in case["lower_by"].items()
    ]
    return _render_table(["", "Rieskamp's pairs", "Optimized", "Lower by"], rows)


def render_planning_table() -> str:
    results = read_results("planning")
    models = ("expected_utility", "prospect_theory")
    designs = [results[f"{model}_design"] for model in models]
    plans = [results[f"{model}_plans"] for model in models]
    max_z_scores = [
        max(abs(check.get("standard_errors_apart", 0)) for check in plan.values()) for plan in plans
    ]
    null_powers = [plan["power_with_no_effect"] for plan in plans]
    null_power_ranges = [f"{power['min']:.1%} to {power['max']:.1%}" for power in null_powers]
    rows = [
        ["Optimizing the design, s", *(design["time"]["seconds"] for design in designs)],
        ["A power curve, s", *(plan["curve_time"]["seconds"] for plan in plans)],
        ["Largest gap between plan and check, standard errors", *max_z_scores],
        ["Power with no effect", *null_power_ranges],
    ]
    return _render_table(["", "Expected utility, 60 pairs", "Prospect theory, 180 pairs"], rows)


def render_reading_table() -> str:
    return _render_table(["A million rows", "Seconds"], read_results("reading").items())


def render_interface_table() -> str:
    header = ["", "First call, s", "Small, s", "Large, s", "Small, MB", "Large, MB"]
    keys = ["first_seconds", "small_seconds", "large_seconds", "small_megabytes", "large_megabytes"]
    rows = [
        [f"`{name}`", *(measurements.get(key, "") for key in keys)]
        for name, measurements in read_results("interfaces").items()
    ]
    return _render_table(header, rows)


def render_user_function_table() -> str:
    results = read_results("user_functions")
    first_use = results["first_use"].values()
    rows = [
        ["First use, s", *(case["seconds"] for case in first_use)],
        ["Functions compiled", *(case["compiled_functions"] for case in first_use)],
        ["`fit`, CPU s", *results["fit_cpu_seconds"].values()],
        ["`fit_hierarchical`, ESS / CPU s", *results["ess_per_cpu_second"].values()],
    ]
    difference = results["max_relative_difference"]
    footnote = f"The estimates of `fit` differ by at most {difference:.0e} of their value."
    return f"{_render_table(['', 'Built-in', 'User-defined'], rows)}\n\n{footnote}"


def render_coverage_table(truth: str) -> str:
    results = read_results("coverage")
    scores = pd.DataFrame(results["coverage"], columns=[*COVERAGE_KEYS, "covered", "total"])
    cells = scores[scores["truth"] == truth].groupby(["design", "source"])[["covered", "total"]]
    counts = {key: tuple(row) for key, row in cells.sum().iterrows()}

    def format_coverage(design: str, source: str) -> str:
        if (design, source) not in counts:
            return ""
        covered, total = counts[design, source]
        text = f"{100 * covered / total:.1f}"
        text = f"**{text}**" if covered < MIN_COVERAGE * total else text
        return f"{text} ({total})" if source == "separated" else text

    rows = [
        [design, trial_count, *(format_coverage(design, source) for source in COVERAGE_SOURCES)]
        for design, trial_count in results["trial_counts"].items()
    ]
    return _render_table(["Design", "Trials", *COVERAGE_SOURCES.values()], rows)


def render_ratio_error_table(source: str) -> str:
    errors = pd.DataFrame(read_results("coverage")["errors"], columns=[*COVERAGE_KEYS, "error"])
    errors = errors[errors["source"] == source]
    percentages = [
        f"**{100 * error:+.0f}**" if abs(error) > MAX_RATIO_ERROR else f"{100 * error:+.0f}"
        for error in errors["error"]
    ]
    cells = errors.assign(text=percentages).groupby(["design", "truth"])["text"].agg(" / ".join)
    truths = list(errors["truth"].unique())
    rows = [
        [design, *(cells[design, truth] for truth in truths)]
        for design in errors["design"].unique()
    ]
    return _render_table(["Design", *truths], rows)


TABLE_RENDERERS: dict[str, Callable[[], str]] = {
    "hierarchical": render_hierarchical_table,
    "hierarchical_costs": render_hierarchical_cost_table,
    "recovery": render_recovery_table,
    "design": render_design_table,
    "planning": render_planning_table,
    "user_functions": render_user_function_table,
    "reading": render_reading_table,
    "interfaces": render_interface_table,
    "coverage_default": partial(render_coverage_table, "Default model"),
    "coverage_lapse": partial(render_coverage_table, "Lapse model"),
    "errors_fit": partial(render_ratio_error_table, "fit"),
    "errors_hierarchical": partial(render_ratio_error_table, "hierarchical"),
    "errors_analyse": partial(render_ratio_error_table, "analyse"),
}


def insert_tables(page: str) -> str:
    """Return `page` with each line `% table: NAME` replaced by that table."""
    for name, render_table in TABLE_RENDERERS.items():
        page = page.replace(f"% table: {name}\n", f"{render_table()}\n")
    return page
