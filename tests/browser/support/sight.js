// What a person can see. These functions run in the page, in any browser.

/** Whether all of an element is in the visual viewport, and neither clipped nor covered. */
export function isInSight(element) {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const { offsetTop, width, height } = visualViewport;
  const fits = left >= 0 && right <= width + 1 && top >= offsetTop - 1 && bottom <= offsetTop + height + 1;
  const isOnTop = (y) => element.contains(document.elementFromPoint((left + right) / 2, y));
  return fits && isOnTop(top + 2) && isOnTop(bottom - 2);
}

/** Shrinks the visual viewport and not the page, as Safari does for its keyboard. No desktop browser can show one. */
export function openKeyboard({ height, offsetTop = 0 }) {
  for (const [name, value] of Object.entries({ height, offsetTop })) {
    Object.defineProperty(visualViewport, name, { value, configurable: true });
  }
  visualViewport.dispatchEvent(new Event("resize"));
}
