//! What the suite has to know about an agent.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use crate::support::{ScriptedModel, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Terminal,
    Headless,
}

/// The promises that an agent does not keep, each by its name and with the reason that the docs give.
type Lacks = &'static [(&'static str, &'static str)];

/// For an agent whose protocol shows only the calls that its own rules ask about.
pub const SEES_ONLY_REQUESTS: (&str, &str) = ("agent-rules", "only for the calls that it asks about");

/// Start from [`Subject::USUAL`]. A field that only one promise reads can stay as it is there if the agent lacks that.
pub struct Subject {
    /// What follows `live`.
    pub command: &'static str,
    /// Makes it start in the project with no dialog, and talk to the model that this gives.
    pub set_up: fn(&mut World) -> ScriptedModel,
    /// The user's own settings, from the home folder. Nothing may change them.
    pub settings: &'static [&'static str],
    /// Has the user's own settings allow every call, but deny `touch forbidden`. Called after `set_up`.
    pub allow_all: fn(&mut World),
    /// A model other than the one that it starts with: its name, and what the model's API then sees.
    pub other_model: (&'static str, &'static str),
    /// The script that reads a file, with the tool that the agent would run unasked.
    pub read: fn(&Path) -> String,
    /// The script that looks at a picture, if `read` does not.
    pub look: Option<fn(&Path) -> String>,
    /// The script that puts the task `Paint it` on its list.
    pub adds_task: &'static str,
    /// The script that has a subagent of the given name play the given script, and waits for it. See [`super::tool`].
    pub delegate: fn(&str, &str) -> String,
    /// The script with which the model puts `the-plan` forward. It is followed by `[[say the-plan]]`.
    /// `PLAN_FILE` stands for the file in a folder `plans` that the agent has named to the model.
    pub propose: &'static str,

    /// What its terminal shows once it takes a prompt.
    pub ready: &'static str,
    /// A command that opens a dialog in which Enter would choose something, and a text of that dialog.
    pub dialog: (&'static str, &'static str),
    /// What its terminal puts in front of the owner's message.
    pub signature: &'static str,
    /// The keys that interrupt a turn, by their tmux names. The agent asks for each later one with the word "again".
    pub escape: &'static [&'static str],
    /// Its own arguments that carry on the newest conversation.
    pub continues: &'static str,
    /// The plain agent with its own prompts turned off, short of the one prompt that it answers.
    pub one_shot: &'static [&'static str],
    pub terminal_lacks: Lacks,

    /// Whether a headless run asks through a `live-gate` process. If not, the launcher is its only gate.
    pub has_headless_hook: bool,
    pub headless_lacks: Lacks,
}

impl Subject {
    pub const USUAL: Self = Self {
        command: "",
        set_up: |world| ScriptedModel::start(world),
        settings: &[],
        allow_all: |_| panic!("this subject has no `allow_all`"),
        other_model: ("two", "two"),
        read: |path| format!("[[run cat {}]]", path.display()),
        look: None,
        adds_task: "",
        delegate: |_, _| panic!("this subject has no `delegate`"),
        propose: "",
        ready: "",
        dialog: ("/model", "Select Model"),
        signature: "[owner] ",
        escape: &["Escape"],
        continues: "--continue",
        one_shot: &[],
        terminal_lacks: &[],
        has_headless_hook: false,
        headless_lacks: &[],
    };

    pub fn lacks(&self, way: Way) -> Lacks {
        match way {
            Way::Terminal => self.terminal_lacks,
            Way::Headless => self.headless_lacks,
        }
    }
}

impl Display for Way {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(if *self == Self::Terminal { "terminal" } else { "headless" })
    }
}

impl FromStr for Way {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        [Self::Terminal, Self::Headless].into_iter().find(|way| way.to_string() == name).ok_or(name.into())
    }
}
