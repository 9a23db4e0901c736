"""Remake docs/page.png from the demo's page: `python scripts/page_picture.py PAGE.html`.

`kg-explain demo` writes the page. With `--claim N`, the page is that of a long answer, and the
picture is docs/claims.png, with that claim picked. Chromium must be on the PATH.
"""

import argparse
import shutil
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parents[1] / "docs"
WIDTH, HEIGHT = 1180, 1060
FADE = 110


def screenshot(page_file: Path, chromium: str, claim: int | None) -> bytes:
    """The top of the page: the proof, and the start of the graph."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-lcd-text", "--disable-background-networking"]
        )
        page = browser.new_page(
            viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=1.5
        )
        page.goto(page_file.resolve().as_uri())
        if claim is not None:
            page.locator(f'.answer [data-id="{claim - 1}"]').first.dispatch_event("click")
        return page.screenshot()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("--claim", type=int, help="the claim to pick, from 1")
    options = parser.parse_args()
    target = DOCS / ("page.png" if options.claim is None else "claims.png")
    chromium = shutil.which("chromium")
    if chromium is None:
        parser.error("chromium is not on the PATH")
    picture = Image.open(BytesIO(screenshot(options.page, chromium, options.claim))).convert("RGB")
    fade = Image.linear_gradient("L").resize((picture.width, FADE))
    picture.paste(picture.getpixel((0, 0)), (0, picture.height - FADE), fade)
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(target, optimize=True)
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
