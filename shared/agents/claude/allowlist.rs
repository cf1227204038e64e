//! The `permissions` in Claude's settings, which are patterns already.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::settings;
use crate::Allowlist;
use live_model::json::items_of;
use live_model::pattern::List;
use live_os::lines;

pub fn read(project: &Path) -> Result<Vec<Allowlist>> {
    let mut found: Vec<Allowlist> = Vec::new();
    for (index, file) in settings::files(project).into_iter().enumerate().filter(|(_, file)| file.is_file()) {
        let parse = || {
            Ok::<Value, anyhow::Error>(jsonc_parser::parse_to_serde_value(
                &lines::read_file(&file)?,
                &Default::default(),
            )?)
        };
        let mut saved = parse().with_context(|| format!("cannot read {}", file.display()))?;
        let is_of_project = index > 0;
        if !is_of_project {
            settings::anchor_rules(&mut saved, file.parent().unwrap_or(project));
        }
        let has_our_hooks = saved["hooks"].to_string().contains("live-gate");
        let mut allowlist = Allowlist::new(file, is_of_project);
        for list in [List::Deny, List::Ask, List::Allow] {
            let is_ours = |rule: &&str| list == List::Ask && has_our_hooks && settings::BACKSTOP.contains(rule);
            let rules = items_of(&saved["permissions"][list.name()]).iter().filter_map(Value::as_str);
            rules.filter(|rule| !is_ours(rule)).for_each(|rule| allowlist.add(list, rule));
        }
        found.push(allowlist);
    }
    Ok(found)
}
