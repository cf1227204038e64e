// Sending the comments on lines, as one message.
import { go } from "../core/router.js";
import { html, useState } from "../core/view.js";
import { MAX_MESSAGE_BYTES } from "../session/draft.js";
import { send } from "../session/outbox.js";
import { plural } from "../text/format.js";
import { CopyButton } from "../ui/copy.js";
import { Sheet } from "../ui/sheet.js";
import { SteadyButton } from "../ui/steady.js";
import { toast } from "../ui/toasts.js";
import { CommentBox } from "./comment-box.js";
import { asMessage, removeComment, useComments } from "./comments.js";
/** @import { Session } from "../types.js" */

/** @param {{session: Session}} props */
export function UnsentComments({ session }) {
  const all = useComments(session.id);
  const written = all.filter(({ text }) => text.trim());
  const [listing, setListing] = useState(false);
  const message = asMessage(written);
  function submit() {
    if (new Blob([message]).size > MAX_MESSAGE_BYTES) return toast("A message holds at most 256 KiB. Shorten the comments.");
    // The outbox keeps the message until the server has it, and the timeline shows its receipt.
    send(session.id, message);
    all.forEach(removeComment);
    go(`/s/${session.id}`);
  }
  const ended = session.state === "ended";
  const action = ended
    ? html`<${CopyButton} text=${message} />`
    : html`<${SteadyButton} class="primary" unready=${written.length === 0} onClick=${submit}>Send ${plural(written.length, "comment")}<//>`;
  const sheet = () => html`<${Sheet} title="Comments" footer=${html`<div class="buttons">${action}</div>`} onClose=${() => setListing(false)}>
      <p class="muted">${ended ? "The session has ended. Resume it to send these." : "The agent gets these as one message that quotes each line."}</p>
      ${all.map((comment) => html`<${CommentBox} key=${comment.id} comment=${comment} quoted />`)}
    <//>`;
  return html`${
    written.length > 0 &&
    html`<div class="unsent-comments column">
      <button type="button" class="link" onClick=${() => setListing(true)}>${plural(written.length, "comment")} not sent</button>
      ${!listing && action}
    </div>`
  }
  ${listing && sheet()}`;
}
