"""The `doalg` command."""

import argparse
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import Any, cast

from doalg import limits
from doalg.disk import read_text, write_text
from doalg.errors import DoalgError, FileError, listed, propose
from doalg.operations import SUMMARIES, Operation, Parameter, Status, operation, parameters_of, perform

_BATCH = "answer JSON requests, one a line, from stdin"
_LOOKS_LIKE_TEXT = re.compile(r"->|<-|:=|[;\[{\n]|\s--\s|\s~\s")
_SUFFIX_FORMATS = {
    ".tex": ("latex", "tikz"),
    ".gv": ("dot",),
    ".mmd": ("mermaid",),
    ".txt": ("text",),
    ".htm": ("html",),
}
_BINARY_SUFFIXES = (".pdf", ".png", ".jpg", ".jpeg", ".docx", ".xlsx", ".pptx", ".parquet")


def _usage() -> str:
    commands = "\n".join(f"  {name:14}{summary}" for name, summary in (SUMMARIES | {"batch": _BATCH}).items())
    example = 'doalg identify "X -> M -> Y; X <-> Y" "P(Y | do(X))"'
    return f"usage: doalg COMMAND ...\n\n{commands}\n\nTry: {example}\nEach command has --help."


def _add(parser: argparse.ArgumentParser, parameter: Parameter) -> None:
    options: dict[str, Any] = {"help": parameter.help.replace("%", "%%"), "default": parameter.default}
    several = parameter.kind in ("texts", "tables")
    if parameter.kind == "flag":
        options |= {"action": "store_true", "default": False}
    else:
        options["type"] = {"int": int, "number": float, "tables": Path}.get(parameter.kind, str)
        options |= {"choices": parameter.choices} if parameter.choices else {"metavar": parameter.name.upper()}
    if parameter.positional:
        counts = ("*", "+") if several else ("?", None)
        parser.add_argument(parameter.name, nargs=counts[parameter.required], **options)
    else:
        options |= {"action": "append"} if several else {}
        parser.add_argument("--" + parameter.name.replace("_", "-"), required=parameter.required, **options)


def _is_text(word: str) -> bool:
    """Whether an argument is the text itself. A mistyped file name must not pass for a one-node graph."""
    return not os.path.exists(word) and bool(_LOOKS_LIKE_TEXT.search(word))


def _argument(parameter: Parameter, value: Any) -> Any:
    if value is None or parameter.kind not in ("graph", "document", "source"):
        return value
    if parameter.kind != "graph":
        return value if parameter.kind == "source" and _is_text(value) else read_text(value)
    if value == "-":
        return read_text(value)
    return value if _is_text(value) else Path(value)


def _format(chosen: Operation, wanted: str | None, output: str | None) -> str:
    """The format that is asked for, by name or by the output file's ending; or else the operation's first."""
    suffix = Path(output or "").suffix.lower()
    implied = [form for form in _SUFFIX_FORMATS.get(suffix, (suffix[1:],)) if form in chosen.formats]
    if suffix in _BINARY_SUFFIXES or not (wanted or implied or suffix in ("", ".txt")):
        raise FileError(f"This command cannot write a {suffix} file. With --to it writes {listed(chosen.formats)}.")
    return wanted or (*implied, *chosen.formats)[0]


@contextmanager
def _writing_stdout() -> Iterator[None]:
    """On a failure the rest of the output is dropped, or Python would complain again on flushing at exit."""
    try:
        yield
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # There the reader, such as `head`, has all that it wants.
            raise FileError(f"Cannot write the output: {error.strerror}.") from None
        raise


def _print(text: str) -> None:
    with _writing_stdout():
        print(text, flush=True)


def _run(name: str, words: Sequence[str]) -> Status:
    chosen = operation(name)
    parser = argparse.ArgumentParser(f"doalg {name}", description=SUMMARIES[name])
    for parameter in parameters_of(chosen):
        _add(parser, parameter)
    parser.add_argument("--to", choices=chosen.formats, help=f"the output's format (default: {chosen.formats[0]})")
    parser.add_argument("-o", "--output", metavar="FILE", help="write to this file, in the format of its ending")
    given = vars(parser.parse_intermixed_args(words))
    form = _format(chosen, given["to"], given["output"])
    outcome = perform(chosen, {p.name: _argument(p, given[p.name]) for p in parameters_of(chosen)})
    if form == "json":
        import json

        text = json.dumps(outcome.answer(name), ensure_ascii=False)
    else:
        text = outcome.views[form]().rstrip("\n")
    if given["output"]:
        write_text(given["output"], text + "\n")
    else:
        _print(text)
    return outcome.status


def _batch(words: Sequence[str]) -> Status:
    from doalg.batch import serve

    parser = argparse.ArgumentParser("doalg batch", description=_BATCH)
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="answer in N processes, keeping the order")
    parser.add_argument("--schema", action="store_true", help="print the JSON Schema of requests and answers")
    given = parser.parse_args(words)
    if not 1 <= given.jobs <= limits.JOBS:
        raise DoalgError(f"--jobs takes a number from 1 to {limits.JOBS}.")
    if given.schema:
        import json

        from doalg.schema import schema

        _print(json.dumps(schema(), indent=1))
    else:
        with _writing_stdout():
            serve(cast(BufferedIOBase, sys.stdin.buffer), sys.stdout, given.jobs)
    return Status.RESULT


def _dispatch(name: str = "--help", *words: str) -> Status:
    if name in ("-h", "--help", "help"):
        _print(_usage())
    elif name == "--version":
        from importlib.metadata import version

        _print(f"doalg {version('doalg')}")
    elif name == "batch":
        return _batch(words)
    elif name in SUMMARIES:
        return _run(name, words)
    else:
        raise DoalgError(f"{name} is not a command. {propose(name, [*SUMMARIES, 'batch'])}")
    return Status.RESULT


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return _dispatch(*(sys.argv[1:] if words is None else words))
    except DoalgError as error:
        print(f"doalg: {error}", file=sys.stderr)
        return Status.BAD_INPUT
    except KeyboardInterrupt:
        print("doalg: interrupted", file=sys.stderr)
        return Status.INTERRUPTED
    except BrokenPipeError:
        return Status.RESULT
    except Exception as fault:
        print(f"doalg: a fault in doalg itself, not in your input: {fault!r}", file=sys.stderr)
        return Status.FAULT
