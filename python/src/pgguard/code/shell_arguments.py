"""Which arguments of a command are files, programs or further commands."""

import re
from dataclasses import dataclass, field, replace

from pgguard.code.paths import UNKNOWN
from pgguard.code.shell_words import Word


@dataclass(frozen=True)
class _Usage:
    """Options that take a value, by what the value is; and the role of each operand, the last role repeating."""

    text: str = ""
    read: str = ""
    write: str = ""
    program: str = ""
    command: str = ""
    operands: str = "read"

    def roles(self) -> dict[str, str]:
        kinds = ("text", "read", "write", "program", "command")
        return {option: kind for kind in kinds for option in getattr(self, kind).split()}


_AWK = _Usage("-F -v -W --field-separator --assign", "-f --file", program="-e --source", operands="program read")
_GREP = _Usage(
    """-A -B -C -D -d -m --after-context --before-context --context --max-count --include --exclude --exclude-dir
    --label --group-separator --binary-files""",
    "-f --file --exclude-from",
    program="-e --regexp",
    operands="program read",
)
_ONLY_TEXT = _Usage(operands="text")
_USAGES = {
    **dict.fromkeys(["awk", "gawk", "mawk"], _AWK),
    **dict.fromkeys(["grep", "egrep", "fgrep"], _GREP),
    **dict.fromkeys(["basename", "dirname", "expr", "seq", "tr", "yes"], _ONLY_TEXT),
    **dict.fromkeys(["head", "tail"], _Usage("-c -n -s --bytes --lines")),
    **dict.fromkeys(["mkdir", "rm", "rmdir", "touch"], _Usage("-m -d -t", operands="write")),
    "cat": _Usage(),
    "cd": _Usage(operands="list"),
    "column": _Usage(
        "-c -s -o -l -N -R -H -O -T -W -E -n --separator --output-separator --table-columns --table-right"
    ),
    "comm": _Usage("--output-delimiter"),
    "cut": _Usage("-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter"),
    "date": _Usage("-d --date", "-f -r --file --reference", operands="text"),
    "fold": _Usage("-w --width"),
    "iconv": _Usage("-f -t --from-code --to-code", write="-o --output"),
    "join": _Usage("-1 -2 -a -e -j -o -t -v"),
    "jq": _Usage("--indent", "-f", operands="text list"),
    "ls": _Usage("-I -T -w --ignore --hide --sort --time-style", operands="list"),
    "nl": _Usage("-b -d -f -h -i -l -n -s -v -w --number-separator --number-width --body-numbering --number-format"),
    "paste": _Usage("-d --delimiters"),
    "rev": _Usage(),
    "sed": _Usage("-l", "-f --file", program="-e --expression", operands="program read"),
    "sort": _Usage(
        "-k -t -S --key --field-separator --buffer-size --parallel --sort",
        "--files0-from --random-source",
        "-o -T --output --temporary-directory",
        command="--compress-program",
    ),
    "tac": _Usage("-s --separator"),
    "tee": _Usage(operands="write"),
    "uniq": _Usage("-f -s -w --skip-fields --skip-chars --check-chars", operands="read write"),
    "wc": _Usage(read="--files0-from"),
    "command": _Usage(operands="command"),
    "builtin": _Usage(operands="command"),
    "env": _Usage("-u --unset", "-C --chdir", command="-S --split-string", operands="command"),
    "nice": _Usage("-n --adjustment", operands="command"),
    "nohup": _Usage(operands="command"),
    "setsid": _Usage(operands="command"),
    "stdbuf": _Usage("-i -o -e", operands="command"),
    "timeout": _Usage("-k -s --kill-after --signal", operands="text command"),
    "xargs": _Usage(
        "-d -E -I -L -n -P -s --delimiter --max-args --max-procs --max-chars", "-a --arg-file", operands="command"
    ),
}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@dataclass
class Arguments:
    """A file's role is "read", "write", or "list" if it need not exist."""

    files: list[tuple[str, Word]] = field(default_factory=list)
    programs: list[Word] = field(default_factory=list)
    commands: list[list[Word]] = field(default_factory=list)
    assignments: list[Word] = field(default_factory=list)
    writes_unknown_files: bool = False

    def add(self, role: str, word: Word) -> None:
        if role == "program":
            self.programs.append(word)
        elif role == "command":
            self.commands.append([word])
        elif role != "text" and word.text != "-":
            self.files.append((role, word))


