"""Running pdflatex in a test."""

import re
import subprocess


def complaints(document, folder):
    """Typeset a document as page.pdf, and list its errors, overfull boxes and missing characters."""
    (folder / "page.tex").write_text(document, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "page.tex"]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    log = (folder / "page.log").read_text("latin-1")
    found = re.findall(r"^(?:!.*\n.*|Overfull.*|Missing character.*|.*Float too large.*)", log, re.MULTILINE)
    return found if "Output written" in log else [*found, "no output"]


def article(body):
    return (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\allowdisplaybreaks\begin{{document}}{body}\end{{document}}"
    )
