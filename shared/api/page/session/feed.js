// A bounded, gapless range of one session's log, which slides as the reader scrolls.
import { get } from "../core/api.js";
import { Cell } from "../core/cell.js";
/** @import { EventsPage, LogEvent } from "../types.js" */

const PAGE_EVENTS = 200;
const MAX_EVENTS = 800;
/** A subagent's events fold into one row. This many count as one, so that they do not push the conversation out. */
const FOLDED_EVENTS = 25;
/** The most that the server sends at once. */
const LARGEST_PAGE = 1000;

const weight = (/** @type {LogEvent} */ { subagent }) => (subagent ? 1 / FOLDED_EVENTS : 1);
const size = (/** @type {LogEvent[]} */ events) => events.reduce((sum, event) => sum + weight(event), 0);

/** @type {(events: LogEvent[], limit?: number) => LogEvent[]} */
function oldest(events, limit = MAX_EVENTS) {
  let sum = 0;
  return events.filter((event) => (sum += weight(event)) <= limit);
}

/** @type {(events: LogEvent[], limit?: number) => LogEvent[]} */
const newest = (events, limit) => oldest(events.toReversed(), limit).reverse();

/** @extends {Cell<EventsPage | null>} */
export class Feed extends Cell {
  /** Whether the reader is at the end, so that old events may make way for new ones. */
  following = true;
  /** Reads run one after another, so that each starts from what the last one left. */
  #queue = Promise.resolve();

  /**
   * @param {string} id
   * @param {number} [opensAt] the event to show first, instead of the end
   */
  constructor(id, opensAt) {
    super(null);
    this.id = id;
    this.opensAt = opensAt;
    this.following = !opensAt;
  }

  get events() {
    return this.value?.events ?? [];
  }

  get hasOlder() {
    return (this.events[0]?.seq ?? 1) > 1;
  }

  /** How many events follow the range. */
  get behind() {
    return (this.value?.session.last_seq ?? 0) - (this.events.at(-1)?.seq ?? 0);
  }

  /** Catches up with the server, as far as the reader's place allows. */
  refresh() {
    return this.#inTurn(async () => {
      if (!this.value) return this.#open(this.opensAt);
      const full = () => !this.following && size(this.events) > MAX_EVENTS - 1;
      if (full()) return this.#show(await this.#read("last=1"), this.events);
      do await this.#extend();
      while (this.behind > 0 && !full());
    });
  }

  older() {
    return this.#inTurn(() => this.#readBack(PAGE_EVENTS));
  }

  newer() {
    return this.#inTurn(async () => {
      const page = await this.#readOn();
      this.#show(page, newest([...this.events, ...oldest(page.events, PAGE_EVENTS)]));
    });
  }

  /** @param {number} [at] the event to show, instead of the end */
  async #open(at) {
    const before = at ? `before=${at + PAGE_EVENTS / 4}&` : "";
    this.set(await this.#read(`${before}last=${PAGE_EVENTS}`));
    if (this.events.some(({ subagent }) => subagent)) await this.#readBack(PAGE_EVENTS - size(this.events));
  }

  /** @param {number} wanted how much to add before the range */
  async #readBack(wanted) {
    for (let count = PAGE_EVENTS; wanted >= 1 && this.hasOlder; count = LARGEST_PAGE) {
      const page = await this.#read(`before=${this.events[0]?.seq}&last=${count}`);
      const added = newest(page.events, wanted);
      this.#show(page, oldest([...added, ...this.events]));
      wanted = added.some(({ subagent }) => subagent) ? wanted - size(added) : 0;
    }
  }

  async #extend() {
    const page = await this.#readOn();
    const events = [...this.events, ...page.events];
    if (!this.following) return this.#show(page, oldest(events));
    // Far behind, skip to the end: what lies between loads on scrolling up, like any history.
    const skip = page.session.last_seq - (events.at(-1)?.seq ?? 0) > PAGE_EVENTS;
    if (skip) return this.#open();
    this.#show(page, page.events.length > 0 ? newest(events) : this.events);
  }

  #readOn() {
    return this.#read(`after=${this.events.at(-1)?.seq ?? 0}`);
  }

  /** @type {(query: string) => Promise<EventsPage>} */
  #read = (query) => get(`/sessions/${this.id}/events?${query}&requests=0`);

  /**
   * @param {EventsPage} page
   * @param {LogEvent[]} events
   */
  #show(page, events) {
    this.set({ ...page, events });
  }

  /** @param {() => Promise<void>} read */
  #inTurn(read) {
    const done = this.#queue.then(read);
    this.#queue = done.catch(() => {});
    return done;
  }
}
