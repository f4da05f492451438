"""The checks as JUnit XML, which CI systems show as test results."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_junit(checks: dict[str, pd.DataFrame], errors: dict[str, str]) -> str:
    """A suite for each data set: its `checks` table, or the error that left it without one.

    A warning does not fail its test case, just as it does not fail the command.
    """
    root = Element("testsuites", name="tenfold check")
    for name, table in checks.items():
        _add_checks(SubElement(root, "testsuite", name=name), name, table)
    for name, error in errors.items():
        suite = SubElement(root, "testsuite", name=name)
        case = SubElement(suite, "testcase", classname=name, name="read")
        SubElement(case, "error", message=error.partition("\n")[0]).text = error
    for element in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(total, str(len(element.findall(f".//{tag}"))))
    indent(root)
    text = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _add_checks(suite: Element, dataset: str, table: pd.DataFrame) -> None:
    table = table.fillna({"column": "", "samples": ""})
    # CI systems merge test cases of one name.
    repeats = table.groupby(["check", "column"]).cumcount()
    for check, repeat in zip(table.itertuples(), repeats, strict=True):
        name = f"{check.check}: {check.column}" if check.column else check.check
        name += f" ({repeat + 1})" if repeat else ""
        case = SubElement(suite, "testcase", classname=dataset, name=name)
        details = f"{check.message}\n{check.samples}".strip()
        if not check.passed and check.severity == "error":
            SubElement(case, "failure", message=check.message, type=check.check).text = details
        elif not check.passed:
            SubElement(case, "system-out").text = f"warning: {details}"
