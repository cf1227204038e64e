//! The agents that the suite runs on.

use super::Subject;
use crate::support::{Agent, ScriptedModel, repository};

macro_rules! conform {
    ($($module:ident: $subject:ident),* $(,)?) => {$(
        mod $module {
            #[test]
            fn a_whole_session() {
                crate::conformance::a_whole_session(&super::$subject);
            }

            #[test]
            fn time_runs_out() {
                crate::conformance::time_runs_out(&super::$subject);
            }
        }
    )*};
}

conform! {
    claude: CLAUDE,
    codex: CODEX,
    gemini: GEMINI,
    agy_stand_in: AGY_STAND_IN,
}

pub const CLAUDE: Subject = Subject {
    command: "claude",
    set_up: |world| world.set_up(Agent::Claude),
    ready: "❯",
    other_model: "haiku",
    dialog: ("/model", "Select model"),
    signature: "",
    settings: &[".claude/settings.json"],
};

pub const CODEX: Subject = Subject {
    command: "codex",
    set_up: |world| world.set_up(Agent::Codex),
    // The status line, which shows once there is a conversation.
    ready: " default · ",
    other_model: "gpt-5.5",
    dialog: ("/model", "Select Model"),
    signature: "[owner] ",
    settings: &[".codex/config.toml", ".codex/hooks.json"],
};

pub const GEMINI: Subject = Subject {
    command: "gemini",
    set_up: |world| world.set_up(Agent::Gemini),
    ready: "Type your message",
    other_model: "gemini-2.5-pro",
    dialog: ("/model ", "Select Model"),
    signature: "[owner] ",
    settings: &[".gemini/settings.json", ".gemini/trustedFolders.json"],
};

/// Not the real program, which the tests cannot install.
pub const AGY_STAND_IN: Subject = Subject {
    command: "agy",
    set_up: |world| {
        let model = ScriptedModel::start(world);
        world.prepend_path(&repository().join("tests/tools/agy-stand-in"));
        world.set("AGY_STAND_IN_MODEL", format!("http://127.0.0.1:{}", model.port));
        model
    },
    ready: "? for shortcuts",
    other_model: "gemini-4-argon-high",
    dialog: ("/model", "Switch Model"),
    signature: "[owner] ",
    settings: &[".gemini/antigravity-cli/settings.json", ".gemini/config/hooks.json"],
};
