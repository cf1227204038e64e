// Thumbnails of the pictures that went with a message.
import { useOnce } from "../core/fresh.js";
import { html, useEffect, useRef, useState } from "../core/view.js";
import { Sheet } from "../ui/sheet.js";

/** A picture may be large, so it loads once it is in sight. @param {{session: string, file: string, name: string}} props */
function Thumbnail({ session, file, name }) {
  const [[seen, setSeen], [large, setLarge]] = [useState(false), useState(false)];
  const button = useRef(/** @type {HTMLElement | null} */ (null));
  const { data, error } = useOnce(seen ? `/sessions/${session}/pictures/${file}` : null);
  useEffect(() => {
    const watcher = new IntersectionObserver((changes) => changes.some((change) => change.isIntersecting) && setSeen(true));
    if (button.current) watcher.observe(button.current);
    return () => watcher.disconnect();
  }, []);
  // The message still names the file.
  if (error) return null;
  const image = data && html`<img alt=${name} src=${`data:${data.media_type};base64,${data.data}`} />`;
  return html`<button ref=${button} type="button" class="picture" aria-label=${`Enlarge ${name}`} onClick=${() => setLarge(true)}>${image}</button>
    ${large && html`<${Sheet} wide title=${name} onClose=${() => setLarge(false)}>${image}<//>`}`;
}

/** @param {{session: string, found: string[][]}} props each of `found` is a match: the line, its id, name and extension */
export const AttachedPictures = ({ session, found }) =>
  found.map(
    ([, id, name, extension]) =>
      html`<${Thumbnail} key=${id} session=${session} name=${name} file=${`${id}.${extension.toLowerCase().replace("jpg", "jpeg")}`} />`,
  );
