"""Makes the pictures of the tutorial and of the workbench. It needs Chromium, pdflatex and pdftoppm.

From the project's root: uv run python -m docs.figures
"""

import doctest
import re
import shutil
import subprocess
from contextlib import chdir
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

from tests.browsing import Bench, chromium
from tests.served import serving

HERE = Path(__file__).resolve().parent
FRONT_DOOR = """dag {
  X [exposure]
  Y [outcome]
  X -> M
  M -> Y
  X <-> Y
}"""


def keep(picture: Image.Image, name: str) -> None:
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(HERE / name, optimize=True)


def follow_tutorial() -> str:
    """Run its examples, which write their files to the current folder, and return its graph's text."""
    blocks = re.findall(r"^```pycon\n(.*?)^```", (HERE / "tutorial.md").read_text("utf-8"), re.MULTILINE | re.DOTALL)
    names: dict[str, str] = {}
    exec(doctest.script_from_examples("\n".join(blocks)), names)
    return names["study"].strip()


def typeset_appendix() -> Image.Image:
    """Its pages side by side, without the margins above and below."""
    subprocess.run(["pdflatex", "-interaction=batchmode", "appendix.tex"], check=True)
    subprocess.run(["pdftoppm", "-r", "110", "-png", "appendix.pdf", "page"], check=True)
    pages = [Image.open(path) for path in sorted(Path().glob("page-*.png"))]
    spread = Image.new("RGB", (pages[0].width * len(pages), pages[0].height))
    for number, page in enumerate(pages):
        spread.paste(page, (page.width * number, 0))
    return ImageOps.expand(spread.crop(ImageOps.invert(spread).getbbox()), 30, "white")


with TemporaryDirectory() as folder, chdir(folder):
    study = follow_tutorial()
    shutil.copy("feared.svg", HERE / "tutorial-feared.svg")
    keep(Image.open("balance.png"), "tutorial-balance.png")
    keep(typeset_appendix(), "tutorial-appendix.png")

with serving() as server, chromium() as browser:
    bench = Bench(browser, server.address, viewport={"width": 1280, "height": 720})
    bench.pose(study, query="ATE")
    keep(Image.open(BytesIO(bench.page.screenshot())), "tutorial-workbench.png")
    bench.pose(FRONT_DOOR)
    bench.page.locator("#evidence button.item").nth(1).click()
    keep(Image.open(BytesIO(bench.page.screenshot())), "workbench.png")
