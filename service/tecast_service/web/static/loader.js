// Answers of the service, by their address. Since the view asks for each by the address that its
// state gives, it cannot be handed the answer for another day or place, however late one arrives.

import { MINUTE } from "./time.js";

/**
 * @template T
 * @typedef {object} Loaded
 * @property {T} [data] The last answer. It is kept while the service is out of reach.
 * @property {string} [absent] The service's own word on why there is no such thing.
 * @property {string} [failure] Why the last try brought no answer.
 * @property {boolean} [simulated]
 * @property {number} [receivedAt] By the browser's clock.
 * @property {number} [triedAt]
 */
/** @typedef {<T>(path: string, keepFor?: number) => Loaded<T>} Read */

export const SOON = 3000;
const PATIENCE = 15_000;
const MOST_KEPT = 60;

/** @param {Loaded<unknown>} loaded */
export const isLoading = (loaded) => loaded.triedAt === undefined;

export class Loader {
  /** @type {Map<string, Loaded<any>>} The last used come last. */
  #kept = new Map();
  /** @type {Map<string, AbortController>} */
  #running = new Map();
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /**
   * Calls `select` with what is at hand. Then it fetches what that asked for and is missing or
   * old, and gives up what it no longer asks for.
   * @template T @param {(read: Read) => T} select
   */
  serve(select) {
    /** @type {Map<string, number>} */
    const wanted = new Map();
    const selected = select((path, keepFor = MINUTE) => {
      wanted.set(path, keepFor);
      return this.#kept.get(path) ?? {};
    });
    for (const [path, request] of this.#running) {
      if (!wanted.has(path) && this.#running.delete(path)) request.abort();
    }
    for (const [path, keepFor] of wanted) {
      const loaded = this.#kept.get(path) ?? {};
      this.#keep(path, loaded);
      const age = Math.abs(Date.now() - (loaded.triedAt ?? -Infinity));
      if (age >= (loaded.failure ? SOON : keepFor) && !this.#running.has(path)) this.#load(path);
    }
    return selected;
  }

  /** @param {string} path */
  async #load(path) {
    const request = new AbortController();
    this.#running.set(path, request);
    const timer = setTimeout(() => request.abort(), PATIENCE);
    const result = await answerTo(path, request.signal);
    clearTimeout(timer);
    if (this.#running.get(path) !== request) return;
    this.#running.delete(path);
    const before = result.failure ? this.#kept.get(path) : { receivedAt: Date.now() };
    this.#keep(path, { ...before, ...result, triedAt: Date.now() });
    this.#onChange();
  }

  /** @param {string} path @param {Loaded<unknown>} loaded */
  #keep(path, loaded) {
    this.#kept.delete(path);
    this.#kept.set(path, loaded);
    for (const oldest of [...this.#kept.keys()].slice(0, -MOST_KEPT)) this.#kept.delete(oldest);
  }
}

/** @param {string} path @param {AbortSignal} signal @returns {Promise<Loaded<unknown>>} */
async function answerTo(path, signal) {
  const response = await fetch(path, { signal }).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (!response || signal.aborted) return { failure: "The service does not answer." };
  if (response.ok && body)
    return { data: body, simulated: response.headers.has("X-Tecast-Simulated") };
  if (typeof body?.detail !== "string") {
    const what = response.ok ? "something that is not its data" : `HTTP status ${response.status}`;
    return { failure: `The service, or a proxy before it, answered with ${what}.` };
  }
  return response.status < 500
    ? { absent: body.detail }
    : { failure: `The service says: ${body.detail}.` };
}
