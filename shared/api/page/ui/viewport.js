// Fits the page into the part of the screen that a phone's keyboard leaves free. Safari shrinks only the
// visual viewport for its keyboard, and CSS has no unit for that.

/** Below this height, only what is needed for typing is shown. */
const CRAMPED_PX = 340;

export function fitToViewport() {
  const { documentElement: root } = document;
  function fit() {
    const { height = innerHeight, offsetTop = 0, scale = 1 } = window.visualViewport ?? {};
    // A pinch zoom shrinks the visual viewport too, and must not change the layout.
    if (Math.abs(scale - 1) > 0.01) return;
    root.style.setProperty("--view-height", `${height}px`);
    root.style.setProperty("--view-top", `${offsetTop}px`);
    root.classList.toggle("cramped", height < CRAMPED_PX);
  }
  for (const event of ["resize", "scroll"]) window.visualViewport?.addEventListener(event, fit);
  fit();
}
