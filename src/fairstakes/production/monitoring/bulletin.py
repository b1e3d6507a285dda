"""The monitoring page: one short file, in the report's style, with no script."""

from fairstakes.production.monitoring.monitor_record import Check, Record
from fairstakes.report import formats
from fairstakes.report.templating import asset, templates_in

_TEMPLATES = templates_in("fairstakes.production.monitoring", ".")


def render(record: Record) -> str:
    by_subject: dict[str | None, dict[str, Check]] = {}
    for check in record.checks:
        by_subject.setdefault(check.subject, {})[check.check] = check
    return _TEMPLATES.get_template("monitor.html").render(
        record=record,
        checks=by_subject,
        write=formats,
        style=asset("page.css"),
    )
