"""What is known of users and items besides their ratings, as groups of 0/1 features."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tenfold.models.recommenders.ids import Ids
from tenfold.models.recommenders.interactions import require_columns
from tenfold.models.recommenders.products import ones_like

_BIN_WIDTH = 5  # years, of age or of release
_SPAN_OF_YEARS = range(20, 151)
_QUANTILES = 10


def describe(ids: Ids, table: pd.DataFrame) -> pd.DataFrame:
    """`code`, `group` and `feature`, from a table of ids and any other columns but `title`.

    Each column is a group. Text may hold several values, joined by `|`, and numbers are binned.
    """
    require_columns(table, ids.side)
    codes = ids.codes(table[ids.side])
    known = table.set_axis(codes)[codes >= 0].drop(columns=[ids.side, "title"], errors="ignore")
    found = [pd.DataFrame({"code": [], "group": [], "feature": []})]
    for name, column in known.items():
        values = _values(column.dropna())
        features, _ = pd.factorize(values, sort=True)
        found.append(pd.DataFrame({"code": values.index, "group": name, "feature": features}))
    types = {"code": "int32", "group": "str", "feature": "int32"}
    return pd.concat(found, ignore_index=True).astype(types)


def feature_groups(described: pd.DataFrame | None, width: int) -> list[csr_array]:
    """For each group, a row of owners for each feature. One owner's feature tells nothing."""
    groups = []
    for _, rows in () if described is None else described.groupby("group"):
        entries = np.ones(len(rows)), (rows["feature"], rows["code"])
        owners = ones_like(csr_array(entries, shape=(rows["feature"].max() + 1, width)))
        if (shared := np.diff(owners.indptr) > 1).any():
            groups.append(owners[shared])
    return groups


def _values(column: pd.Series) -> pd.Series:
    if column.dtype.kind not in "iuf":
        values = column.astype("str").str.split("|").explode().str.strip()
        return values[values != ""]
    if column.nunique() <= _QUANTILES:
        return column
    if (column % 1 == 0).all() and int(column.max() - column.min()) in _SPAN_OF_YEARS:
        return column // _BIN_WIDTH
    return column.rank(pct=True, method="min") * _QUANTILES // 1
