import random

import pytest

from ordinary_scripts import INPUTS, SHELL
from pgguard.code.policy import Policy
from pgguard.code.shell_check import check_shell

POLICY = Policy().extended(binaries=["env", "find", "timeout", "xargs"])
REFUSED = {
    "binary_not_allowed": [
        "id", "ls | id", "ls && id", "(id)", "f() { id; }", "while id; do :; done", "echo $(id)", 'echo "`id`"',
        "cat <(id)", "x=$(id)", "a=(1 $(id))", "echo `ls` `id`", "echo `echo \\`id\\``", "echo ${x:-`id`}",
        "echo ${x#$(id)}", "echo $((1 + $(id)))", "[[ $(id) ]]", "cat <<E\n  $(id)\nE", "cat <<E\n`id`\nE",
        "cat <<E; id\nE", "cat <<A <<B\nA\n$(id)\nB", "cat <<< $(id)", "i''d", '"id"', "$'\\x69d'", "ls\n\\id",
        "cat\\\nx", "ls | sort | uniq\nid | wc > x", "./cat", "/out/cat", "ls | xargs -n 1 id", "env A=1 id",
        "find /data -exec id {} \\;", "timeout 5 env id", "command id", "time id", "sort --compress-program=id",
        "echo $(case a in a) id;; esac)", "ls | xargs > x id", "id() { :; }; command id",
    ],
    "command_not_static": [
        "$x", "x=ls; $x", '"$(echo ls)"', "l${x}s", "/bin/l?", "{ls,-l}", "eval ls", "source x", ". x", "exec ls",
        "trap ls EXIT", "PATH=/out", "PATH=/out ls", "export PATH=/out", "export 'PATH=/out'", "read PATH",
        "env PATH=/out ls", "ls | xargs -I % %", "for PATH in a; do :; done",
    ],
    "path_not_allowed": [
        "cat /etc/passwd", "cat ../etc/x", "cat /data/../etc/x", "cat ~/x", "cat '/e'tc/x", "cat < /x", "ls /",
        "ls > /data/x", "ls 2>> /var/x", "ls &> /x", "ls | tee /data/x", "sort -o/x", "sort --output=/x",
        "echo > /dev/tcp/localhost/1", "grep a /x", "grep -f /x", "grep -e a /x", "awk 1 /x", "cat > y /x",
        "sed -i s/a/b/ /data/sales.csv", "f=/etc; cat $f/x", "cat /etc/$x", "cat /{data/sales.csv,x}", "cd /etc",
        "cat /data/*.tsv", "echo $(< /x)", "cat <> /data/sales.csv", "find /etc -name x", "cat $HOME/x",
        "cd /data; ls > x", "cd /data; cat ../etc/x", "for f in /data/sales.csv /x; do cat $f; done",
    ],
    "syntax_error": [
        "echo 'a", 'echo "a', "echo $(ls", "if ls; then ls", "ls |", "ls\0", "$(" * 50000, ")" * 50000,
        "a=(" * 50000, "${" * 50000, "ls|" * 5000, "ls\r\n",
    ],
}  # fmt: skip


def check(code):
    return check_shell(code, POLICY, INPUTS)


@pytest.mark.parametrize("name", SHELL)
def test_ordinary_script_passes(name):
    assert check_shell(SHELL[name], Policy(), INPUTS) == []


@pytest.mark.parametrize(
    ("rule", "code"), [(rule, code) for rule in REFUSED for code in REFUSED[rule]], ids=lambda text: ascii(text[:40])
)
def test_refused(rule, code):
    [problem] = check(code)
    assert problem.rule == rule
    assert problem.fix and problem.line


@pytest.mark.parametrize(
    "code",
    [
        "", "# $(id)", "echo '$(id)' \"\\$(id)\" /etc/x", "cat <<'E'\n$(id)\nE", "c\"a\"t /data/sales.csv",
        "/usr/bin/wc -l /data/*", "command -v id", "ls 2>&1 >&2 > /dev/stderr", "ls | xargs -I {} wc -l {}",
        "find /data -name '*.csv' -exec wc -l {} +", "cat > x <<< a", "grep -c ^$ -", "echo é ü#x {1..3} a{b,c}",
        "function f { ls; }\nf", "! ls | wc", "x=1; (( x > 0 )) && echo \"${x//\\//-}\"",
        "for f in a b; do echo > $f; done; cat a b", "> x", "tr -d '\\r' | tr [a-z] [A-Z]",
        "while read l; do :; done <<E\na\nE", "[ ! -f x -a \"$a\" != b ]", "f() { local a=1 b; }", "echo \"a$\" = !",
        "ls | while read x; do ls; done > x; cat x", "ls | { read x; ls; }", "export LC_ALL=C", "echo done if in",
        "case $x in\n(a) ;;\n[0-9]*|'') ls\nesac", "a[1]=2; a+=(3); x=; echo", "ls | " * 3000 + "ls",
    ],
    ids=lambda text: ascii(text[:40]),
)  # fmt: skip
def test_lookalike_passes(code):
    assert check(code) == []


def test_every_problem_comes_at_once_with_its_line():
    problems = check("id |\n  cat \\\n /x\ncat <<E\n\n$(who)\nE\neval a > /y")
    assert [(p.line, p.object) for p in problems] == [(1, "id"), (3, "/x"), (6, "who"), (8, "eval"), (8, "/y")]


@pytest.mark.parametrize("path", ["sales.csv", "/data/sale.csv"])
def test_wrong_input_is_told_the_right_one(path):
    [problem] = check(f"wc -l {path}")
    assert problem.fix == "read /data/sales.csv instead"


def test_noise_never_raises():
    chance = random.Random(1)
    parts = [*"a $(){}[]\"'`<>|&;\n\\#=é", "<<", "cat ", "case ", " in ", "$(", "[[ ", "xargs ", "cd ", "\\\n"]
    for _ in range(3000):
        noise = "".join(chance.choices(parts, k=chance.randrange(12)))
        assert all(problem.line and problem.fix for problem in check(noise)), noise
