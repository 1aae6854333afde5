"""Past conversations as an experiment's runs."""

from tare.core.experiments.model import Experiment, Run
from tare.core.history.history import Conversation, History

_FIRST_CALL = """
    SELECT read, input + write_5m + write_1h FROM calls
    WHERE NOT subagent AND thread IN (SELECT id FROM threads WHERE conversation = ?) ORDER BY at LIMIT 1"""


def run_of(history: History, conversation: Conversation, task: str, arm: str) -> Run:
    """Its subagents' tokens count. Its duration includes any time that it spent waiting for the user."""
    totals, source = conversation.totals, _source(conversation)
    turns, milliseconds = conversation.turns, round(conversation.seconds * 1000)
    if not totals.recorded:
        return Run(task, arm, conversation.model, turns=turns, duration_ms=milliseconds or None, source=source)
    first = next(history.index.query(_FIRST_CALL, conversation.id), None) if history.index else None
    return Run(
        task,
        arm,
        conversation.model,
        input=totals.input,
        cache_write=totals.cache_write,
        cache_write_1h=totals.write_1h,
        cache_read=totals.cache_read,
        output=totals.output,
        turns=turns,
        duration_ms=milliseconds,
        cost_usd=totals.dollars,
        warm=first[0] > first[1] if first else None,
        source=source,
        weighted=totals.weighted_input if totals.priced == totals.counted else None,
    )


def already_taken(experiment: Experiment, conversation: Conversation) -> bool:
    source = _source(conversation)
    return any(run.source == source for run in experiment.runs)


def _source(conversation: Conversation) -> str:
    return f"Conversation {conversation.id}"
