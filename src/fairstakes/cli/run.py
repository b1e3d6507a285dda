"""The commands that run a study."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from fairstakes.cli.options import Folder, Json
from fairstakes.cli.terminal import say, show_verdict, working

if TYPE_CHECKING:
    from fairstakes.study.results import AuditResults
    from fairstakes.study.study import Study

StudyFile = Annotated[Path, Argument(help="The study file.", show_default=False)]
Data = Annotated[
    list[Path] | None, Option(metavar="PATH", help="A file or glob in place of the study's; repeatable.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to read on.")]


def demo(out: Folder = Path("fairstakes-demo"), json: Json = False) -> None:
    """Run the whole job on a simulated lender, with no network."""
    with working() as progress:
        from fairstakes.study.demo import write_demo
        from fairstakes.study.study import Study

        _finish(Study.load(write_demo(out)).run(progress=progress), out, json, progress)


def run(
    study: StudyFile,
    data: Data = None,
    out: Folder = Path("out"),
    held_out: Annotated[
        Path | None, Option(metavar="FILE", help="A CSV to list the held-out rows' ids in.")
    ] = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Choose a fairer rule, and write the report and the rule to ship."""
    with working() as progress, _cluster(scheduler) as client:
        results = _loaded(study, data).run(client=client, progress=progress)
        if held_out:
            results.save_held_out(held_out)
        _finish(results, out, json, progress)


def audit(
    study: StudyFile,
    data: Data = None,
    out: Folder = Path("out"),
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Assess today's rule alone, with or without an outcome."""
    with working() as progress, _cluster(scheduler) as client:
        _finish(_loaded(study, data).audit(client=client, progress=progress), out, json, progress)


def _loaded(study: Path, data: list[Path] | None) -> "Study":
    from fairstakes.study.study import Study

    loaded = Study.load(study)
    return loaded.replace(data={"path": [path.absolute() for path in data]}) if data else loaded


def _cluster(scheduler: str | None) -> AbstractContextManager[Any]:
    from fairstakes.estimate.cluster import connect

    return connect(scheduler) if scheduler else nullcontext()


def _finish(results: "AuditResults", out: Path, json: bool, progress: Callable[[str], None]) -> None:
    progress("Writing the report")
    report, *others = results.save(out)
    progress("")
    if json:
        print(results.document.model_dump_json(ensure_ascii=True))
        return
    show_verdict(results.document)
    say(f"Read {report}. Beside it: {', '.join(path.name for path in others)}.", "bold")
