// A bounded, gapless range of one session's log, which slides as the reader scrolls.
import { get } from "../core/api.js";
import { Cell } from "../core/cell.js";
/** @import { EventsPage, LogEvent } from "../types.js" */

const PAGE_EVENTS = 200;
const MAX_EVENTS = 800;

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
      const before = this.opensAt ? `before=${this.opensAt + PAGE_EVENTS / 4}&` : "";
      if (!this.value) return this.set(await this.#read(`${before}last=${PAGE_EVENTS}`));
      const full = () => !this.following && this.events.length >= MAX_EVENTS;
      if (full()) return this.#show(await this.#read("last=1"), this.events);
      do await this.#extend();
      while (this.behind > 0 && !full());
    });
  }

  older() {
    return this.#inTurn(async () => {
      const page = await this.#read(`before=${this.events[0]?.seq}&last=${PAGE_EVENTS}`);
      this.#show(page, [...page.events, ...this.events].slice(0, MAX_EVENTS));
    });
  }

  newer() {
    return this.#inTurn(async () => {
      const page = await this.#readOn();
      this.#show(page, [...this.events, ...page.events.slice(0, PAGE_EVENTS)].slice(-MAX_EVENTS));
    });
  }

  async #extend() {
    const page = await this.#readOn();
    const events = [...this.events, ...page.events];
    if (!this.following) return this.#show(page, events.slice(0, MAX_EVENTS));
    // Far behind, skip to the end: what lies between loads on scrolling up, like any history.
    const skip = page.session.last_seq - (events.at(-1)?.seq ?? 0) > PAGE_EVENTS;
    if (skip) return this.set(await this.#read(`last=${PAGE_EVENTS}`));
    this.#show(page, page.events.length > 0 ? events.slice(-MAX_EVENTS) : this.events);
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
