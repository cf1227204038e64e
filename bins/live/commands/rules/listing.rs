//! `live rules`: the stored rules, and the patterns of the files that hold in the current folder.

use anstyle::Style;
use anyhow::{Result, bail};
use live_model::pattern::{List, Pattern};
use live_model::rule::Rule;
use live_model::text;
use live_os::config::POLICY_FILE;
use live_os::program;
use live_store::Store;
use serde_json::json;

use crate::commands::trust::policies_here;
use crate::output;
use crate::render::{DIM, GREEN, PLAIN, RED, YELLOW};

pub fn run(store: &Store, json: bool) -> Result<()> {
    let (rules, policies) = (store.rules()?, policies_here(store)?);
    let of_config = policies.config.patterns().map(|found| (found, "config.json", None));
    let allows = policies.file.policy.patterns().filter(|(list, _)| *list == List::Allow);
    let of_project =
        policies.restrictions.patterns().chain(allows).map(|found| (found, POLICY_FILE, policies.project.as_deref()));
    let in_files: Vec<((List, &Pattern), _, _)> = of_config.chain(of_project).collect();
    let is_in_force = |list, file| list != List::Allow || file != POLICY_FILE || policies.is_accepted;
    if json {
        rules.iter().try_for_each(output::json)?;
        for ((list, pattern), file, project) in in_files {
            let (label, rule) =
                (format!("{} {pattern}", list.name()), Rule::Pattern { list, pattern: pattern.clone() });
            let in_force = is_in_force(list, file);
            output::json(
                &json!({ "file": file, "project": project, "label": label, "rule": rule, "in_force": in_force }),
            )?;
        }
    } else if rules.is_empty() && in_files.is_empty() {
        output::say_none("no rules yet; `live rules add` makes one, and so does Always in a request");
    } else {
        let stored = rules.into_iter().map(|rule| {
            let scope = rule
                .session
                .map_or_else(|| extent(rule.project.as_deref()), |id| format!("session {}", text::short_id(&id)));
            let (list, label) = match rule.rule {
                Rule::Pattern { list, pattern } => (list, pattern.to_string()),
                _ => (List::Allow, rule.label),
            };
            [(YELLOW, text::short_id(&rule.id).into()), (PLAIN, scope), (DIM, rule.by), cell(list), (PLAIN, label)]
        });
        let written = in_files.into_iter().map(|((list, pattern), file, project)| {
            let label = if is_in_force(list, file) {
                (PLAIN, pattern.to_string())
            } else {
                (DIM, format!("{pattern} (not accepted)"))
            };
            [(DIM, "-".into()), (PLAIN, extent(project)), (DIM, file.into()), cell(list), label]
        });
        output::table(["ID", "FOR", "BY", "DOES", "RULE"], stored.chain(written))?;
    }
    match store.levels(&policies, None)?.problem {
        Some(problem) if policies.mistake.is_some() => bail!(problem),
        problem => problem.into_iter().for_each(program::say),
    }
    Ok(())
}

pub fn extent(project: Option<&str>) -> String {
    project.map_or("everywhere".into(), |project| format!("project {}", output::folder(project)))
}

pub fn cell(list: List) -> (Style, String) {
    let style = match list {
        List::Allow => GREEN,
        List::Ask => YELLOW,
        List::Deny => RED,
    };
    (style, list.name().into())
}
