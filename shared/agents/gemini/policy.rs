//! The policy that makes Gemini ask about every gated call that the gate has not stamped.
//!
//! A hook that is killed lets its tool through, and a hook's allow does not skip Gemini's prompt. But
//! policy is checked after hooks, so the gate marks what it allows, and the policy lets only that run
//! unasked. As an admin policy it outranks the user's rules, so it repeats them in their own order:
//!
//! 1. the user's rules, down to the last that denies or asks;
//! 2. the allow for stamped calls;
//! 3. the user's other rules;
//! 4. the allow for read-only tools, and `ask_user` for all others.
//!
//! Wherever the user allows a gated tool, the copy asks.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use toml::{Table, Value, toml};

use super::args::Args;
use super::settings::Settings;
use super::user_rules::{self, MODES, UserRule};
use crate::Launch;
use live_capture::gemini::tools::{READ_ONLY, STAMPED};
use live_model::text::is_listed;
use live_os::home;

/// The read-only tools that a pattern can be about.
const READERS: &str = "read_file read_many_files list_directory glob grep_search search_file_content google_web_search";
const TOP_PRIORITY: usize = 999;
const MAX_DISTINCT_PRIORITIES: usize = 990;

/// Writes the policy and adds it to the arguments. With no `stamp`, Gemini asks about every gated call.
/// `denials` outrank every rule of the user's. An error says why no policy of ours can hold in this run.
///
/// Returns whether every question about a read is one that only the patterns call for.
pub fn apply(launch: &mut Launch, stamp: Option<&str>, denials: Vec<Table>) -> Result<bool> {
    let args = Args::parse(&launch.words());
    let mut sources = user_rules::load(&Settings::load(launch, &args)?, &args)?;
    // With no stamp there are no hooks either, so patterns hold for a read only if Gemini asks about it.
    let shows_reads = stamp.is_none() && launch.has_restrictions;
    let unasked: Vec<&str> =
        READ_ONLY.iter().copied().filter(|tool| !(shows_reads && is_listed(READERS, tool))).collect();
    let wants_asking = |rule: &UserRule| {
        rule.decision() == "ask_user" && READERS.split(' ').chain(["*"]).any(|tool| names(&rule.table, tool))
    };
    let asks_for_patterns_only = shows_reads && !sources.iter().flatten().any(wants_asking);
    sources.push(denials.into_iter().map(|table| UserRule { rank: i64::MAX, table }).collect());
    let folder = launch.dir.join("policy");
    ensure!(!folder.to_string_lossy().contains(','), "gemini cannot load a policy from a path with a comma");
    // A file for each source, since one faulty rule makes Gemini drop its whole file.
    for (index, rules) in
        files(sources, stamp, &unasked)?.into_iter().enumerate().filter(|(_, rules)| !rules.is_empty())
    {
        let text = toml! { rule = rules }.to_string();
        home::replace_file(&folder.join(format!("live-{index:04}.toml")), text.as_bytes())?;
    }
    launch.prepend(["--admin-policy".as_ref(), folder.as_os_str()]);
    Ok(asks_for_patterns_only)
}

fn files(sources: Vec<Vec<UserRule>>, stamp: Option<&str>, unasked: &[&str]) -> Result<Vec<Vec<Table>>> {
    let all = || sources.iter().flatten();
    let ranks: BTreeSet<i64> = all().map(|rule| rule.rank).collect();
    ensure!(ranks.len() <= MAX_DISTINCT_PRIORITIES, "your policies use over {MAX_DISTINCT_PRIORITIES} priorities");
    let last_guard = all().filter(|rule| rule.decision() != "allow").map(|rule| rule.rank).min().unwrap_or(i64::MAX);
    let below = |count: usize| (TOP_PRIORITY - count) as i64;
    let priority = |rank: i64| below(ranks.range(rank..).count() - usize::from(rank >= last_guard));

    let (modes, stamped, read_only) = (MODES.to_vec(), STAMPED.to_vec(), unasked.to_vec());
    let mut own = vec![
        toml! { toolName = read_only decision = "allow" priority = 1 },
        toml! { toolName = "*" argsPattern = "." decision = "ask_user" priority = 0 },
    ];
    if let Some(stamp) = stamp {
        let priority = below(ranks.range(last_guard..).count());
        own.push(toml! {
            toolName = stamped argsPattern = stamp decision = "allow" priority = priority
            allowRedirection = true allowCommandSubstitution = true
        });
    }
    own.iter_mut().for_each(|rule| drop(rule.insert("modes".into(), modes.clone().into())));
    let copies =
        sources.iter().map(|rules| rules.iter().flat_map(|rule| copy(rule, priority(rule.rank), unasked)).collect());
    Ok(copies.chain([own]).collect())
}

fn names(rule: &Table, tool: &str) -> bool {
    match rule.get("toolName") {
        Some(Value::Array(names)) => names.contains(&tool.into()),
        name => name.and_then(Value::as_str) == Some(tool),
    }
}

fn copy(rule: &UserRule, priority: i64, unasked: &[&str]) -> Vec<Table> {
    let mut table = rule.table.clone();
    table.insert("priority".into(), priority.into());
    let mut copies = Vec::new();
    if rule.decision() == "allow" {
        let passing: Vec<&str> =
            unasked.iter().copied().filter(|tool| names(&table, tool) || names(&table, "*")).collect();
        if !passing.is_empty() && !table.contains_key("mcpName") {
            let mut narrowed = table.clone();
            narrowed.insert("toolName".into(), passing.into());
            copies.push(narrowed);
        }
        table.insert("decision".into(), "ask_user".into());
    }
    // With no pattern, Gemini waves through the commands that it takes for harmless.
    let has_pattern = ["argsPattern", "commandPrefix", "commandRegex"].iter().any(|key| table.contains_key(*key));
    if rule.decision() != "deny" && !has_pattern {
        table.insert("argsPattern".into(), ".".into());
    }
    copies.push(table);
    copies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_order_is_kept_and_nothing_but_reads_and_stamps_is_allowed() {
        let rule =
            |rank, tool: &str, decision: &str| UserRule { rank, table: toml! { toolName = tool decision = decision } };
        let theirs = vec![rule(4010, "web_fetch", "allow"), rule(4100, "*", "deny"), rule(4500, "*", "allow")];
        let mut rules = files(vec![theirs], Some("stamp"), READ_ONLY).unwrap().concat();
        rules.sort_by_key(|rule| -rule["priority"].as_integer().unwrap());
        let first_tool =
            |rule: &Table| rule["toolName"].get(0).unwrap_or(&rule["toolName"]).as_str().unwrap().to_owned();
        let order: Vec<_> = rules.iter().map(|rule| format!("{} {}", rule["decision"], first_tool(rule))).collect();
        let expected = r#""allow" read_file, "ask_user" *, "deny" *, "allow" run_shell_command, "ask_user" web_fetch, "allow" read_file, "ask_user" *"#;
        assert_eq!(order.join(", "), expected);
        assert_eq!(rules[3]["argsPattern"].as_str(), Some("stamp"));
        assert!(rules[2]["priority"].as_integer() > rules[3]["priority"].as_integer());
    }
}
