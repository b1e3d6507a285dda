"""The commands that run a study."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from fairstakes.cli.options import Folder, Json
from fairstakes.cli.terminal import say, working

if TYPE_CHECKING:
    from fairstakes.study.study import Study


def demo(out: Folder = Path("fairstakes-demo"), json: Json = False) -> None:
    """Run the whole job on a simulated lender, with no network."""
    with working() as progress:
        from fairstakes.study.demo import write_demo
        from fairstakes.study.study import Study

        _run(Study.load(write_demo(out)), out, json, progress)


def run(
    study: Annotated[Path, Argument(help="The study file.", show_default=False)],
    data: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A file or glob in place of the study's; repeatable.")
    ] = None,
    out: Folder = Path("out"),
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to read on.")] = None,
    json: Json = False,
) -> None:
    """Choose a fairer rule, and write the report and the rule to ship."""
    with working() as progress, ExitStack() as cleanup:
        from fairstakes.fitting.passes import connect
        from fairstakes.study.study import Study

        loaded = Study.load(study)
        if data:
            loaded = loaded.replace(data={"path": [path.absolute() for path in data]})
        _run(loaded, out, json, progress, cleanup.enter_context(connect(scheduler)) if scheduler else None)


def _run(study: "Study", out: Path, json: bool, progress: Callable[[str], None], client: Any = None) -> None:
    results = study.run(client=client, progress=progress)
    progress("Writing the report")
    report, *others = results.save(out)
    progress("")
    if json:
        print(results.document.model_dump_json(ensure_ascii=True))
        return
    findings = results.document.findings
    for finding in findings:
        if finding.level == "alert":
            say(finding.text, "bold red")
    for line in results.document.verdict:
        say(line)
    for finding in findings:
        if finding.level == "caution":
            say(f"! {finding.text}", "yellow")
    say(f"Read {report}. Beside it: {', '.join(path.name for path in others)}.", "bold")
