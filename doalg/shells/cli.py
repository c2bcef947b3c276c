"""The `doalg` command."""

import argparse
import gc
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from doalg import extras, limits
from doalg.disk import read_text, write_text
from doalg.errors import DoalgError, FileError, listed, propose
from doalg.operations import SUMMARIES, Operation, Status, operation
from doalg.operations.parameters import Parameter, parameters_of
from doalg.operations.responses import respond

_SHELLS = {
    "batch": "answer JSON requests, one a line, from stdin",
    "serve": "open the workbench in a browser, and answer requests over HTTP",
}
_LOOKS_LIKE_TEXT = re.compile(r"->|<-|:=|[;\[{\n]|=~|~~|@-[-@]|--@|\s(?:[-o]-[-o]|--|~)\s")
_SUFFIX_FORMATS = {
    ".tex": ("latex", "tikz"),
    ".gv": ("dot",),
    ".mmd": ("mermaid",),
    ".txt": ("text",),
    ".htm": ("html",),
    ".bib": ("bibtex",),
}
_BINARY_SUFFIXES = (".pdf", ".png", ".jpg", ".jpeg", ".docx", ".xlsx", ".pptx", ".parquet")


def _usage() -> str:
    commands = "\n".join(f"  {name:14}{summary}" for name, summary in (SUMMARIES | _SHELLS).items())
    example = 'doalg identify "X -> M -> Y; X <-> Y" "P(Y | do(X))"'
    return f"usage: doalg COMMAND ...\n\n{commands}\n\nTry: {example}\nEach command has --help."


def _path(word: str) -> os.PathLike[str]:
    from pathlib import Path

    return Path(word)


def _value(word: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(word)
    return {"true": 1, "false": 0}.get(word.lower(), word)


def _parser(name: str, chosen: Operation) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"doalg {name}", description=SUMMARIES[name])
    parser.add_argument("--to", choices=chosen.formats, help=f"the output's format (default: {chosen.formats[0]})")
    parser.add_argument("-o", "--output", metavar="FILE", help="write to this file, in the format of its ending")
    group = cache(parser.add_argument_group)
    for parameter in parameters_of(chosen.request).values():
        options: dict[str, Any] = {"help": parameter.help.replace("%", "%%"), "default": None}
        if parameter.kind == "flag":
            options["action"] = "store_true" if parameter.default is False else argparse.BooleanOptionalAction
        else:
            options["type"] = {"int": int, "number": float, "tables": _path, "value": _value}.get(parameter.kind, str)
            options |= {"choices": parameter.choices} if parameter.choices else {"metavar": parameter.name.upper()}
        if parameter.positional:
            counts = ("*", "+") if parameter.is_list else ("?", None)
            parser.add_argument(parameter.name, nargs=counts[parameter.required], **options)
        else:
            if parameter.is_list:
                options["action"] = "append"
            holder = group(parameter.group) if parameter.group else parser
            holder.add_argument(parameter.flag, **options)
    return parser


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
    return value if _is_text(value) else _path(value)


def _format(chosen: Operation, wanted: str | None, output: str | None) -> str:
    """The format that is asked for, by name or by the output file's ending; or else the operation's first."""
    suffix = os.path.splitext(output or "")[1].lower()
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
    given = vars(_parser(name, chosen).parse_intermixed_args(words))
    form = _format(chosen, given["to"], given["output"])
    fields = {field: _argument(parameter, given[field]) for field, parameter in parameters_of(chosen.request).items()}
    status, answer, text = respond(name, fields, form, with_json=form == "json")
    if form == "json":
        import json

        text = json.dumps(answer, ensure_ascii=False)
    if given["output"]:
        write_text(given["output"], text.rstrip("\n") + "\n")
    else:
        _print(text.rstrip("\n"))
    return status


def _batch(words: Sequence[str]) -> Status:
    from doalg.shells.batch import serve

    parser = argparse.ArgumentParser("doalg batch", description=_SHELLS["batch"])
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="answer in N processes, keeping the order")
    parser.add_argument("--schema", action="store_true", help="print the JSON Schema of requests and answers")
    given = parser.parse_args(words)
    if not 1 <= given.jobs <= limits.JOBS:
        raise DoalgError(f"--jobs takes a number from 1 to {limits.JOBS}.")
    if given.schema:
        import json

        from doalg.shells.schema import schema

        _print(json.dumps(schema(), indent=1))
    else:
        with _writing_stdout(), open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as requests:
            serve(requests, sys.stdout, given.jobs)
    return Status.RESULT


def _serve(words: Sequence[str]) -> Status:
    parser = argparse.ArgumentParser("doalg serve", description=_SHELLS["serve"])
    parser.add_argument("graph", nargs="?", help="a graph file, or graph text, to start from")
    parser.add_argument("--port", type=int, default=8642, metavar="N", help="0 picks a free one (default: 8642)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--timeout", type=float, default=300, metavar="S", help="stop any request after S seconds (default: 300)"
    )
    given = parser.parse_args(words)
    if not (0 <= given.port < 2**16 and 0 < given.timeout <= 10**6):
        raise DoalgError("--port takes a number from 0 to 65535, and --timeout one above 0 and up to 1,000,000.")
    extras.require("The server", "starlette", "uvicorn", extra="web")
    from doalg.shells.http import serve

    graph = None
    if given.graph is not None:
        source = _argument(parameters_of(operation("graph").request)["graph"], given.graph)
        graph = respond("graph", {"graph": source}, "text", with_json=False).output
    serve(graph, given.port, given.timeout, not given.no_browser)
    return Status.RESULT


def _dispatch(name: str = "--help", *words: str) -> Status:
    if name in ("-h", "--help", "help"):
        _print(_usage())
    elif name == "--version":
        from importlib.metadata import version

        _print(f"doalg {version('doalg')}")
    elif name == "batch":
        return _batch(words)
    elif name == "serve":
        return _serve(words)
    elif name in SUMMARIES:
        return _run(name, words)
    else:
        raise DoalgError(f"{name} is not a command. {propose(name, [*SUMMARIES, *_SHELLS])}")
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


def command() -> int:
    """A whole process. Most are short, and would spend a tenth of their time looking for garbage among the modules."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status
