// OpenCode's sessions in one folder. One with a parent is a subagent, and any other is the main agent.

export class Sessions {
  /** @type {Map<string, OpenCode.Session>} */
  known = new Map();
  /** @type {Set<string>} Those that were made in this run. */
  created = new Set();
  /** @type {Map<string, AbortController>} Those that work. Each controller fires when that work ends. */
  busy = new Map();
  /** @type {Map<string, OpenCode.Message>} The newest prompt of each. */
  prompts = new Map();
  /** @type {string | undefined} The one that the main agent was last prompted in. */
  current;

  /**
   * @param {OpenCode.Client} client
   * @param {import("../common/link.js").Link} link
   */
  constructor(client, link) {
    this.client = client;
    this.link = link;
  }

  /**
   * Calls OpenCode's server. This hangs until every plugin has loaded.
   * @template T
   * @param {"GET" | "POST"} method
   * @param {string} url
   * @param {object} [body]
   */
  async request(method, url, body) {
    const { data, error } = await this.client._client.request({ method, url, body });
    if (error) throw new Error(`opencode refused: ${JSON.stringify(error)}`);
    return /** @type {T} */ (data);
  }

  /**
   * @param {string} id
   * @returns {Promise<OpenCode.Session>}
   */
  async get(id) {
    /** @type {OpenCode.Session} */
    const session = this.known.get(id) ?? (await this.request("GET", `/session/${id}`));
    this.known.set(id, session);
    return session;
  }

  /**
   * A session's id as a subagent, if it is one.
   * @param {string} id
   */
  subagent(id) {
    return this.link.nested || this.known.get(id)?.parentID ? id : undefined;
  }

  /**
   * @param {string} id
   * @returns {Promise<string>}
   */
  async root(id) {
    const { parentID } = await this.get(id);
    return parentID ? this.root(parentID) : id;
  }
}

/** @param {OpenCode.ModelId} model */
export const nameOfModel = ({ providerID, modelID }) => `${providerID}/${modelID}`;

/** @param {string | undefined} agent */
export const modeOfAgent = (agent) => (agent === "plan" ? "plan" : "default");
