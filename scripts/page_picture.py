"""Remake docs/page.png from the demo's page: `python scripts/page_picture.py PAGE.html`.

`kg-explain demo` writes the page. With `--long`, the page is that of the long answer, and the
picture is docs/claims.png. Chromium must be on the PATH.
"""

import argparse
import shutil
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parents[1] / "docs"
WIDTH, HEIGHT, LONG_HEIGHT = 1180, 1060, 1380
FADE = 110


def screenshot(page_file: Path, chromium: str, height: int) -> bytes:
    """The top of the page: the proof, and the start of the graph."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-lcd-text", "--disable-background-networking"]
        )
        page = browser.new_page(
            viewport={"width": WIDTH, "height": height}, device_scale_factor=1.5
        )
        page.goto(page_file.resolve().as_uri())
        return page.screenshot()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("--long", action="store_true", help="the page is that of the long answer")
    options = parser.parse_args()
    target = DOCS / ("claims.png" if options.long else "page.png")
    height = LONG_HEIGHT if options.long else HEIGHT
    chromium = shutil.which("chromium")
    if chromium is None:
        parser.error("chromium is not on the PATH")
    picture = Image.open(BytesIO(screenshot(options.page, chromium, height))).convert("RGB")
    fade = Image.linear_gradient("L").resize((picture.width, FADE))
    picture.paste(picture.getpixel((0, 0)), (0, picture.height - FADE), fade)
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(target, optimize=True)
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
