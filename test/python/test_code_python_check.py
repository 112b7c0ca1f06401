import random

import pytest

from ordinary_scripts import INPUTS, PYTHON
from pgguard.code.policy import Policy
from pgguard.code.python_check import check_python

PRELUDE = "import pandas as pd, numpy as np\n"
REFUSED = {
    "import_not_allowed": [
        "import os", "import os.path as p", "from os import path", "from . import x", "from .pandas import x",
        "from os import *", "import pandasql", "pd.io.common.os", "from pandas.io.common import os",
        "c = pd.io.common; c.os", "getattr(pd.io.common, 'os')", "import random; random._os",
        "from pandas.io.common import *; os.getcwd()",
    ],
    "name_not_allowed": [
        "eval('1')", "exec('1')", "compile('1', '', 'eval')", "__import__('os')", "f = eval", "map(eval, [])",
        "eval = eval", "globals()", "vars()", "__builtins__", "g = getattr", "def f(eval=eval): pass",
        "[eval for eval in []]; eval('1')", "class A:\n def eval(self): eval('1')",
    ],
    "attribute_not_allowed": [
        "().__class__", "f.__globals__", "getattr(x, '__dict__')", "n = '__di' + 'ct__'; getattr(x, n)",
        "getattr(x, input())", "from pandas import __builtins__", "g.gi_frame",
        "import operator; operator.attrgetter('a.__class__')",
    ],
    "path_not_allowed": [
        "open('/etc/passwd')", "open(file='../etc/x')", "pd.read_csv('/data/../etc/x')", "pd.read_csv('~/x')",
        "pd.read_csv('https://example.com/x')", "p = '/etc'; pd.read_csv(p + '/x')", "open(f'/etc/{x}')",
        "open('/data/sales.csv', 'w')", "df.to_csv('/data/x')", "df.to_csv(path_or_buf='/outside/x')",
        "np.save('/tmp/x', 1)", "np.load('/x.npy')", "from pandas import read_csv as r; r('/x')",
        "for p in ['/data/sales.csv', '/x']: open(p)", "P = '/x'\ndef f(): open(P)", "open('/x/{}'.format(y))",
    ],
    "syntax_error": ["x = (", "x = '\0'", "'\ud800'", "(" * 5000, "-" * 50000 + "1", "x" + ".a" * 50000, "return 1"],
}  # fmt: skip


def check(code, policy=None):
    return check_python(code, policy or Policy(), INPUTS)


@pytest.mark.parametrize("name", PYTHON)
def test_ordinary_script_passes(name):
    assert check(PYTHON[name]) == []


@pytest.mark.parametrize(
    ("rule", "code"), [(rule, code) for rule in REFUSED for code in REFUSED[rule]], ids=lambda text: ascii(text[:40])
)
def test_refused(rule, code):
    [problem] = check(PRELUDE + code)
    assert problem.rule == rule
    assert problem.fix and problem.line


@pytest.mark.parametrize(
    "code",
    [
        "def f(vars): return vars",
        "from re import compile; compile('a')",
        "os = 1; print(os)",
        "open(f'/data/{name}')",
        "p = '/data'; p += '/sales.csv'; open(p)",
        "if a:\n p = '/data/sales.csv'; open(p)\nelse:\n p = 'x'; open(p, 'w')",
        "df.to_csv('/dev/stdout', sep='/')",
    ],
)
def test_lookalike_passes(code):
    assert check(code) == []


def test_every_problem_comes_at_once_with_its_line():
    problems = check("import os, sys\n\neval(x.__dict__)\nopen('/x')")
    assert [(p.line, p.object) for p in problems] == [(1, "os"), (1, "sys"), (3, "eval"), (3, "__dict__"), (4, "/x")]


@pytest.mark.parametrize("path", ["sales.csv", "data.csv", "/data/Sales.csv", "/mnt/data/sales.csv"])
def test_wrong_input_is_told_the_right_one(path):
    [problem] = check(f"{PRELUDE}pd.read_csv({path!r})")
    assert problem.fix == "read /data/sales.csv instead"


def test_policy_adds_imports_and_their_paths_are_judged():
    policy = Policy().extended(imports=["pathlib", "scipy.stats"])
    assert check("from scipy import stats", policy) == []
    assert [p.object for p in check("from scipy import io", policy)] == ["scipy"]
    assert [p.object for p in check("from pathlib import Path\n(Path('/etc') / 'x').read_text()", policy)] == ["/etc/x"]


def test_values_that_double_or_chain_stay_cheap():
    for step in ("a = a + a\n", "a = a if b else a + 'x'\n"):
        assert [p.object for p in check("a = 'x'\n" + step * 3000 + "open(a, 'w'); eval")] == ["eval"]


def test_damaged_scripts_never_raise():
    chance = random.Random(1)
    for code in list(PYTHON.values()) * 20:
        at = chance.randrange(len(code))
        damaged = code[:at] + chance.choice("()[]'\".,=*\n ") + code[at + chance.randrange(4) :]
        assert all(problem.line and problem.fix for problem in check(damaged))
