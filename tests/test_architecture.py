"""Imports point one way, and heavy libraries load only when they are needed."""

import ast
from pathlib import Path

import pytest

import analytic
import numeric

ROOT = Path(__file__).parent.parent
#: A module may import from its own layer and from lower ones. Unlisted parts hold the verbs.
LAYERS = {
    "errors": 0,
    "limits": 0,
    "progress": 0,
    "algebra": 1,
    "tables": 1,
    "models": 2,
    "document": 2,
    "result": 2,
}
LAYERS |= {"forms": 2, "export": 4, "plot": 4, "reports": 5, "cli": 6}
VERBS = 3
#: Python and Jupyter ask a result to print itself, so it has to call upwards for that.
EXCEPTIONS = {("analytic/result.py", "export")}


def imports(package):
    """Each file of a package with each name that it imports, inside functions too."""
    for path in sorted((ROOT / package).rglob("*.py")):
        file = path.relative_to(ROOT).as_posix()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, (
                    f"{file} hides an import from this check by making it relative"
                )
                yield from ((file, [*node.module.split("."), alias.name]) for alias in node.names)


def test_numeric_stands_alone():
    found = {(file, name[0]) for file, name in imports("numeric")}
    assert any(library == "numpy" for _, library in found)
    assert not {pair for pair in found if pair[1] in ("analytic", "sympy", "flint", "mpmath")}


def test_analytic_imports_point_downwards():
    edges = {
        (file, name[1]) for file, name in imports("analytic") if name[0] == "analytic" and name[1:]
    }
    upwards = {
        (file, target)
        for file, target in edges
        if LAYERS.get(target, VERBS) > LAYERS.get(Path(file).parts[1].removesuffix(".py"), VERBS)
    }
    assert upwards == EXCEPTIONS


def test_derivations_use_the_public_names_only():
    used = [
        (file, name) for file, name in imports("derivations") if name[0] in ("analytic", "numeric")
    ]
    public = {*analytic.__all__, *numeric.__all__}
    assert used
    assert [(file, name) for file, name in used if name[1:] and name[1] not in public] == []


@pytest.mark.parametrize("package", [analytic, numeric])
def test_every_public_name_loads_and_is_documented(package):
    assert [name for name in package.__all__ if not getattr(package, name).__doc__] == []
