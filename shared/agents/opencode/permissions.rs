//! Making OpenCode ask about every call, while what it denied stays denied.
//!
//! The last rule that matches wins, and an agent's own rules come last. So each agent gets "ask about
//! everything", followed by its rules once more with `ask` for `allow`. OpenCode merges settings by key
//! and leaves a key where it first stood, so ours are spelt with wildcards that no one else would write.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;

use super::settings;
use crate::Launch;
use live_model::text;
use live_os::process;

const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
struct Rule {
    permission: String,
    pattern: String,
    action: String,
}

pub fn make_it_ask(launch: &mut Launch) -> Result<()> {
    let agents = list(launch).context("cannot read opencode's permissions, so its calls could not be gated")?;
    agents
        .iter()
        .try_for_each(|(name, rules)| settings::configure(launch, &["agent", name, "permission"], &asking(rules)))
}

/// The agents that a session can run as, each with all of its rules in order.
fn list(launch: &Launch) -> Result<Vec<(String, Vec<Rule>)>> {
    let mut command = launch.command();
    // It exits in the middle of a background install, and its lock would hold up the session's start for a minute.
    command.args(["agent", "list"]).env("XDG_STATE_HOME", launch.dir.join("state"));
    let output = process::output_with_timeout(&mut command, b"", TIMEOUT)?;
    let complaint = anstream::adapter::strip_str(&String::from_utf8_lossy(&output.stderr)).to_string();
    ensure!(output.status.success(), "`opencode agent list` failed: {}", text::one_line(&complaint, 1000));
    let listing = String::from_utf8_lossy(&output.stdout);
    let (mut agents, mut rest) = (Vec::new(), listing.trim());
    while let Some((heading, body)) = rest.split_once('\n') {
        let mut values = serde_json::Deserializer::from_str(body).into_iter();
        let rules = values.next().context("an agent has no rules")??;
        rest = body[values.byte_offset()..].trim_start();
        let (name, mode) = heading.rsplit_once(" (").context("an agent has no name")?;
        agents.extend((mode != "subagent)").then(|| (name.to_owned(), rules)));
    }
    ensure!(!agents.is_empty(), "`opencode agent list` shows no agent");
    Ok(agents)
}

/// A `permission` object, as text because its order counts.
fn asking(rules: &[Rule]) -> String {
    let repeated = rules.iter().skip_while(|rule| rule.action != "deny").map(|rule| {
        (rule.permission.as_str(), rule.pattern.as_str(), if rule.action == "deny" { "deny" } else { "ask" })
    });
    // A subagent's request never reaches the client, and its turn would stall.
    let all =
        [("*", "*", "ask"), ("todowrite", "*", "allow")].into_iter().chain(repeated).chain([("task", "*", "deny")]);
    let mut uses = HashMap::new();
    let entries = all.map(|(permission, pattern, action)| {
        // A closing " *" matches nothing too, so the first spelling is exact.
        let key = match *uses.entry(permission).and_modify(|count| *count += 1).or_insert(0) {
            0 => format!("{permission} *"),
            count => format!("{permission}{}", "*".repeat(count + 1)),
        };
        format!("{}:{}", json!(key), json!({pattern: action}))
    });
    format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_and_its_exception_keep_their_order() {
        let rule = |permission: &str, pattern: &str, action: &str| Rule {
            permission: permission.into(),
            pattern: pattern.into(),
            action: action.into(),
        };
        let rules = [rule("*", "*", "allow"), rule("bash", "rm *", "deny"), rule("bash", "rm *.o", "allow")];
        let expected = r#"{"* *":{"*":"ask"},"todowrite *":{"*":"allow"},"bash *":{"rm *":"deny"},"bash**":{"rm *.o":"ask"},"task *":{"*":"deny"}}"#;
        assert_eq!(asking(&rules), expected);
    }
}
