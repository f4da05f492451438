"""What a column's name says of it, in English."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENTITIES = _words(
    """account acct animal applicant athlete borrower child client company cust customer device
    donor driver employee family firm hh household individual indiv machine member participant
    patient pat person pid player pupil respondent sensor serial session speaker student subj
    subject subscriber uid user visitor worker"""
)
_KEY_WORDS = _words("id ids idx uuid guid key no nr num number code ref name")
BARE_KEYS = _words("id idnum idcode idno uuid guid nr")
# New rows will have these same values, so a model may rightly learn them.
SEEN_AGAIN = _words(
    """airline airport area branch brand carrier category channel city clinic department dept dest
    destination district hospital item job location make manufacturer market merchant model
    neighborhood neighbourhood occupation office origin outlet plan post postal postcode product
    region restaurant route school shop site sku station store street suburb title town type
    warehouse zip zipcode zone"""
)
# So will these, unless the table follows each of them through time.
TERRITORIES = _words("country county nation province state")
PERIODS = _words("age date day hour month period quarter time week year yr")
# These date a person or a thing, and new rows bring old values as readily as new ones.
NOT_EVENTS = _words(
    """bday birth birthdate birthday birthyear born build built constructed construction
    dateofbirth dob established expiration expires expiry founded manufacture manufactured model
    remod remodel remodeled renovated vintage yob"""
)
CALENDAR = _words(
    "date datetime day epoch month period quarter season time timestamp ts week year yr"
)
COUNTERS = CALENDAR | {"t", "step", "hour"}


def name_words(name: str) -> list[str]:
    """The words of a column's name.

    >>> name_words("patientID"), name_words("Store.No")
    (['patient', 'id'], ['store', 'no'])
    """
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return [word.lower() for word in words]


def known_words(name: str) -> list[str]:
    """Also splits names such as `customerid`."""
    words = name_words(name)
    known = ENTITIES | SEEN_AGAIN | TERRITORIES
    for ending in _KEY_WORDS:
        if words and words[-1].endswith(ending) and words[-1].removesuffix(ending) in known:
            return [*words[:-1], words[-1].removesuffix(ending), ending]
    return words


def names_an_entity(words: list[str]) -> bool:
    nouns = [word for word in words if word not in _KEY_WORDS | BARE_KEYS]
    if not nouns:
        return "".join(words) in BARE_KEYS
    if words[0] in ("no", "num", "number"):  # a count, such as `num_child`
        return False
    return nouns[-1] in ENTITIES and (len(nouns) == 1 or words[-1] in _KEY_WORDS)
