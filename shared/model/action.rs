//! What a tool call does, in terms that hold for every agent.

use serde::{Deserialize, Serialize};

/// What a call does. Rules, risk labels and views read this, never an agent's own tool names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Action {
    Command {
        command: String,
        /// The agent asks to run it outside its own sandbox.
        unsandboxed: bool,
    },
    Edit {
        files: Vec<FileEdit>,
    },
    /// Reads a file, or lists a folder.
    Read {
        path: String,
    },
    /// Looks for file names or text in a file or folder.
    Search {
        path: String,
        pattern: String,
        /// It prints lines of any file in a folder, and so perhaps credentials.
        prints_files: bool,
        /// Its filters, as ripgrep's `--glob` takes them. Empty if it has none, or they are not known.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        globs: Vec<String>,
        /// It is known to skip the files that git ignores, unless a glob names them.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        skips_ignored: bool,
    },
    Fetch {
        url: String,
    },
    /// A tool of an MCP server.
    Mcp {
        server: String,
        tool: String,
        /// As for `Other`.
        subject: String,
    },
    Other {
        /// The most telling part of the input, such as a URL. May be empty.
        subject: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    pub path: String,
    /// A unified diff of the change, when part of the file changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The whole new content, when the file is written anew.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// Absent for a change in place. An agent sets only `Delete`; the gate finds the others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// On the target of a move, its source. The source has an entry of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// The size of a file that is overwritten or deleted, if it is binary or too large for a diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_bytes: Option<u64>,
}

/// What an edit does to a file as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Create,
    Overwrite,
    Delete,
}

impl FileEdit {
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

impl Action {
    /// The action of a tool that the agent's module does not know. Most agents name MCP tools `mcp__SERVER__TOOL`.
    pub fn of_other_tool(name: &str, subject: String) -> Self {
        match name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
            Some((server, tool)) => Self::Mcp { server: server.into(), tool: tool.into(), subject },
            None => Self::Other { subject },
        }
    }

    /// Listing the files that match a glob. Its fixed start joins the path, since it may lead out of `folder`.
    /// `None` if the rest could lead out too.
    pub fn of_glob(folder: &str, glob: &str) -> Option<Self> {
        let wild = glob.find(['*', '?', '[', '{', '(', '\\']).unwrap_or(glob.len());
        let (start, rest) = glob.split_at(glob[..wild].rfind('/').map_or(0, |slash| slash + 1));
        let mut pieces = rest.split(['{', ',', '}', '(', '|', ')', '[', ']', '/']);
        let climbs =
            rest.contains("..") || rest.contains('\\') || pieces.any(|piece| piece == "." || piece.starts_with('~'));
        if climbs || ["{/", ",/", "|/", "(/", "{,", ",}/"].iter().any(|absolute| rest.contains(absolute)) {
            return None;
        }
        let path = match start {
            "" => folder.into(),
            _ if start.starts_with(['/', '~']) || folder == "." => start.into(),
            _ => format!("{folder}/{start}"),
        };
        Some(Self::Search { path, pattern: rest.into(), prints_files: false, globs: Vec::new(), skips_ignored: false })
    }

    pub fn only_reads(&self) -> bool {
        matches!(self, Self::Read { .. } | Self::Search { .. })
    }

    /// The path of a call that shows nothing but that one file, or the names in that folder.
    pub fn read_path(&self) -> Option<&str> {
        match self {
            Self::Read { path } | Self::Search { path, prints_files: false, .. } => Some(path),
            _ => None,
        }
    }

    /// Whether rules know the call only by its tool and input.
    pub fn is_opaque(&self) -> bool {
        !self.can_write() && self.read_path().is_none()
    }

    /// Whether it is a command or an edit. Another tool may write too, but its action does not show that.
    pub fn can_write(&self) -> bool {
        matches!(self, Self::Command { .. } | Self::Edit { .. })
    }
}
