"""What a pane really shows, read from its pixels and its text."""

import base64
import re
from io import BytesIO

import numpy as np
from PIL import Image
from scipy import ndimage


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def greys(pane):
    settle(pane.page)
    address = pane.locator("canvas").evaluate("(canvas) => canvas.toDataURL()")
    return np.asarray(Image.open(BytesIO(base64.b64decode(address.split(",")[1]))).convert("L"), float)


def dot_in_pane(pane):
    """The centre of the small bright spot, in CSS pixels from the pane's corner."""
    levels = greys(pane)
    above = np.clip(levels - np.median(levels[levels > 0]) - 5, 0, None)
    spots, count = ndimage.label(above)
    bright = [spot for spot in range(1, count + 1) if levels[spots == spot].max() > 170]
    row, column = ndimage.center_of_mass(above, spots, min(bright, key=lambda spot: np.sum(spots == spot)))
    return (np.array([column, row]) + 0.5) / pane.page.evaluate("devicePixelRatio")


def on_page(pane, point):
    box, density = pane.locator("canvas").bounding_box(), pane.page.evaluate("devicePixelRatio")
    return np.floor(np.array([box["x"], box["y"]]) * density + 0.5) / density + point


def dot(pane):
    return on_page(pane, dot_in_pane(pane))


def numbers(locator):
    text = locator.text_content().partition("\N{MULTIPLICATION SIGN}")[0]
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:e-?\d+)?", text)]


def slice_index(pane):
    return int(numbers(pane.locator(".slice"))[0]) - 1


def px_per_mm(pane):
    return pane.locator("path.scale").evaluate("(bar) => bar.getBBox().width") / 10


def drag(page, start, end, **options):
    page.mouse.move(*start)
    page.mouse.down(**options)
    page.mouse.move(*end, steps=2)
    page.mouse.up(**options)
