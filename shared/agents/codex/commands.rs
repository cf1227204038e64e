//! The commands of Codex's terminal that its app server can carry out, and its skills.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::protocol;
use live_model::json::{items_of, text_of};
use live_model::slash::{Invocation, SlashCommand};

/// The notification that the list is out of date.
pub const CHANGED: &str = "skills/changed";

pub fn list(call: impl FnMut(&str, Value) -> Result<Value>, cwd: &Path) -> Vec<SlashCommand> {
    let review = SlashCommand::new("review", "Review the uncommitted changes, or what you describe");
    let skills = json!(skills(call, cwd).unwrap_or_default());
    [SlashCommand::clear(), SlashCommand::compact(), review]
        .into_iter()
        .chain(SlashCommand::read_all(&skills))
        .collect()
}

fn skills(mut call: impl FnMut(&str, Value) -> Result<Value>, cwd: &Path) -> Result<Vec<Value>> {
    let listed = call("skills/list", json!({"cwds": [cwd.to_string_lossy()]}))?;
    Ok(items_of(&listed["data"][0]["skills"]).iter().filter(|skill| skill["enabled"] == true).cloned().collect())
}

/// Starts the turn of any command but `/clear`. A skill's turn is marked with `client_id`.
pub fn start(
    mut call: impl FnMut(&str, Value) -> Result<Value>,
    (thread, cwd): (&str, &Path),
    Invocation { name, arguments }: &Invocation,
    client_id: Option<String>,
) -> Result<()> {
    let (method, params) = match name.as_str() {
        "compact" => {
            ensure!(arguments.is_empty(), "Codex's /compact takes no instructions");
            ("thread/compact/start", json!({"threadId": thread}))
        }
        "review" => {
            let target = match arguments.is_empty() {
                true => json!({"type": "uncommittedChanges"}),
                false => json!({"type": "custom", "instructions": arguments}),
            };
            ("review/start", json!({"threadId": thread, "target": target}))
        }
        _ => {
            let skill = skills(&mut call, cwd)?.into_iter().find(|skill| text_of(&skill["name"]) == name);
            let skill = skill.with_context(|| format!("Codex no longer has the skill {name}"))?;
            let mut turn = protocol::turn(thread, &[format!("${name} {arguments}").trim_end().into()], client_id);
            turn["input"] = json!([turn["input"][0], {"type": "skill", "name": name, "path": skill["path"]}]);
            ("turn/start", turn)
        }
    };
    call(method, params).map(drop)
}
