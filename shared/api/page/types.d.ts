// What the server sends. docs/reference/api.md describes the routes, and shared/model/event.rs the events.

export type { Children, VNode } from "./vendor/preact.js";

export interface Me {
  id: string;
  /** The `from_id` of this caller's messages. */
  person: string;
  name: string;
  role: "owner" | "commenter" | "viewer";
  owner: string;
  session: string | null;
  can_start: boolean;
}

export type Need = "timed_out" | "dialog" | "sign_in" | "rate_limit" | "failed_turn" | "crash";
export type Trust = "ask" | "read" | "edit";
export type Scope = "session" | "project" | "everywhere";

export interface Task {
  id: string;
  text: string;
  status: "pending" | "in_progress" | "completed";
}

export interface Quota {
  name: string;
  used_percent: number;
  resets_at: number | null;
}

export interface SlashCommand {
  name: string;
  description: string;
}

export interface Conversation {
  id: string;
  title: string;
  updated_at: number;
  account: string | null;
  session: string | null;
  is_running: boolean;
}

export type Allow = "watch" | "answer" | "all";

/** What a hub adds to a session, and to its open requests. */
export interface Origin {
  machine?: string;
  machine_id?: string;
  owner?: string;
  online?: boolean;
  allow?: Allow;
  /** The caller's role in the session. */
  role?: Me["role"];
}

export interface Machine {
  id: string;
  name: string;
  owner: string;
  online: boolean;
  seen_at: number | null;
  allow: Allow;
  can_start: boolean;
}

export interface Hub {
  member: string;
  admin: boolean;
  members: { id: string; name: string; admin: boolean; joined: boolean }[];
  machines: Machine[];
}

export interface Session extends Origin {
  id: string;
  title: string;
  agent: string;
  cwd: string;
  project: string | null;
  worktree: { main: string } | null;
  worktree_status: "undecided" | "kept" | "removed" | null;
  branch: string | null;
  state: "working" | "idle" | "blocked" | "ended";
  /** The ids of the subagents that work. */
  subagents: string[];
  /** Whether a person ended it, so that its exit code is no sign of a failure. */
  stopped: boolean;
  losing_events: boolean;
  needs: Need | null;
  takes_prompts: boolean;
  gated: boolean;
  gating: "every" | "agent_rules" | "off";
  trust: Trust;
  /** How many calls a level or rule allowed, and how many waited for a person. */
  passed: number;
  asked: number;
  /** Grows whenever a checkpoint is stored or files are undone. */
  checkpoint: number;
  updated_at: number;
  exit_code: number | null;
  last_seq: number;
  seen_seq: number;
  archived: boolean;
  model: string | null;
  permission_mode: string | null;
  input_tokens: number;
  output_tokens: number;
  context: { tokens: number; window: number | null } | null;
  quotas: Quota[];
  cost: { amount: number; currency: string } | null;
  tasks: Task[];
  can_switch_model: boolean;
  can_plan: boolean;
  handoff_from: string | null;
  handoff_to?: string[];
  resumable: boolean;
  /** Whether this caller may resume it or hand it off. */
  can_start: boolean;
  headless: boolean;
  detached: boolean;
  end_reason: string | null;
  /** In a search, the words around the match. */
  excerpt?: string;
  /** In a search, the event that matched. */
  seq?: number | null;
}

export interface Line {
  text: string;
  spans?: { start: number; end: number; sgr: string }[];
}

export interface Screen {
  version: number;
  cols: number;
  lines: Line[];
  cursor: [column: number, row: number];
  cursor_visible: boolean;
  application_cursor: boolean;
  bracketed_paste: boolean;
}

export interface FileEdit {
  path: string;
  diff?: string;
  content?: string;
  effect?: "create" | "overwrite" | "delete";
  moved_from?: string;
  lost_bytes?: number;
}

export type Action =
  | { type: "command"; command: string; unsandboxed: boolean }
  | { type: "edit"; files: FileEdit[] }
  | { type: "read"; path: string }
  | { type: "search"; path: string; pattern: string; prints_files: boolean }
  | { type: "fetch"; url: string }
  | { type: "mcp"; server: string; tool: string; subject: string }
  | { type: "other"; subject: string };

export interface Question {
  question: string;
  header: string;
  options: { label: string; description: string }[];
  multiple: boolean;
  /** Set in a form, whose fields take only some answers. */
  field?: { type: "text" | "integer" | "number" | "choice" | "choices"; required: boolean; values?: unknown[]; min?: number };
}

export interface Decision {
  answer: "allow" | "always" | "deny";
  reason?: string;
  answers?: string[];
  offer?: number;
  scope?: Scope;
  trust?: Trust;
}

/** A range of a command that needs the answer, in code points. */
export interface OpenPart {
  start: number;
  end: number;
  why: string;
}

