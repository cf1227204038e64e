//! The approvals that Copilot has saved for a project, and the addresses in its settings.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::settings;
use crate::Allowlist;
use live_capture::copilot::folder;
use live_model::json::{items_of, text_of};
use live_model::pattern::List;

pub fn read(project: &Path) -> Result<Vec<Allowlist>> {
    let user_dir = folder(None)?;
    let mut own = Allowlist::new(user_dir.join("settings.json"), false);
    let saved = settings::read(&own.file);
    for (list, key) in [(List::Deny, "deniedUrls"), (List::Allow, "allowedUrls")] {
        items_of(&saved[key]).iter().for_each(|address| add_address(&mut own, list, text_of(address)));
    }
    let mut approved = Allowlist::new(user_dir.join("permissions-config.json"), true);
    let saved = settings::read(&approved.file);
    for approval in items_of(&saved["locations"][&*project.to_string_lossy()]["tool_approvals"]) {
        add_approval(&mut approved, approval);
    }
    Ok(vec![own, approved])
}

/// A pattern names a whole host, so it cannot allow only a path.
fn add_address(allowlist: &mut Allowlist, list: List, address: &str) {
    match address.strip_prefix("https://").unwrap_or(address).trim_end_matches('/') {
        host if !host.contains(['/', ':']) => allowlist.add(list, &format!("WebFetch(domain:{host})")),
        _ => allowlist.skipped.push(format!("{} {address}", list.name())),
    }
}

fn add_approval(allowlist: &mut Allowlist, approval: &Value) {
    match text_of(&approval["kind"]) {
        "commands" => {
            for command in items_of(&approval["commandIdentifiers"]) {
                let words = text_of(command).trim_end_matches(":*").split_whitespace();
                allowlist.add_prefix(List::Allow, &Vec::from_iter(words));
            }
        }
        // Copilot asks about a path outside the project all the same.
        "write" => allowlist.add(List::Allow, "Edit(./**)"),
        "mcp" if let Some(server) = approval["serverName"].as_str() => {
            let tool = approval["toolName"].as_str().map(|tool| format!("__{tool}")).unwrap_or_default();
            allowlist.add(List::Allow, &format!("mcp__{server}{tool}"));
        }
        _ => allowlist.skipped.push(approval.to_string()),
    }
}
