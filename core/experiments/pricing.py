"""Weighs and prices runs by their own models. Prices move, so this is done afresh and never stored."""

from msgspec.structs import replace

from tare.core.costs.prices import Price
from tare.core.experiments.model import Experiment, Metric, Run
from tare.core.history.models import look_up
from tare.core.model.machine import Machine


def priced(experiment: Experiment, machine: Machine) -> Experiment:
    """A recorded cost or weight stays. Slow once a day, when it loads the price list."""
    models = {arm.name: arm.model or "" for arm in experiment.arms}
    names = [run.model or models.get(run.arm, "") for run in experiment.runs]
    found = look_up(machine, names)
    return replace(experiment, runs=tuple(map(_priced, experiment.runs, (found[name].price for name in names))))


def _priced(run: Run, price: Price | None) -> Run:
    sent = run.value(Metric.INPUT)
    if price is None or sent is None:
        return run
    # A run is many calls, and a long context is billed by the call.
    context = sent / run.turns if run.turns else 0
    fresh, write_5m, write_1h, read = run.input_parts
    weights, rates = price.weights_at(context), replace(price.at(context), tier=None)
    if run.weighted is None and not weights.assumed:
        run = replace(run, weighted=weights.of_input(fresh, write_5m, write_1h, read))
    if run.cost_usd is None and run.output is not None:
        run = replace(run, cost_usd=rates.of_call(fresh, read, write_5m, write_1h, run.output))
    return replace(run, price_from=price.assumed_from)
