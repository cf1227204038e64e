// The server's time, which a phone's own clock may not match.
import { useEffect, useState } from "./view.js";

let skew = 0;

/** @param {number} serverNow */
export function setClock(serverNow) {
  skew = serverNow - Date.now();
}

/**
 * The current time. The component is redrawn at every interval.
 * @param {number} interval in milliseconds
 */
export function useNow(interval) {
  const [, redraw] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => redraw(Date.now()), interval);
    return () => clearInterval(timer);
  }, [interval]);
  return Date.now() + skew;
}
