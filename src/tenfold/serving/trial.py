"""Loading a model and making it predict, before anybody relies on it."""

from tenfold.registry.records import History, Run


def try_out(history: History, run: Run) -> None:
    for label in ("preprocess", *(f"train/{winner.model}" for winner in run.summary.winners)):
        history.stage(run, label)
