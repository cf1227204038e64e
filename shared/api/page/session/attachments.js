// The files of a message that is being written. A picture shows as a thumbnail.
import { useCell } from "../core/cell.js";
import { useDraft } from "../core/drafts.js";
import { keptFile } from "../core/files.js";
import { keepFresh } from "../core/fresh.js";
import { online } from "../core/updates.js";
import { html, useEffect, useRef, useState } from "../core/view.js";
import { visible } from "../text/visible.js";
import { IconButton, icon } from "../ui/icon.js";
import { SteadyButton } from "../ui/steady.js";
import { upload, uploadOf } from "./uploads.js";
/** @import { Attachment } from "./uploads.js" */

/** Three device pixels for each CSS pixel of the thumbnail. */
const THUMBNAIL_PX = 132;

/**
 * Draws the middle square of a picture. It throws for any other file.
 * @type {(canvas: HTMLCanvasElement | null, id: string) => Promise<void>}
 */
async function drawThumbnail(canvas, id) {
  const picture = await createImageBitmap((await keptFile(id)) ?? new Blob());
  const side = Math.min(picture.width, picture.height);
  const context = canvas?.getContext("2d");
  if (context) context.imageSmoothingQuality = "high";
  context?.drawImage(picture, (picture.width - side) / 2, (picture.height - side) / 2, side, side, 0, 0, THUMBNAIL_PX, THUMBNAIL_PX);
  picture.close();
}

/** @param {{attachment: Attachment}} props */
function Thumbnail({ attachment: { id, name } }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const [isPicture, setIsPicture] = useState(false);
  useEffect(() => void drawThumbnail(canvas.current, id).then(() => setIsPicture(true), () => {}), [id]);
  return html`<span class="thumbnail">
    <canvas ref=${canvas} width=${THUMBNAIL_PX} height=${THUMBNAIL_PX} hidden=${!isPicture} role="img" aria-label=${name} />
    ${!isPicture && icon("file-text")}
  </span>`;
}

/** @typedef {{session: string, uploads: boolean, onRemove: (attachment: Attachment) => void}} Shared */

/** @param {Shared & {attachment: Attachment}} props */
function OneAttachment({ session, attachment, uploads, onRemove }) {
  const [{ path }] = useDraft(uploadOf(attachment), { path: "" });
  const [refusal, setRefusal] = useState("");
  const reachable = useCell(online);
  const waits = uploads && !path && !refusal;
  // This only saves time: the outbox uploads whatever is still missing.
  useEffect(() => {
    if (waits) return keepFresh(() => upload(session, attachment), (reason, refused) => refused && setRefusal(reason));
  }, [waits]);
  return html`<li class="attachment">
    <${Thumbnail} attachment=${attachment} />
    <span class="two-lines">
      <span>${visible(attachment.name)}</span>
      <small role="status" class=${refusal && "bad"}>${refusal || (waits && (reachable ? "Uploading…" : "Waits for the connection"))}</small>
    </span>
    <${IconButton} tag=${SteadyButton} name="x" label=${`Remove ${attachment.name}`} onClick=${() => onRemove(attachment)} />
  </li>`;
}

/** @param {Shared & {attachments: Attachment[]}} props */
export const Attachments = ({ attachments, ...shared }) =>
  attachments.length > 0 &&
  html`<ul class="attachments" aria-label="Attachments">
    ${attachments.map((attachment) => html`<${OneAttachment} key=${attachment.id} attachment=${attachment} ...${shared} />`)}
  </ul>`;
