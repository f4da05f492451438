"""A stored decision tree as linked nodes."""

from msgspec import Struct

from tenfold.reporting import wording as w
from tenfold.reporting.stored import Row


class Node(Struct, eq=False):
    condition: str
    prediction: str
    weight: float
    errors: float
    is_leaf: bool
    children: list["Node"]

    @property
    def counts(self) -> str:
        """As in J48: the rows that reach the node, and those of them that it gets wrong."""
        figures = [self.weight, self.errors] if round(self.errors, 2) else [self.weight]
        return f"({'/'.join(w.amount(round(figure, 2)) for figure in figures)})"

    @property
    def size(self) -> str:
        return w.counted(round(self.weight), "row")


def link_nodes(rows: list[Row]) -> Node:
    """The root, from rows in pre-order."""
    nodes: dict[int, Node] = {}
    for row in rows:
        facts = row["weight"], row["errors"], row["is_leaf"]
        nodes[row["node"]] = Node(w.brief(row["condition"]), w.brief(row["prediction"]), *facts, [])
        if row["parent"] >= 0:
            nodes[row["parent"]].children.append(nodes[row["node"]])
    return nodes[rows[0]["node"]]
