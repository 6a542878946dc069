"""A model bound to pairs: the batched evaluation under every prediction, fit and simulation."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskkit.arrays import Floats, Ints
from riskkit.data.blocks import PairBlocks
from riskkit.kernels import layout, tables
from riskkit.kernels.jit import as_kernel_array
from riskkit.kernels.layout import KernelModel, LikelihoodWorkspace
from riskkit.kernels.likelihood import Prediction, predict_rows
from riskkit.kernels.tables import GAINS, LOSSES
from riskkit.kernels.tape import Tapes
from riskkit.models.coordinates import Coordinates
from riskkit.models.functions import ParametricFunction
from riskkit.models.parameters import AT_STAKE, strip_unit
from riskkit.models.responses import BIAS, LAPSE_RATE, SENSITIVITY
from riskkit.models.specification import ModelSpec
from riskkit.models.tracing import TapeRecorder
from riskkit.models.utility import LOSS_AVERSION

MAX_PREDICTIONS = 100_000_000  # rows times pairs that a public function returns at once

_NO_TAPES = TapeRecorder().finish()


class Predictor:
    """Predictions at many points. It does not validate them: see `prepare_model`.

    Its methods are serial, release the GIL, and may be called from several threads. They are
    fastest when consecutive rows share a block.
    """

    def __init__(self, model: ModelSpec, coordinates: Coordinates, blocks: PairBlocks) -> None:
        x, p, offsets, stakes = blocks
        standardization = model.components.standardization
        self._has_losses = bool(x.min() < 0 and (x[p > 0] < 0).any())
        if self._has_losses and not standardization.allows_losses:
            raise ValueError(
                f"The {model.standardization} standardization is defined for gains only, but these "
                f"gambles hold losses (such as {x[p > 0].min():g}). Use standardization=None."
            )
        self.max_pair_count = int(np.diff(offsets).max())
        blocks, context_pair_count = standardization.apply_context(blocks, model.context)
        scheme = tables.RANK_DEPENDENT if model.rank_dependent else tables.SEPARABLE
        scheme = tables.UNWEIGHTED if model.is_linear else scheme
        self.tables, self._amounts, self._tails = tables.build_tables(
            blocks.outcomes, blocks.probabilities, blocks.offsets, scheme, context_pair_count
        )
        self._stakes = np.full(len(offsets) - 1, model.stake or 1.0) if stakes is None else stakes
        self.model = model
        self.coordinates = coordinates
        self.kernel_model = self._build_kernel_model()

    def with_coordinates(self, coordinates: Coordinates) -> Predictor:
        """Return a predictor that shares the model and the tables."""
        other = copy.copy(self)
        other.coordinates = coordinates
        other.kernel_model = other._build_kernel_model()
        return other

    def allocate_workspace(self) -> LikelihoodWorkspace:
        return layout.allocate_workspace(self.kernel_model, self.tables)

    def predict(
        self, points: Floats, blocks: ArrayLike = 0, *, with_information: bool = False
    ) -> Prediction:
        """Return each row's predictions for its block. `points` has shape (rows, coordinates)."""
        shape = len(points), self.max_pair_count
        linear_predictor, log_b, log_a = np.zeros((3, *shape))
        factors = np.zeros((*shape, points.shape[1] if with_information else 0))
        prediction = Prediction(linear_predictor, log_b, log_a, factors)
        predict_rows(
            self.kernel_model,
            self.tables,
            broadcast_indices(blocks, len(points)),
            as_kernel_array(points),
            self.allocate_workspace(),
            prediction,
        )
        return prediction

    def _build_kernel_model(self) -> KernelModel:
        model = self.model
        utility, weighting, standardization, choice_rule = model.components
        pass_count = max(1, len(utility.parameters), (len(weighting.parameters) + 1) // 2)
        slot_count = layout.FIRST_SHAPE_SLOT + layout.SLOTS_PER_PASS * pass_count
        slot_coordinates = np.full(slot_count, layout.NO_COORDINATE, np.int64)
        slot_values = np.ones(slot_count)
        indices = {strip_unit(name): j for j, name in enumerate(self.coordinates.names)}
        fixed = {strip_unit(name): value for name, value in model.fixed.items()}
        slots = _assign_slots(model)
        for name, slot in slots.items():
            source = model.resolve_tie(name)
            slot_coordinates[slot] = indices.get(source, layout.NO_COORDINATE)
            slot_values[slot] = fixed.get(source, model.specs[source].neutral)
        free_slots = [slot for slot in slots.values() if slot_coordinates[slot] >= 0]
        links = self.coordinates.links.values()
        gain_reference = self._get_reference_amounts(SENSITIVITY.name)
        loss_reference = gain_reference
        if model.has_unit(LOSS_AVERSION.name):
            loss_reference = self._get_reference_amounts(LOSS_AVERSION.name)
        log_references = np.zeros((len(self._stakes), 2))
        for sign, reference in ((GAINS, gain_reference), (LOSSES, loss_reference)):
            if reference is not None:
                log_references[:, sign] = np.log(reference)
        has_tapes = layout.TAPE in (utility.kernel, weighting.kernel)
        return KernelModel(
            utility=utility.kernel,
            weighting=layout.LINEAR_WEIGHTS if model.is_linear else weighting.kernel,
            standardization=standardization.kernel,
            choice_rule=choice_rule.kernel,
            has_losses=self._has_losses,
            pass_count=pass_count,
            log_references=log_references,
            free_slots=np.array(free_slots, np.int64),
            slot_coordinates=slot_coordinates,
            slot_values=slot_values,
            links=np.array([layout.LINKS.index(link.kind) for link in links], np.int64),
            link_bounds=np.array([(link.lower, link.upper) for link in links], float).reshape(
                -1, 2
            ),
            tapes=self._record_tapes(gain_reference, loss_reference) if has_tapes else _NO_TAPES,
        )

    def _get_reference_amounts(self, name: str) -> Floats | None:
        """Return each block's amount with a utility of 1, if `name` is at the stake."""
        is_at_stake = name + AT_STAKE in (*self.coordinates.names, *self.model.fixed)
        return self._stakes if is_at_stake and self.model.stake else None

    def _record_tapes(self, gain_reference: Floats | None, loss_reference: Floats | None) -> Tapes:
        """Record the programs in the order in which `riskkit.kernels.tape` numbers them."""
        utility, weighting, _, _ = self.model.components
        slots = _assign_slots(self.model)
        recorder = TapeRecorder()
        probabilities = np.column_stack([self._tails, 1 - self._tails]).ravel()
        all_blocks = np.arange(len(self._stakes))
        amount_blocks = np.repeat(all_blocks, np.diff(self.tables.amount_offsets[::2]))

        def record(
            function: ParametricFunction, sign: int, entry_count: int, evaluate: Callable[..., Any]
        ) -> None:
            own_slots = [slots[spec.name] for spec in function.get_specs(sign)]
            parameters = recorder.start_program(own_slots, entry_count)
            if function.kernel == layout.TAPE:
                recorder.store_result(evaluate(parameters))

        def evaluate_reference(amounts: Floats | None, blocks: Ints, parameters: list[Any]) -> Any:
            if amounts is None:
                return 1.0
            # A single amount is evaluated once for each batch, not once for each entry.
            return utility.evaluate(amounts[blocks] if np.ptp(amounts) else amounts[0], *parameters)

        def record_utility(sign: int, reference: Floats | None) -> None:
            def evaluate(parameters: list[Any]) -> Any:
                values = utility.evaluate(self._amounts, *parameters)
                return values / evaluate_reference(reference, amount_blocks, parameters)

            record(utility, sign, len(self._amounts), evaluate)

        def evaluate_weights(parameters: list[Any]) -> Any:
            return weighting.evaluate(probabilities, *parameters)

        def evaluate_loss_unit(parameters: list[Any]) -> Any:
            if loss_reference is gain_reference:
                return 1.0
            numerator = evaluate_reference(loss_reference, all_blocks, parameters)
            return numerator / evaluate_reference(gain_reference, all_blocks, parameters)

        record_utility(GAINS, gain_reference)
        record_utility(LOSSES, loss_reference)
        record(weighting, GAINS, len(probabilities), evaluate_weights)
        record(weighting, LOSSES, len(probabilities), evaluate_weights)
        record(utility, GAINS, len(all_blocks), evaluate_loss_unit)
        return recorder.finish()


def _assign_slots(model: ModelSpec) -> dict[str, int]:
    """Return the kernels' slot of each parameter in `model.specs`."""
    utility, weighting, _, _ = model.components
    functions = (utility, layout.get_utility_slot), (weighting, layout.get_weighting_slot)
    shape_slots = {
        spec.name: get_slot(index, spec.sign)
        for function, get_slot in functions
        for index, pair in enumerate(function.parameters)
        for spec in pair
    }
    return shape_slots | {
        LOSS_AVERSION.name: layout.LOSS_SCALE,
        SENSITIVITY.name: layout.SENSITIVITY,
        LAPSE_RATE.name: layout.LAPSE_RATE,
        BIAS.name: layout.INTERCEPT,
    }


def broadcast_indices(indices: ArrayLike, length: int) -> Ints:
    """Return `indices` as the integer array that kernels take."""
    return np.full(length, indices, np.int64)
