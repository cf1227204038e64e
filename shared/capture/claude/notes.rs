//! The names of the session notes that Claude's hooks and the keeper share.

/// Set once Claude has run a hook of ours.
pub const HOOKS_LOADED: &str = "run:claude.hooks";

/// Set from an interrupt to the next turn's end.
pub const INTERRUPTED: &str = "claude.interrupted";

/// Set from a stop through our plugin to the next prompt.
pub const STOPPED_BY_LIVE: &str = "claude.stopped_by_live";

/// Set once the plugin has said that it runs and takes orders.
pub const PLUGIN_LOADED: &str = "run:claude.plugin";

/// Set while the keeper switches model, so that the hook confirms the switch.
pub const SWITCHING: &str = "claude.switching";

/// The plugin's answer to an order to stop: the number of subagents that still run.
pub const STOPPED: &str = "run:claude.stopped";

/// Set from the moment that Claude refuses the plugin's prompt after Esc, until the person types one.
pub const AFTER_ESC: &str = "run:claude.after_esc";

/// The path of Claude's inbox socket. Only hooks are told it.
pub const INBOX_SOCKET: &str = "run:claude.inbox";

/// The path of the file in which Claude reports whether it is busy.
pub const STATUS_FILE: &str = "claude.status";

/// Holds the path of a transcript that Claude turned out not to write.
pub const UNWRITTEN: &str = "claude.unwritten";

/// Set from a model switch until the next turn starts. Hooks of the running turn still report the old model.
pub const MODEL_SWITCHED: &str = "run:claude.model_switched";
