"""When two spellings are the same label."""

import re
import unicodedata
from functools import lru_cache

_PLAIN_NUMBER = re.compile(r"(?:\+|(-))?0*(\d+)(?:[.,]0{1,2}|\.0*|(\.\d*[1-9])0*)?")
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---", "\0\u200b\ufeff")


@lru_cache(maxsize=2**14, typed=True)
def fold(label: object) -> str:
    """The key under which spellings match: " Male" and "male.", 1 and "01.0", True and "true"."""
    text = unicodedata.normalize("NFKC", str(label)).translate(_TYPOGRAPHY)
    text = " ".join(text.casefold().split())
    if number := _PLAIN_NUMBER.fullmatch(text):
        return "".join(number.groups(""))
    return text.removesuffix(".") or text
