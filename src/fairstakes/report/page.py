"""The page: one file that holds its own style, script and figures. Its words are in `templates/`."""

from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairstakes.charts.style import CONFIG
from fairstakes.report import basis, numbers, rules, stakes
from fairstakes.report.document import SMALLEST_CELL, Document
from fairstakes.report.figures import FIGURES
from fairstakes.report.parts import rule_names
from fairstakes.report.vega import vega_script

_TEMPLATES = Environment(
    loader=PackageLoader("fairstakes.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(count=numbers.count, percent=numbers.percent, fixed=numbers.fixed)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}


def render(document: Document) -> str:
    folder, welfare = files("fairstakes.report") / "templates", document.welfare
    return _TEMPLATES.get_template("page.html").render(
        document=document,
        chosen=document.frontier[document.chosen],
        smallest_cell=SMALLEST_CELL,
        gap=rules.gap_writer(document),
        rule_names=rule_names(document),
        shipping=rules.targets_that_choose(document),
        headlines=rules.headlines(document),
        figures={name: build(document) for name, build in FIGURES.items()},
        tables={
            "scorecard": rules.against_scorecard(document),
            "contenders": welfare and stakes.contenders(document, welfare),
            "features": basis.features(document),
            "groups": basis.groups(document),
            "left_out": basis.left_out(document),
        },
        contender_names=welfare and stakes.contender_names(welfare),
        chosen_contender=stakes.CHOSEN_CONTENDER,
        chart_style=CONFIG,
        style=(folder / "page.css").read_text(encoding="utf-8"),
        script=(folder / "page.js").read_text(encoding="utf-8"),
        vega=vega_script(),
    )
