"""`fit_hierarchical`: the joint posterior of a population and its participants."""

from collections.abc import Mapping
from dataclasses import replace

from riskkit.data.choices import Choices
from riskkit.kernels.hierarchy import TargetDensity
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.mcmc.sampler import HierarchicalDraws, sample_hierarchical
from riskkit.mcmc.settings import SamplerSettings, describe_sampling, warn_unless_converged
from riskkit.mle.coding import validate_coding
from riskkit.models.model import Model
from riskkit.models.parameters import AT_STAKE
from riskkit.models.predictor import Predictor
from riskkit.models.preparation import prepare_fit
from riskkit.models.priors import Prior
from riskkit.models.responses import SENSITIVITY
from riskkit.populations.coding import EffectCoding
from riskkit.populations.design import HierarchicalDesign
from riskkit.populations.effects import Effects, list_columns, resolve_effects
from riskkit.populations.priors import Priors, get_prior_coordinates, resolve_priors
from riskkit.posterior.diagnostics import MIN_ESS
from riskkit.posterior.results import Posterior
from riskkit.validation import validate_product

MAX_PARTICIPANTS = 50_000  # up to 4,000 draws are kept of each participant's parameters


def fit_hierarchical(
    model: Model,
    data: Choices,
    priors: Priors = None,
    seed: int | None = None,
    *,
    effects: Effects = None,
    stake: float | None = None,
    min_ess: float = MIN_ESS,
    max_draws: int = 10_000,
    progress: bool = True,
) -> Posterior:
    """Sample the posterior of a population and its participants, with emcee and our own moves.

    Eight chains run until every estimate, each participant's included, has an R-hat of at most 1.01
    and enough effective draws. At the cap, or when you interrupt it, the result holds the draws so
    far and says whether they have converged. Choices that are reversed for most participants raise
    ValueError.

    Parameters
    ----------
    data : Choices
        Of 2 to 50,000 participants.
    priors : mapping or "nilsson2011", optional
        See `rk.priors.for_model`. The defaults of built-in functions do not depend on the unit of
        the amounts.
    effects : mapping, optional
        Columns of the data that act on a parameter, such as {"lam": ["condition", "age"]}. Text
        and two-valued columns are compared with their first level, in sorted or categorical order;
        other numbers are covariates. An effect within participants varies between them. theta gets
        every effect too, since a change in noise can pass for a change in preference. A covariate
        that varies within participants has a "within" effect, of each participant's deviations
        from their own mean, and a "between" effect of those means. So has a factor whose levels
        participants met in very different proportions.
    stake : float, optional
        The typical stake, as in `fit`. Unless you give it, the levels of a factor whose stakes
        differ by over 10% each have their own.
    min_ess : float
        The bulk and tail effective sample size to reach; at most 1,000,000.
    max_draws : int
        The cap on draws in each chain; at most 1,000,000.

    Examples
    --------
    >>> model, pairs = rk.expected_utility(), rk.designs.switching(60, seed=1)
    >>> people = pd.DataFrame({"alpha": np.linspace(0.7, 1.0, 8), "theta": 0.3})
    >>> data = rk.simulate(model, pairs, people, seed=1)
    >>> rk.fit_hierarchical(model, data, seed=1).converged
    True
    """
    settings = SamplerSettings.from_arguments(seed, min_ess, max_draws, progress)
    prepared = prepare_fit(model, data, stake)
    prepared.require_free_parameters()
    if len(data.participants) < 2:
        raise ValueError(
            "A hierarchical fit needs at least two participants; use fit or fit_posterior."
        )
    validate_product({"participants in data": len(data.participants)}, MAX_PARTICIPANTS)
    resolved_priors = resolve_priors(prepared, priors)
    effect_columns, effect_notes = resolve_effects(prepared, data, effects)
    coding = EffectCoding.from_data(data, list_columns(effect_columns))
    if stake is not None or SENSITIVITY.name + AT_STAKE not in resolved_priors:
        coding = replace(coding, stake_factors=())
    if coding.stake_factors:
        effect_notes.append(
            f"The levels of {', '.join(coding.stake_factors)} differ in their typical stakes, so "
            f"{SENSITIVITY.name} is compared at each level's own."
        )
    design = HierarchicalDesign.from_data(data, resolved_priors, effect_columns, coding)
    validate_coding(data)
    names = [hyperparameter.name for hyperparameter in design.hyperparameters]

    def create_posterior(draws: HierarchicalDraws) -> Posterior:
        notes = describe_sampling(
            design.hyperparameters, draws.hyperparameters, draws.is_interrupted
        )
        return Posterior(
            model=prepared.restricted_model,
            data=data,
            priors=resolved_priors,
            effect_columns=effect_columns,
            effect_coding=coding,
            group_draws=dict(zip(names, draws.hyperparameters, strict=True)),
            person_draws=draws.effects,
            thinning=draws.thinning,
            restrictions=prepared.restrictions,
            notes=(*prepared.notes, *effect_notes, *notes),
            seed=settings.seed,
            min_ess=settings.min_ess,
        )

    target = create_target_density(prepared.restricted_model, data, resolved_priors, design)
    posterior = sample_hierarchical(target, settings, create_posterior)
    warn_unless_converged(posterior)
    return posterior


def create_target_density(
    model: Model, data: Choices, priors: Mapping[str, Prior], design: HierarchicalDesign
) -> TargetDensity:
    trials = AggregatedTrials.from_choices(data, design.trial_strata, design.stratum_stakes)
    predictor = Predictor(model, get_prior_coordinates(priors), trials.blocks)
    return TargetDensity(predictor.kernel_model, predictor.tables, trials.counts, design.hierarchy)
