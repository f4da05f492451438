"""How each column of a table is to be read: by its format, its past and the user's settings."""

from dataclasses import replace

from tenfold.config.values import ColumnType
from tenfold.readers.names import Names
from tenfold.readers.schema import ColumnSchema
from tenfold.readers.source import Request, Scoring
from tenfold.readers.style import Rule


def as_before(request: Request, names: list[str]) -> list[str]:
    """Names that differ from the schema's only in case or spacing become the schema's."""
    if request.schema is None:
        return names
    known, given = request.schema.columns, set(names)
    strangers = Names("", (name for name in names if name not in known))
    changes = {strangers.find(name): name for name in known if name not in given}
    return [changes.get(name, name) for name in names]


def table_rules(request: Request, columns: list[str], own: dict[str, Rule]) -> dict[str, Rule]:
    """A rule for each column that is wanted. `own` are the format's."""
    if request.scoring:
        request.conventions["columns"] = columns
        return scoring_rules(request.scoring, columns)
    settings, names = request.settings, Names(request.file.name, columns)
    rules = dict.fromkeys(columns, Rule()) | names.rekey(own, None)
    types: dict[str, ColumnType] = names.rekey(request.hints or {}, None)
    for name, kind in (types | names.rekey(settings.types, "read.types")).items():
        if rules[name].type != kind:
            rules[name] = Rule(kind)
    for name, values in names.rekey(settings.values, "read.values").items():
        rules[name] = Rule("nominal", values)
    return {name: replace(rules[name], known=known) for name, known in _known(request, names)}


def scoring_rules(scoring: Scoring, columns: list[str]) -> dict[str, Rule]:
    known, given = scoring.schema.columns, set(columns)
    rules = {name: Rule(known=known.get(name), optional=True) for name in scoring.optional}
    rules |= {name: Rule("text", is_id=True) for name in scoring.verbatim}
    for name in scoring.needed:
        if known[name].type is not None:
            rules[name] = Rule(known[name].type, known=known[name], scoring=True)
    return {name: rule for name, rule in rules.items() if name in given}


def _known(request: Request, names: Names) -> list[tuple[str, ColumnSchema | None]]:
    """Each column's past, unless the user has since changed how it is read."""
    schema, now = request.schema, request.settings
    if schema is None or schema.settings.missing != now.missing:
        return [(name, None) for name in names.exact]
    stated = [names.rekey({**each.types, **each.values}, None) for each in (schema.settings, now)]
    dropped = {name for name, rule in stated[0].items() if stated[1].get(name) != rule}
    return [(name, None if name in dropped else schema.columns.get(name)) for name in names.exact]
