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
    let mut found = Vec::new();
    for (file, is_of_project) in settings::files(&user_dir, [project.into()]) {
        let saved = settings::try_read(&file)?;
        let mut allowlist = Allowlist::new(file, is_of_project);
        let allowed = (!is_of_project).then_some((List::Allow, "allowedUrls"));
        for (list, key) in [(List::Deny, "deniedUrls")].into_iter().chain(allowed) {
            items_of(&saved[key]).iter().for_each(|address| add_address(&mut allowlist, list, text_of(address)));
        }
        found.push(allowlist);
    }
    let mut approved = Allowlist::new(user_dir.join("permissions-config.json"), true);
    let saved = settings::try_read(&approved.file)?;
    for approval in items_of(&saved["locations"][&*project.to_string_lossy()]["tool_approvals"]) {
        add_approval(&mut approved, approval);
    }
    found.push(approved);
    Ok(found)
}

/// A pattern names a whole host, so it cannot allow only a path.
fn add_address(allowlist: &mut Allowlist, list: List, address: &str) {
    match address.strip_prefix("https://").unwrap_or(address).trim_end_matches('/') {
        host if !host.contains(['/', ':']) => allowlist.add(list, &format!("WebFetch(domain:{host})")),
        _ => allowlist.leave_out(list, &["WebFetch"], format!("{} {address}", list.name())),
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
        _ => allowlist.leave_out(List::Allow, &[], approval.to_string()),
    }
}
