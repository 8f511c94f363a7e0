"""Imports point one way, a learner is read once, and proofs stand apart from guesses."""

import ast
import re
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import analytic
import numeric

ROOT = Path(__file__).parent.parent
#: Each part of `analytic` imports only from those before it.
LAYERS = [
    *("errors", "size_limits", "inputs", "progress", "algebra", "tables", "models", "forms"),
    *("systems", "signs", "proofs", "lowering", "guides", "document", "formulas", "results"),
    *("verbs", "export", "plot", "reports", "cli"),
]
#: A result prints itself for Python and Jupyter, and a model lowers itself for `numeric`.
EXCEPTIONS = {("analytic.results.result", "export"), ("analytic.models.description", "lowering")}
#: What "certified", "complete" and "proved" rest on.
TRUSTED = ("algebra", "forms", "systems", "signs", "proofs")
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text(encoding="utf-8")
    )
    for package in ("analytic", "numeric", "derivations")
    for path in sorted((ROOT / package).rglob("*.py"))
}


def imports(package):
    """Each module with each name that it imports, in functions and for type checkers too."""
    for module, tree in MODULES.items():
        for node in ast.walk(tree) if f"{module}.".startswith(f"{package}.") else ():
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} hides an import by making it relative"
                yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


def part(name):
    return [*name.split("."), None][1]


def classes(package):
    for module, tree in MODULES.items():
        if module.startswith(f"{package}."):
            yield from ((module, node) for node in tree.body if isinstance(node, ast.ClassDef))


def test_numeric_stands_alone():
    found = {(module, name.split(".")[0]) for module, name in imports("numeric")}
    assert any(library == "numpy" for _, library in found)
    assert not {pair for pair in found if pair[1] in ("analytic", "sympy", "flint", "mpmath")}


def test_each_part_has_a_layer_and_imports_point_downwards():
    assert {part(module) for module in MODULES if module.startswith("analytic.")} == set(LAYERS)
    upwards = {
        (module, name)
        for module, name in imports("analytic")
        if name.startswith("analytic.")
        and (part(name) not in LAYERS or LAYERS.index(part(name)) > LAYERS.index(part(module)))
    }
    assert sorted(pair for pair in upwards if (pair[0], part(pair[1])) not in EXCEPTIONS) == []
    assert {(module, part(name)) for module, name in upwards} == EXCEPTIONS


@pytest.mark.parametrize("depth", [3, None], ids=["folders", "modules"])
def test_there_is_no_import_cycle(depth):
    graph = defaultdict(set)
    for module, name in (*imports("analytic"), *imports("numeric")):
        target = name if name in MODULES else name.rpartition(".")[0]
        if target in MODULES and (module, part(name)) not in EXCEPTIONS:
            source, target = (".".join(m.split(".")[:depth]) for m in (module, target))
            graph[source] |= {target} - {source}
    assert len(list(TopologicalSorter(graph).static_order())) > len(LAYERS)


@pytest.mark.parametrize("package", TRUSTED)
def test_proofs_import_no_guesses(package):
    found = list(imports(f"analytic.{package}"))
    guessing = ("numeric", "analytic.guides", "analytic.lowering", "scipy")
    assert found
    assert [pair for pair in found if pair[1].startswith(guessing)] == []


def test_a_learner_is_read_in_few_files():
    """Only these files may ask which kind of learner, rule or form they have."""
    bases = {
        node.name: [ast.unparse(base) for base in node.bases]
        for package in ("analytic.models", "analytic.forms")
        for _, node in classes(package)
    }
    kinds = {"Learner", "Step", "Logistic", "Table", "Posterior", "CountTable", "Form", "Rule"}
    while more := {name for name, own in bases.items() if kinds & set(own)} - kinds:
        kinds |= more

    def tested(node):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance":
            return node.args[1]
        return node.cls if isinstance(node, ast.MatchClass) else ast.Pass()

    readers = {
        module
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        for name in ast.walk(tested(node))
        if module.startswith("analytic.")
        and getattr(name, "id", getattr(name, "attr", None)) in kinds
    }
    assert 0 < len(readers) <= 12, sorted(readers)


def functions(package):
    for module, tree in MODULES.items():
        if f"{module}.".startswith(f"{package}."):
            yield from ((module, n) for n in ast.walk(tree) if isinstance(n, ast.FunctionDef))


