/** The one stopwatch for both viewers. It knows neither: it only watches the pixels of Cornerstone's canvases. */

const THUMBNAIL = 12;

function thumbnails() {
  const small = new OffscreenCanvas(THUMBNAIL, THUMBNAIL).getContext("2d", { willReadFrequently: true });
  return [...document.querySelectorAll("canvas.cornerstone-canvas")]
    .filter((canvas) => canvas.width && canvas.checkVisibility({ visibilityProperty: true }))
    .map((canvas) => {
      small.clearRect(0, 0, THUMBNAIL, THUMBNAIL);
      small.drawImage(canvas, 0, 0, THUMBNAIL, THUMBNAIL);
      const greys = small.getImageData(0, 0, THUMBNAIL, THUMBNAIL).data.filter((_, index) => index % 4 === 0);
      return new Set(greys).size > 8 ? greys.join() : undefined;
    });
}

/** The time of the first frame after which this many panes show an image that none showed before. */
async function panesChange(count, before = []) {
  for (;;) {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    if (thumbnails().filter((image) => image && !before.includes(image)).length >= count)
      return performance.now();
  }
}

window.opened = panesChange(4);

/** Sets `window.response` to the milliseconds from the next such event until the panes have changed. */
window.timeResponse = (type, count) => {
  const before = thumbnails();
  window.response = new Promise((resolve) => {
    const start = async ({ timeStamp }) => resolve((await panesChange(count, before)) - timeStamp);
    addEventListener(type, start, { capture: true, once: true, passive: true });
  });
};
