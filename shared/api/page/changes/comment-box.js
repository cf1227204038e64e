import { html, useEffect, useLayoutEffect, useRef } from "../core/view.js";
import { visible } from "../text/visible.js";
import { typed } from "../ui/fields.js";
import { IconButton } from "../ui/icon.js";
import { SteadyButton } from "../ui/steady.js";
import { fresh, placeOf, removeComment, saveComment } from "./comments.js";
/** @import { Comment } from "./comments.js" */

/** @param {{comment: Comment, quoted: boolean}} props `quoted` also shows the line, for use away from it */
export function CommentBox({ comment, quoted }) {
  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => {
    if (fresh.value !== comment.id) return;
    fresh.set("");
    field.current?.focus();
  }, []);
  // Not a layout effect: in a sheet, the field has no size until the sheet has opened.
  useEffect(() => {
    field.current?.style.removeProperty("height");
    field.current?.style.setProperty("height", `${field.current.scrollHeight + 2}px`);
  }, [comment.text]);
  const leave = (/** @type {KeyboardEvent} */ { key }) => key === "Escape" && !comment.text.trim() && removeComment(comment);
  return html`<div class="comment">
    ${quoted && html`<p class="quote"><small>${visible(placeOf(comment))}</small><code class="one-line">${visible(comment.quote.trim())}</code></p>`}
    <textarea ref=${field} rows="1" aria-label=${`Comment on ${placeOf(comment)}`} placeholder="A comment for the agent"
      value=${comment.text} onInput=${typed((text) => saveComment({ ...comment, text }))} onKeyDown=${leave} />
    <${IconButton} tag=${SteadyButton} name="trash" label="Remove the comment" onClick=${() => removeComment(comment)} />
  </div>`;
}
