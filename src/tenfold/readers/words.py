"""Words that stand for a truth value, or for no value."""

TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), True)
TRUTHS |= dict.fromkeys(("false", "f", "no", "n", "0"), False)
# These mean "missing" among numbers, dates and booleans, but among words they are values.
MISSING_WORDS = ["NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT"]
MISSING_WORDS += ["null", "NULL", "Null", "None", "\\N", "-", "\u2013", "\u2014", "."]
# What R and databases write for a gap, in a column of any type.
WRITTEN_GAPS = ["NA", "NULL", "\\N"]
