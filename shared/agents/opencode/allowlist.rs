//! The `permission` in OpenCode's settings. The rules of single agents are left out, since a pattern holds for all.

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::ast::{Object, Value};

use super::own_settings;
use crate::Allowlist;
use live_model::pattern::List;
use live_model::text::is_listed;
use live_os::lines;

/// Each permission that a pattern can name, and that name.
const TOOLS: [(&str, &str); 7] = [
    ("bash", "Bash"),
    ("edit", "Edit"),
    ("read", "Read"),
    ("webfetch", "WebFetch"),
    ("websearch", "WebSearch"),
    ("task", "Agent"),
    ("skill", "Skill"),
];
/// The other permissions that limit what those tools' patterns allow.
const LIMITS: [(&str, &str); 5] = [
    ("external_directory", "Read"),
    ("external_directory", "Bash"),
    ("glob", "Read"),
    ("grep", "Read"),
    ("list", "Read"),
];

/// One entry of `permission`, or of the older `tools`.
struct Rule {
    list: List,
    permission: String,
    matched: String,
    /// It is a `"*"` at the top of its table. OpenCode takes the last rule that matches, so the others are exceptions.
    is_default: bool,
}

pub fn read(project: &Path) -> Result<Vec<Allowlist>> {
    let own = own_settings::user_files()?.into_iter().map(|file| (file, false));
    let of_project = [project, &project.join(".opencode")].map(own_settings::files_in).into_iter().flatten();
    let mut found = Vec::new();
    for (file, is_of_project) in own.chain(of_project.map(|file| (file, true))).filter(|(file, _)| file.is_file()) {
        let mut allowlist = Allowlist::new(file, is_of_project);
        add_file(&mut allowlist).with_context(|| format!("cannot read {}", allowlist.file.display()))?;
        found.push(allowlist);
    }
    Ok(found)
}

/// It reads the syntax tree, since the order of the rules matters and `serde_json` sorts keys.
fn add_file(allowlist: &mut Allowlist) -> Result<()> {
    let text = lines::read_file(&allowlist.file)?;
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default())?.value;
    let Some(Value::Object(saved)) = parsed else { return Ok(()) };
    rules(&saved).iter().for_each(|rule| add(allowlist, rule));
    for (name, agent) in ["agent", "mode"].iter().filter_map(|key| saved.get_object(key)).flat_map(entries) {
        for rule in agent.as_object().into_iter().flat_map(rules).filter(|rule| rule.list != List::Allow) {
            allowlist.leave_out(rule.list, &rule.tools(), format!("{} for the agent {name}", rule.label()));
        }
    }
    Ok(())
}

fn rules(settings: &Object) -> Vec<Rule> {
    let mut found = Vec::new();
    for (tool, is_on) in settings.get_object("tools").into_iter().flat_map(entries) {
        if is_on.as_boolean_lit().is_some_and(|is_on| !is_on.value) {
            let permission = if is_listed("write patch multiedit", tool) { "edit" } else { tool }.into();
            found.push(Rule { list: List::Deny, permission, matched: "*".into(), is_default: false });
        }
    }
    let permissions = settings.get("permission").into_iter().flat_map(|all| by_pattern(&all.value));
    for (place, (permission, table)) in permissions.enumerate() {
        let table = by_pattern(table);
        for (row, &(matched, action)) in table.iter().enumerate() {
            let is_default = match permission {
                "*" => place == 0,
                _ => tool(permission).is_some() && row == 0 && matched == "*" && table.len() > 1,
            };
            let list = action.as_string_lit().and_then(|action| action.value.parse().ok()).unwrap_or(List::Deny);
            found.push(Rule { list, permission: permission.into(), matched: matched.into(), is_default });
        }
    }
    found
}

impl Rule {
    fn label(&self) -> String {
        format!("{} {} {}", self.list.name(), self.permission, self.matched)
    }

    /// The tools whose patterns it may overlap. A permission's name can have wildcards too.
    fn tools(&self) -> Vec<&'static str> {
        let start = self.permission.split_once(['*', '?']).map(|(start, _)| start);
        let covers = |name: &str| start.map_or(name == self.permission, |start| name.starts_with(start));
        TOOLS.iter().chain(&LIMITS).filter(|(name, _)| covers(name)).map(|(_, tool)| *tool).collect()
    }
}

/// One action stands for a rule that matches everything.
fn by_pattern<'a>(rules: &'a Value<'a>) -> Vec<(&'a str, &'a Value<'a>)> {
    match rules {
        Value::StringLit(_) => vec![("*", rules)],
        _ => rules.as_object().map(entries).unwrap_or_default(),
    }
}

fn entries<'a>(table: &'a Object<'a>) -> Vec<(&'a str, &'a Value<'a>)> {
    table.properties.iter().map(|entry| (entry.name.as_str(), &entry.value)).collect()
}

fn add(allowlist: &mut Allowlist, rule: &Rule) {
    match pattern(&rule.permission, &rule.matched) {
        _ if rule.is_default && rule.list != List::Allow => {
            allowlist.leave_out_default(tool(&rule.permission).unwrap_or("*"), rule.label());
        }
        Some(pattern) => allowlist.add(rule.list, &pattern),
        None => allowlist.leave_out(rule.list, &rule.tools(), rule.label()),
    }
}

fn tool(permission: &str) -> Option<&'static str> {
    TOOLS.iter().find(|(name, _)| *name == permission).map(|(_, tool)| *tool)
}

fn pattern(permission: &str, matched: &str) -> Option<String> {
    let tool = tool(permission)?;
    match tool {
        _ if matched == "*" => Some(tool.into()),
        "Edit" | "Read" => Some(format!("{tool}({})", path(matched)?)),
        "Bash" | "Agent" | "Skill" if !matched.contains('?') => Some(format!("{tool}({matched})")),
        _ => None,
    }
}

/// OpenCode's `*` also matches a slash, which a pattern's does in effect only at either end.
fn path(matched: &str) -> Option<String> {
    let is_plain = |text: &str| !text.contains(['*', '?', '[', '{', '$']);
    match matched.strip_prefix('*') {
        Some(name) => (!name.contains('/') && is_plain(&name.replace('*', ""))).then(|| matched.into()),
        None if !is_plain(matched.trim_end_matches('*')) => None,
        None if matched.starts_with("~/") => Some(matched.into()),
        None => Some(format!("{}{matched}", if matched.starts_with('/') { "/" } else { "./" })),
    }
}
