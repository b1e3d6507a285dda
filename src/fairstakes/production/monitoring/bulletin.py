"""The monitoring page: one short file, in the report's style, with no script."""

from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairstakes.production.monitoring.monitor_record import Check, Record
from fairstakes.report import formats

_TEMPLATES = Environment(
    loader=PackageLoader("fairstakes.production.monitoring", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(record: Record) -> str:
    by_subject: dict[str | None, dict[str, Check]] = {}
    for check in record.checks:
        by_subject.setdefault(check.subject, {})[check.check] = check
    return _TEMPLATES.get_template("monitor.html").render(
        record=record,
        checks=by_subject,
        write=formats,
        style=(files("fairstakes.report") / "templates" / "page.css").read_text(encoding="utf-8"),
    )
