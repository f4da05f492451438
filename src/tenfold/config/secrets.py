"""Finding the secrets in an address, and taking them out of text."""

import re
from urllib.parse import quote, unquote

_HIDDEN = "***"
# Up to the last `@`, since people do not escape the `@` or `/` in a password.
_PASSWORD = re.compile(r"^(?!https?://[^:/@]*:\d+/)[^/]*://[^:/?#]*:(.*)@", re.S)
_TOKEN_AS_USER = re.compile(r"https?://([^:/?#@]+)@")
_SECRET_KEY = re.compile(r"pass|pwd|secret|token|key|sig|cred|auth|odbc_connect", re.I)
_OPTION = re.compile(r"[?&;]([\w.-]+)=([^&#]+)")


def secrets_in(address: str) -> list[str]:
    """The password and any token, as the address spells them."""
    found = [match[1] for each in (_PASSWORD, _TOKEN_AS_USER) if (match := each.search(address))]
    options = _OPTION.findall(address) if "://" in address else []
    return [each for each in (*found, *(v for k, v in options if _SECRET_KEY.search(k))) if each]


def has_secret(address: str) -> bool:
    return bool(secrets_in(address))


def public_address(address: str) -> str:
    """Without the password, and without the options, any of which may be a token."""
    if "://" not in address:
        return address
    address = _TOKEN_AS_USER.sub(lambda found: found[0].replace(found[1], _HIDDEN), address)
    if found := _PASSWORD.search(address):
        in_options = re.search(r"\?[\w.-]+=", found[1])  # then so is all that follows the `@`
        rest = "" if in_options else address[found.end(1) :]
        address = address[: found.start(1)] + _HIDDEN + rest
    return re.sub(r"\?[\w.-]+=.*", "", address, flags=re.S)


def scrub(text: str, address: str) -> str:
    """`text` without the secrets of `address`, however a library has escaped or cut them."""
    if not (secrets := secrets_in(address)):
        return text
    forms = {form for each in secrets for form in (each, unquote(each), quote(unquote(each)))}
    # A driver takes what follows an unescaped `@` for the host, and names it in its error.
    forms |= {piece for each in secrets for piece in re.split("[@/:?#]", each) if len(piece) > 2}
    text = text.replace(address, public_address(address))
    return re.sub("|".join(map(re.escape, sorted(forms, key=len, reverse=True))), _HIDDEN, text)
