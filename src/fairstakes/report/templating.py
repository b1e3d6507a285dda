"""What the report and the monitoring page share: escaping, and one style."""

from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined


def templates_in(package: str, folder: str) -> Environment:
    return Environment(
        loader=PackageLoader(package, folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def asset(name: str) -> str:
    """A style sheet or script, to be written into the page."""
    return (files("fairstakes.report") / "templates" / name).read_text(encoding="utf-8")
