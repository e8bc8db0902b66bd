"""Mutants, their ids and their units, from source text alone."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

from cadence.evidence.language.syntax import unit_of
from cadence.evidence.language.units import Unit, UnitKind
from cadence.evidence.python.mutants import mutants_of
from cadence.evidence.python.syntax.source import Source
from cadence.sandbox.variant import CONTROL, Variant, VariantKind

FEE = """\
def fee(total):
    if total < 50:
        return 5
    return total * 2
"""


def mutants_in(text, path="shop.py"):
    source = Source(path, dedent(text).encode())
    return [mutant for statement in source.statements for mutant in mutants_of(statement, source)]


def ids_in(text, path="shop.py"):
    return [mutant.id for mutant in mutants_in(text, path)]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (
            "if n < 5: pass",
            [("decision", "not n < 5"), ("operator", "n <= 5"), ("constant", "6")],
        ),
        ("raise Empty", [("raise", "return"), ("effect", "pass")]),
        ("m = n + n", [("value", "another_value_than(n + n)"), ("operator", "n - n")]),
        (
            "save(n)",
            [
                ("effect", "pass"),
                ("decoy", "(save(n), save(n))[1]"),
                ("argument", "another_value_than(n)"),
            ],
        ),
        (
            "print('No {n}')",
            [
                ("effect", "pass"),
                ("decoy", "(print('No {n}'), print('No {n}'))[1]"),
                ("constant", "'Xx {n}'"),
            ],
        ),
        (
            "logger.info('Saved %s', n + 1)",
            [("diagnostic", "pass"), ("decoy", "another_value_than(n + 1)")],
        ),
        (
            "return n",
            [
                ("result", "another_value_than(n)"),
                ("decoy", "distorted((n))"),
                ("decoy", "always_first((n))"),
                ("decoy", "input_unchanged((n), n)"),
            ],
        ),
    ],
)
def test_the_mutants_of_a_statement(statement, expected):
    mutants = mutants_in(f"def f(n):\n    {statement}\n")
    assert [(mutant.kind.name, mutant.mutation.shown) for mutant in mutants] == expected


@pytest.mark.parametrize(
    ("text", "is_emptied"),
    [("STEPS = [Run(seed)]", True), ("SIZES = [1]", False), ("def f():\n  a = [g()]", False)],
)
def test_a_list_of_objects_that_is_made_on_import_is_emptied(text, is_emptied):
    assert ("[]" in [mutant.mutation.shown for mutant in mutants_in(text)]) is is_emptied


def test_a_kind_that_can_survive_has_a_hint_and_comes_before_the_optional_ones():
    kinds = {mutant.kind for mutant in mutants_in(FEE + "    log.info(1)\n    x = int(total)\n")}
    optional = {kind for kind in kinds if kind.optional}
    assert {kind.name for kind in optional} == {"decoy", "diagnostic", "skipped-call"}
    assert all(kind.hint for kind in kinds - optional)
    assert max(kind.priority for kind in kinds - optional) < min(kind.priority for kind in optional)


def test_a_mutated_file_holds_the_fault_and_moves_no_line():
    text = "def f(n):\n    return (n\n        * 3)\nLAST = None\n"
    [mutant] = [mutant for mutant in mutants_in(text) if mutant.kind.name == "operator"]
    lines = mutant.mutated_file().decode().split("\n")
    assert ".reached((n + 3))" in lines[1]
    assert lines[3] == "LAST = None"
    survivor = mutant.as_survivor()
    assert (survivor.path, survivor.line, survivor.after) == ("shop.py", 2, "    return (n + 3)")


def test_ids_outlast_moves_comments_formatting_and_other_statements():
    moved = """
        import os


        def fee(total):
            '''What delivery costs.'''
            pass
            if (total
                    < 50):  # Small orders.
                return 5
            return total*2
    """
    assert len(ids_in(FEE)) == 12
    assert ids_in(moved) == ids_in(FEE)


def test_ids_are_the_same_in_another_process():
    code = (
        "import sys\n"
        "from cadence.evidence.python.mutants import Source, mutants_of\n"
        "source = Source('shop.py', sys.stdin.buffer.read())\n"
        "print(*(m.id for s in source.statements for m in mutants_of(s, source)))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], input=FEE, text=True, env=environment
    )
    assert printed.split() == ids_in(FEE)


def test_the_same_mutation_in_two_places_has_two_ids():
    twice = "def f(n):\n    n += 1 + 1\n    n += 1 + 1\n"
    ids = ids_in(twice) + ids_in(twice.replace("def f", "def g")) + ids_in(twice, "other.py")
    assert len(set(ids)) == len(ids) == 24


def test_editing_a_statement_changes_only_its_own_ids():
    edited = FEE.replace("< 50", "< 60")
    lost = [mutant.line for mutant in mutants_in(FEE) if mutant.id not in ids_in(edited)]
    assert lost == [2, 2, 2]


def test_a_variant_goes_by_its_mutant_or_by_its_kind_and_files():
    files = {"a.txt": b"old", "b.txt": None}
    revert = Variant(VariantKind.REVERT, files)
    assert revert.id == Variant(VariantKind.REVERT, dict(reversed(files.items()))).id
    others = [
        CONTROL,
        Variant(VariantKind.BASE, files),
        Variant(VariantKind.REVERT, {**files, "b.txt": b""}),
    ]
    assert len({variant.id for variant in (revert, *others)}) == 4
    assert Variant(VariantKind.MUTANT, files, "result:12").id == "result:12"


def test_each_statement_belongs_to_one_unit():
    text = """\
        LOW, HIGH = 1, 9
        class Cart:
            size: int = 0
            def total(self):
                def price(item):
                    return item.price
        print("loaded")
    """
    statements = Source("shop.py", dedent(text).encode()).statements
    cart = Unit(UnitKind.NAME, "shop.py", "Cart")
    total = Unit(UnitKind.FUNCTION, "shop.py", "Cart.total")
    assert list(map(unit_of, statements)) == [
        Unit(UnitKind.NAME, "shop.py", "HIGH, LOW"),
        cart,
        cart,
        total,
        total,
        total,
        Unit(UnitKind.NAME, "shop.py", "print()"),
    ]
    assert {mutant.unit for mutant in mutants_in(FEE)} == {
        Unit(UnitKind.FUNCTION, "shop.py", "fee")
    }
