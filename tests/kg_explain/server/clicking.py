"""What the workbench's browser tests do again and again."""

import re

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

BIRTH = re.compile("David Lynch.*place of birth.*Missoula")
_ENDS = """(element, [first, last]) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  const box = (words) => {
    const node = nodes.find((node) => node.data.includes(words));
    const range = new Range();
    range.setStart(node, node.data.indexOf(words));
    range.setEnd(node, node.data.indexOf(words) + words.length);
    return range.getBoundingClientRect();
  };
  return [[box(first).left, box(first).top + 6], [box(last).right, box(last).bottom - 6]];
}"""


def becomes(page, answer, state="Changed"):
    expect(page.locator("#new-answer")).to_have_text(answer)
    expect(page.locator("#trial-state")).to_have_text(state)
    expect(page.locator("#old-answer")).to_have_text("Missoula")


def press(page, name, within="body"):
    page.locator(within).get_by_role("button", name=name).first.click()


def drag_over(locator, first, last):
    """Select from one word to another with the mouse."""
    locator.evaluate("element => element.scrollIntoView({block: 'center'})")
    start, end = locator.evaluate(_ENDS, [first, last])
    mouse = locator.page.mouse
    mouse.move(*start)
    mouse.down()
    mouse.move(*end, steps=3)
    mouse.up()
