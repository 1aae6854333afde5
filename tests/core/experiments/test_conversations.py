from tare.core.experiments.conversations import already_taken, run_of
from tare.core.experiments.model import Experiment, Metric
from tare.core.history.history import History
from tests.support.transcripts import MODEL, Session


def test_a_conversation_counts_its_subagents_and_knows_how_it_started(home, project, machine):
    cold = Session(home, project).prompt().call(input=5, write_1h=20_000).call(read=20_000, write=400).save()
    cold.subagent("helper").call(write=1000, output=30).save()
    Session(home, project).wait(hours=1).prompt().call(read=19_000, write=1000).save()
    history = History.load(machine, "claude-code")
    later, first = history.conversations
    run = run_of(history, first, "Fix", "A")
    assert (run.model, run.turns, run.warm) == (MODEL, 2, False)
    assert [run.value(metric) for metric in (Metric.INPUT, Metric.OUTPUT, Metric.WEIGHTED)] == [41_405, 50, 43_755]
    assert run_of(history, later, "Fix", "B").warm
    experiment = Experiment("E").with_runs([run])
    assert (already_taken(experiment, first), already_taken(experiment, later)) == (True, False)
