"""How far a batch's predictions lie from those that the model made in cross-validation."""

import pandas as pd

from tenfold.problems.results import Evaluated


class Movement:
    def __init__(self) -> None:
        self._sums, self._rows = pd.Series(dtype=float), 0

    def add(self, table: pd.DataFrame) -> None:
        outputs = table.iloc[:, list(table).index("prediction") :]
        means = [name for name in outputs if name.startswith("p_")] or ["prediction"]
        self._sums = self._sums.add(outputs[means].sum(), fill_value=0)
        self._rows += len(table)

    def in_words(self, evaluated: Evaluated) -> str | None:
        if not self._rows:
            return None
        now = self._sums / self._rows
        stored = ["predicted" if name == "prediction" else name for name in now.index]
        table = evaluated.table(Evaluated.predictions, ["protocol", *stored])
        then = table[table.pop("protocol") == "cv"].mean().set_axis(now.index)
        if "prediction" in now:
            return (
                f"The mean prediction is {now['prediction']:,.6g}; "
                f"in training it was {then['prediction']:,.6g}."
            )
        # Of two classes, the rarer is the one that people watch.
        name = then.idxmin() if len(now) == 2 else (now - then).abs().idxmax()
        return (
            f"The mean predicted probability of {name.removeprefix('p_')!r} is {now[name]:.1%}; "
            f"in training it was {then[name]:.1%}."
        )
