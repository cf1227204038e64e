//! The policy rules that Gemini would load for a run: from the user's files, settings and extensions.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml::{Table, Value, toml};

use super::args::Args;
use super::settings::{self, Settings};
use live_capture::gemini::tools::SHELL;
use live_os::lines;

/// The approval modes other than plan mode, which keeps its own limits.
pub(super) const MODES: [&str; 3] = ["default", "autoEdit", "yolo"];

/// Gemini ranks a rule by its source's tier, then by its own priority of 0 to 999.
const EXTENSION_TIER: i64 = 2000;
const USER_TIER: i64 = 4000;

pub struct UserRule {
    pub rank: i64,
    pub table: Table,
}

impl UserRule {
    /// Gemini loads no rule that lacks a priority.
    pub fn new(table: Table, tier: i64) -> Option<Self> {
        Some(Self { rank: tier + table.get("priority")?.as_integer()?, table })
    }

    pub fn decision(&self) -> &str {
        self.table.get("decision").and_then(Value::as_str).unwrap_or_default()
    }
}

/// The rules of each source, in Gemini's order of loading, which settles ties.
pub fn load(settings: &Settings, args: &Args) -> Result<Vec<Vec<UserRule>>> {
    let administered = !policy_files(&Path::new(settings::SYSTEM_DIR).join("policies"))?.is_empty();
    ensure!(
        !administered && !args.has("adminpolicy") && settings.union("/adminPolicyPaths").is_empty(),
        "an admin policy is set, and live's own must not outrank it"
    );
    let mut paths = if args.has("policy") { args.list("policy") } else { settings.list("/policyPaths") };
    if paths.is_empty() {
        paths.push(settings.user_dir.join("policies").to_string_lossy().into());
    }
    let mut sources = Vec::new();
    for path in paths {
        let path = settings.cwd.join(shellexpand::full(&path).map_or(path.clone(), Into::into));
        sources.extend(in_files(&path, USER_TIER)?);
    }
    sources.push(in_settings(settings, args));
    for extension in std::fs::read_dir(settings.user_dir.join("extensions")).into_iter().flatten().flatten() {
        let origin = settings::read(&extension.path().join(".gemini-extension-install.json")).unwrap_or_default();
        let linked = origin["source"].as_str().filter(|_| origin["type"] == "link");
        for mut rules in in_files(&linked.map_or(extension.path(), PathBuf::from).join("policies"), EXTENSION_TIER)? {
            rules.retain(|rule| rule.decision() != "allow");
            sources.push(rules);
        }
    }
    Ok(sources)
}

pub fn policy_files(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        let entries = std::fs::read_dir(path).with_context(|| format!("cannot read {}", path.display()))?;
        files = entries.flatten().map(|entry| entry.path()).collect();
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml") && file.is_file());
    files.sort();
    Ok(files)
}

/// The rules of a policy file, valid or not.
pub fn tables(text: &str) -> Result<Vec<Table>> {
    Ok(text.parse::<Table>()?.remove("rule").map(Value::try_into).transpose()?.unwrap_or_default())
}

fn in_files(path: &Path, tier: i64) -> Result<Vec<Vec<UserRule>>> {
    let rules_of = |file: PathBuf| {
        let text = lines::read_file(&file).with_context(|| format!("cannot read {}", file.display()))?;
        // Gemini reports a file that is not TOML, and loads nothing from it.
        Ok(tables(&text).unwrap_or_default().into_iter().filter_map(|table| UserRule::new(table, tier)).collect())
    };
    policy_files(path)?.into_iter().map(rules_of).collect()
}

/// The rules that Gemini makes of its settings, at the priorities that it gives them.
fn in_settings(settings: &Settings, args: &Args) -> Vec<UserRule> {
    let mut rules = Vec::new();
    let mut add = |priority: i64, decision: &str, mut table: Table| {
        table.insert("decision".into(), decision.into());
        rules.push(UserRule { rank: USER_TIER + priority, table });
    };
    for server in settings.union("/mcp/excluded") {
        add(900, "deny", toml! { toolName = "*" mcpName = server });
    }
    for tool in settings.union("/tools/exclude") {
        add(400, "deny", tool_rule(&tool));
    }
    for tool in settings.list("/tools/confirmationRequired") {
        add(350, "ask_user", tool_rule(&tool));
    }
    let allowed = if args.has("allowedtools") { args.list("allowedtools") } else { settings.list("/tools/allowed") };
    let allowed: Vec<Table> = allowed.iter().map(|tool| tool_rule(tool)).collect();
    // Allowing some commands by prefix denies all others.
    if allowed.iter().any(|rule| rule.contains_key("commandPrefix")) {
        add(290, "deny", tool_rule(SHELL));
    }
    allowed.into_iter().for_each(|rule| add(300, "allow", rule));
    if settings.value("/tools/core").is_some_and(|core| core.is_array()) {
        let outside_plan_mode = |tool: &str| {
            let mut rule = tool_rule(tool);
            rule.insert("modes".into(), MODES.to_vec().into());
            rule
        };
        settings.list("/tools/core").iter().for_each(|tool| add(250, "allow", outside_plan_mode(tool)));
        add(240, "deny", outside_plan_mode("*"));
    }
    rules
}

/// Reads `tool`, or `run_shell_command(PREFIX)`.
pub fn tool_rule(entry: &str) -> Table {
    let narrowed = entry.strip_suffix(')').and_then(|entry| entry.split_once('('));
    match narrowed.unwrap_or((entry, "")) {
        (SHELL | "ShellTool", "") => toml! { toolName = SHELL },
        (SHELL | "ShellTool", prefix) => toml! { toolName = SHELL commandPrefix = prefix },
        (tool, _) => toml! { toolName = tool },
    }
}
