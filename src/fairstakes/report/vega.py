"""The script that draws the charts, which the page carries so that it needs no network."""

from contextlib import suppress
from importlib.metadata import version

import platformdirs
import vl_convert

from fairstakes.errors import FairstakesError
from fairstakes.outputs import replacing


def vega_script() -> str:
    """Bundling Vega takes a second, so the result is kept in the user's cache folder."""
    kept = platformdirs.user_cache_path("fairstakes") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    # A cache that cannot be written costs only time.
    with suppress(FairstakesError, OSError), replacing([kept]) as (draft,):
        draft.write_text(script, encoding="utf-8")
    return script