def test_a_verb_chooses_between_one_variable_and_several_once():
    """A choice compares the dimension with 1, or the number of grammars with 2."""
    choice = re.compile(r"\.dimension \S+ 1$|len\(.*\.grammars\) \S+ 2$")
    choosers = Counter(
        (module.removeprefix("analytic.verbs."), function.name)
        for module, function in functions("analytic.verbs")
        for node in ast.walk(function)
        if isinstance(node, ast.Compare) and choice.search(ast.unparse(node))
    )
    assert choosers == {
        ("fixed_points", "fixed_points"): 1,
        ("cycles", "cycles"): 1,
        ("bifurcations.verb", "_route_of"): 1,
        ("orbit", "orbit"): 1,
        ("limit", "limit"): 1,
        ("conditions", "stability"): 1,
        ("verify.verb", "verify"): 1,
        ("crosscheck", "crosscheck"): 1,
        ("chains.builders", "_shares"): 1,  # For learner_chain.
        ("chains.entries", "teaching_kernel"): 1,  # For transmission_chain.
    }


def test_krawczyks_operator_is_written_once():
    """Its mark is a product with an inverse that is taken from the identity."""
    remainder = re.compile(r"(unit|eye\(.*\)|identity\(.*\)) - .*inverse")
    writers = {
        (module, function.name)
        for module, function in functions("analytic")
        for node in ast.walk(function)
        if isinstance(node, ast.BinOp) and remainder.match(ast.unparse(node))
    }
    assert writers == {("analytic.algebra.krawczyk", "__init__")}


def test_there_is_one_subdivision_loop():
    """Its mark is a list of work that a loop both takes from and adds to."""
    walkers = {
        (module, function.name)
        for package in TRUSTED
        for module, function in functions(f"analytic.{package}")
        for loop in ast.walk(function)
        if isinstance(loop, ast.While)
        for name in re.findall(r"(\w+)\.pop(?:left)?\(", ast.unparse(loop))
        if re.search(rf"\b{name}( \+=|\.append|\.extend)", ast.unparse(loop))
    }
    # The second walks a tree of cells that are already known, and cuts nothing.
    assert walkers == {
        ("analytic.algebra.subdivide", "subdivide"),
        ("analytic.algebra.cells", "_lifted"),
    }


@pytest.mark.parametrize("package", ["analytic", "numeric"])
def test_a_class_name_means_one_thing(package):
    homes = defaultdict(list)
    for module, node in classes(package):
        homes[node.name].append(module)
    assert {name: where for name, where in homes.items() if len(where) > 1} == {}


def test_derivations_use_the_public_names_only():
    used = [pair for pair in imports("derivations") if pair[1].startswith(("analytic", "numeric"))]
    public = {None, *analytic.__all__, *numeric.__all__}
    assert used
    assert [(module, name) for module, name in used if part(name) not in public] == []


@pytest.mark.parametrize("package", [analytic, numeric])
def test_every_public_name_loads_and_is_documented(package):
    assert [name for name in package.__all__ if not getattr(package, name).__doc__] == []


def test_every_result_type_is_a_public_name():
    extended = {ast.unparse(b).split("[")[0] for _, node in classes("analytic") for b in node.bases}
    results = {"Result"}
    for _ in range(4):
        results |= {
            node.name
            for module, node in classes("analytic")
            if part(module) != "cli"
            and results & {ast.unparse(b).split("[")[0] for b in node.bases}
        }
    assert len(results) > 10
    assert sorted(results - extended - set(analytic.__all__)) == []


def test_verbs_have_real_return_types():
    verbs = [
        node
        for module, tree in MODULES.items()
        for node in tree.body
        if part(module) == "verbs" and getattr(node, "name", None) in analytic.__all__
    ]
    returned = {verb.name: ast.unparse(verb.returns) for verb in verbs if hasattr(verb, "returns")}
    assert "fixed_points" in returned
    assert [name for name, kind in returned.items() if "Any" in kind] == []


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def paths_on(name):
    """The files and folders that a page names."""
    return set(re.findall(r"`([\w./]*(?:/\w*|\.pyi?))`", page(name)))


@pytest.mark.parametrize("name", ["architecture", "glossary", "audit"])
def test_every_path_on_a_page_exists(name):
    paths, homes = paths_on(name), (ROOT, ROOT / "analytic")
    assert paths
    assert sorted(p for p in paths if not any((home / p).exists() for home in homes)) == []


def test_the_page_has_the_layers_that_are_tested():
    rows = re.findall(r"^\| `(\w+)` \|( yes)? \|", page("architecture"), re.MULTILINE)
    assert [layer for layer, _ in rows] == LAYERS
    assert tuple(layer for layer, is_trusted in rows if is_trusted) == TRUSTED


def test_every_proof_is_on_the_audit_page():
    home = ROOT / "analytic"
    proofs = {path.relative_to(home).as_posix() for path in home.glob("proofs/**/[!_]*.py")}
    assert proofs
    assert sorted(proofs - paths_on("audit")) == []


def test_folders_of_tests_are_named_after_the_code():
    home = ROOT / "tests"
    folders = {path.parent.relative_to(home) for path in home.rglob("test_*.py")}
    assert len(folders) > 10
    assert {
        f for f in folders if not ((ROOT / f).is_dir() or (ROOT / "analytic" / f).is_dir())
    } == set()