def sort_arguments(binary: str, words: list[Word]) -> Arguments:
    if binary == "find":
        return _of_find(words)
    if binary not in _USAGES:
        return _of_unknown_binary(binary, words)

    usage, found = _USAGES[binary], Arguments()
    options, operands = _split(usage, words)
    option_roles = usage.roles()
    for option, value in options:
        found.add(option_roles.get(option, "text"), value)
    given = {option for option, _ in options}
    roles = usage.operands.split()
    if roles[0] == "program" and (found.programs or given & {"-f", "--file"}):
        roles = roles[1:]
    if binary == "sed" and given & {"-i", "--in-place"}:
        roles[-1] = "write"
    if binary == "command" and given & {"-v", "-V"}:
        return found

    for index, word in enumerate(operands):
        role = roles[min(index, len(roles) - 1)]
        if role != "program" and (usage is _AWK or binary == "env") and _ASSIGNMENT.match(word.text):
            found.assignments += [word] if binary == "env" else []
        elif role == "command":
            mark = next((value.text for option, value in options if option == "-I"), "{}")
            found.commands.append(_with_unknown(operands[index:], mark) if binary == "xargs" else operands[index:])
            break
        else:
            found.add(role, word)
        # A word made at run time may be an option, or nothing, which moves the others.
        if role == "program" and word.text == UNKNOWN and word.is_split:
            roles = ["text"]
    return found


def _split(usage: _Usage, words: list[Word]) -> tuple[list[tuple[str, Word]], list[Word]]:
    """Options with their values, and operands, as getopt tells them apart."""
    takes_value = usage.roles()
    options_come_first = usage is _AWK or usage.operands.endswith("command")
    options, operands = [], list[Word]()
    rest = iter(words)
    for word in rest:
        text, nothing = word.text, replace(word, text=UNKNOWN)
        if text == "--":
            operands += rest
        elif text == "-" or not text.startswith("-"):
            operands += [word, *rest] if options_come_first else [word]
        elif text.startswith("--"):
            option, equals, value = text.partition("=")
            follows = next(rest, nothing) if option in takes_value and not equals else nothing
            options.append((option, replace(word, text=value) if equals else follows))
        else:
            for index, letter in enumerate(text[1:], 2):
                if f"-{letter}" in takes_value:
                    options.append(
                        (f"-{letter}", replace(word, text=text[index:]) if text[index:] else next(rest, nothing))
                    )
                    break
                options.append((f"-{letter}", nothing))
    return options, operands


def _with_unknown(words: list[Word], mark: str) -> list[Word]:
    return [
        replace(word, text=word.text.replace(mark, UNKNOWN)) if mark and mark in word.text else word for word in words
    ]


def _of_find(words: list[Word]) -> Arguments:
    found, in_expression = Arguments(), False
    rest = iter(words)
    for word in rest:
        if word.text in ("-exec", "-execdir", "-ok", "-okdir"):
            command = []
            while (part := next(rest, None)) and part.text not in (";", "+"):
                command.append(part)
            found.commands.append(_with_unknown(command, "{}"))
        elif word.text in ("-fls", "-fprint", "-fprint0", "-fprintf"):
            found.add("write", next(rest, replace(word, text=UNKNOWN)))
        elif word.text.startswith(("-", "(", "!")):
            in_expression = in_expression or word.text not in ("-H", "-L", "-P")
        elif not in_expression:
            found.add("list", word)
    return found


def _of_unknown_binary(binary: str, words: list[Word]) -> Arguments:
    """Of a binary that a policy added, only what looks like nothing but a path is taken for one."""
    found = Arguments(writes_unknown_files=True)
    for word in words:
        text = re.sub(r"^[\w-]+=", "", word.text)
        if re.fullmatch(r"(/|\.\./|~/|\w+://)[\w.\0][\w./:*\0-]*", text):
            is_target = binary in ("cp", "mv") and word is words[-1]
            found.add("write" if is_target else "list", replace(word, text=text))
    return found
