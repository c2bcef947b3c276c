"""Typeset result.png and nights.png, the README's pictures. It needs pdflatex and pdftoppm."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import doalg

HERE = Path(__file__).resolve().parent
answer = doalg.identify(doalg.gallery("front-door"))
notation = doalg.Notation(width=450)
document = rf"""
\documentclass[border=12pt]{{standalone}}
\usepackage{{amsmath, tikz}}
\begin{{document}}
\begin{{minipage}}{{390pt}}
\centering
$\vcenter{{\hbox{{{answer.graph.tikz()}}}}}$\hfill$\displaystyle {answer.latex(notation)}$\par
\vspace{{8pt}}{{\color{{black!30}}\hrule}}\vspace{{-2pt}}
{answer.proof.latex(notation)}
\end{{minipage}}
\end{{document}}
"""
study = doalg.identify(doalg.read_graph(HERE / "nights.dagitty"), "ATE")
for name, source in {"result": document, "nights": doalg.report(study, title="Night work and diabetes")}.items():
    with TemporaryDirectory() as folder:
        Path(folder, "page.tex").write_text(source, "utf-8")
        subprocess.run(["pdflatex", "-interaction=batchmode", "page.tex"], cwd=folder, check=True)
        # The report's first page, down to its assumptions.
        view = ["-r", "200"] if name == "result" else ["-r", "130", "-x", "110", "-y", "100", "-W", "860", "-H", "1165"]
        subprocess.run(["pdftoppm", *view, "-png", "-singlefile", "page.pdf", HERE / name], cwd=folder, check=True)