interface Bodies {
  session_start: { agent: string; command: string[]; cwd: string; gated: boolean };
  session_end: { exit_code: number | null; update?: { stopped?: boolean } };
  prompt: { text: string };
  reply: { text: string };
  thinking: { text: string };
  notice: { text: string; alert?: boolean };
  output: Line;
  tool_call: { call: string; tool: string; summary: string; input: unknown };
  tool_result: { call: string; ok: boolean; text: string; unfinished?: boolean };
  picture: { call: string; file: string };
  subagent_start: { call?: string; name: string };
  subagent_end: { outcome: "done" | "failed" | "stopped"; reason?: string };
  file_diff: { call: string; path: string; diff: string };
  permission_request: {
    request: string;
    call: string;
    tool: string;
    summary: string;
    input: unknown;
    action: Action;
    cwd: string;
    high_risk: boolean;
    risks: string[];
    offers: { label: string }[];
    suggested?: number;
    level?: Trust;
    parts?: OpenPart[];
    expires_at: number;
    max_expires_at?: number;
  };
  request_extended: { request: string; expires_at: number; by: string };
  question: { request: string; call: string; questions: Question[] };
  plan: { request: string; call: string; text: string };
  permission_answer: {
    request: string;
    answer: Decision["answer"] | "timeout" | "withdrawn";
    by: string;
    by_id?: string;
    reason?: string;
    answers?: string[];
    rule?: string;
  };
  message: { message: string; from: string; from_id?: string; text: string };
  message_delivered: { message: string; shown?: boolean };
  message_failed: { message: string; reason: string };
  message_withdrawn: { message: string };
  model: { model: string };
  usage: { input_tokens: number; output_tokens: number };
  turn_end: object;
  session_update: object;
}

interface EventHeader {
  needs?: Need;
  session: string;
  seq: number;
  at: number;
  before?: string;
  subagent?: string;
  /** What the subagent was asked to do. */
  task?: string;
}

export type EventOf<Kind extends keyof Bodies> = { [K in Kind]: EventHeader & { kind: K } & Bodies[K] }[Kind];
export type LogEvent = EventOf<keyof Bodies>;
export type Asked = EventOf<"permission_request" | "question" | "plan">;
export type Pending = Asked & Origin & { masked?: boolean; title: string; session_cwd: string } & Pick<Session, "project" | "worktree" | "branch">;
export type Request = Pending & EventOf<"permission_request">;
export type Answer = EventOf<"permission_answer">;

export interface EventsPage {
  events: LogEvent[];
  session: Session;
  streaming: string | null;
  watching: string[];
  sent: string[];
  held: string | null;
}

export interface Rule {
  id: string;
  session: string | null;
  project: string | null;
  session_title: string | null;
  label: string;
  by: string;
  at: number;
  used_at: number | null;
}

export interface PolicyFile {
  path: string;
  trust: Trust | null;
  allow: string[];
  ask: string[];
  deny: string[];
  /** Whether what it loosens is in force. */
  accepted: boolean;
}

export interface TrustSettings {
  trust: Trust;
  source: string;
  config: PolicyFile | null;
  projects: { project: string; trust: Trust; source: string; policy: PolicyFile | null; problem: string | null }[];
  /** A mistake in config.json. */
  problem: string | null;
}

export interface Access {
  id: string;
  name: string;
  kind: "device" | "token" | "share";
  role: Me["role"];
  session: string | null;
  session_title?: string | null;
  push: boolean;
  made_at: number;
  used_at: number | null;
  expires_at: number | null;
}

export interface Model {
  id: string;
  label: string;
  /** The name that a session reports for it, where the id is an alias. */
  resolved?: string;
  efforts?: string[];
}

export interface Turn {
  turn: number;
  /** The event that opened it. */
  seq: number;
  at: number;
  open: boolean;
  files: number | null;
  undone: boolean;
}

export interface Turns {
  /** Why the session has no checkpoints. */
  unavailable: string | null;
  turns: Turn[];
  /** The newest undo that can be taken back. */
  undo: { id: string; turn: number; path: string | null; at: number } | null;
}

export interface ChangedFile {
  path: string;
  from: string | null;
  status: "added" | "changed" | "deleted" | "renamed";
  added: number;
  removed: number;
  binary: boolean;
  old_mode: string | null;
  new_mode: string | null;
  version: string;
}

export interface Excepted {
  path: string;
  why: string;
}

export interface ChangeSet {
  files: ChangedFile[];
  added: number;
  removed: number;
  more: number;
  left_out: Excepted[];
  warnings: string[];
}

export interface UndoChoice {
  turn?: number;
  path?: string;
  undo?: string;
}

export interface UndoPlan {
  turn: number;
  files: { path: string; action: "restore" | "delete" | "recreate"; merged: boolean }[];
  conflicts: Excepted[];
  left_out: Excepted[];
  warnings: string[];
  refusal: string | null;
  plan: string;
  note: string;
}
