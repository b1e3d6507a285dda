"""What keeps the package easy to find one's way in."""

import inspect
import re
from collections import defaultdict
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

import fairstakes as fs


def test_no_two_modules_share_a_file_name():
    by_name = defaultdict(list)
    for path in Path(fs.__file__).parent.rglob("[!_]*.py"):
        by_name[path.name].append(path.parent.name)
    assert len(by_name) > 100
    assert {name: folders for name, folders in by_name.items() if len(folders) > 1} == {}


def test_there_is_no_import_circle():
    """Imports inside functions and under TYPE_CHECKING count too. A circle raises an error that lists it."""
    graph = grimp.build_graph("fairstakes", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("fairstakes.errors") < order.index("fairstakes.study.study")


def documented(name):
    """The public name, and each public method or property that the package gives it."""
    public = getattr(fs, name)
    yield name, public
    for owner in inspect.getmro(public) if inspect.isclass(public) else ():
        for attribute, member in vars(owner).items() if owner.__module__.startswith("fairstakes") else ():
            if attribute.startswith("_") or member is not inspect.getattr_static(public, attribute):
                continue
            found = getattr(public, attribute, None)
            ours = inspect.isroutine(found) and getattr(found, "__module__", "").startswith("fairstakes")
            if ours or isinstance(member, property | cached_property):
                yield f"{name}.{attribute}", found


def parameters(public):
    if isinstance(public, property | cached_property) or (
        inspect.isclass(public) and issubclass(public, Exception)
    ):
        return []
    return [
        name for name in inspect.signature(public).parameters if name != "self" and not name.startswith("_")
    ]


@pytest.mark.parametrize("name", fs.__all__)
def test_help_names_every_parameter(name):
    lacking = {}
    for place, public in documented(name):
        text = inspect.getdoc(public) or ""
        unnamed = [each for each in parameters(public) if not re.search(rf"\b{each}\b", text)]
        # A dataclass with no docstring is given its signature as one.
        if not text or text.startswith(f"{name}(") or unnamed:
            lacking[place] = unnamed or "a docstring"
    assert lacking == {}
