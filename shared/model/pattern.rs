//! The patterns of a policy, as Claude Code's settings write them. `live_policy::patterns` matches them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::{self, is_listed};
use crate::trust::{Levels, Source, Trust};

const MAX_PATTERN_BYTES: usize = 4096;
const FORMS: &str = "write Bash(npm test *), Read(./secrets/**), Edit(docs/**), WebFetch(domain:example.com), \
    mcp__server__tool or a tool's name";

/// The four keys of `.live/policy.json`, which `config.json` has too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub trust: Option<Trust>,
    pub allow: Vec<Pattern>,
    pub ask: Vec<Pattern>,
    pub deny: Vec<Pattern>,
}

impl Policy {
    /// Every pattern, the strictest list first.
    pub fn patterns(&self) -> impl Iterator<Item = (List, &Pattern)> {
        let lists = [(List::Deny, &self.deny), (List::Ask, &self.ask), (List::Allow, &self.allow)];
        lists.into_iter().flat_map(|(list, patterns)| patterns.iter().map(move |pattern| (list, pattern)))
    }

    /// Adds all that `other` restricts, and none of what it allows.
    pub fn tighten(&mut self, other: &Self) {
        self.trust = self.trust.into_iter().chain(other.trust).min();
        for (ours, theirs) in [(&mut self.ask, &other.ask), (&mut self.deny, &other.deny)] {
            for pattern in theirs {
                if !ours.contains(pattern) {
                    ours.push(pattern.clone());
                }
            }
        }
    }
}

/// A file's policy, with the restrictions that outlast it.
#[derive(Debug, Serialize)]
pub struct ShownPolicy {
    pub path: String,
    #[serde(flatten)]
    pub policy: Policy,
    /// False while something that it loosens is not in force.
    pub accepted: bool,
}

/// All levels and policy files of a machine, for the page's settings.
#[derive(Debug, Serialize)]
pub struct Overview {
    /// The levels outside any project.
    #[serde(flatten)]
    pub levels: Levels,
    pub config: Option<ShownPolicy>,
    pub projects: Vec<ProjectOverview>,
}

#[derive(Debug, Serialize)]
pub struct ProjectOverview {
    pub project: String,
    pub trust: Trust,
    pub source: Source,
    pub policy: Option<ShownPolicy>,
    pub problem: Option<String>,
}

/// A later list outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum List {
    Allow,
    Ask,
    Deny,
}

impl List {
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

impl FromStr for List {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = [Self::Allow, Self::Ask, Self::Deny].into_iter().find(|list| list.name() == name);
        found.ok_or("a rule is allow, ask or deny")
    }
}

/// A pattern, with its list and where it was written.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Listed {
    pub list: List,
    pub pattern: Pattern,
    /// Completes "deny Bash(rm *) …", as `in .live/policy.json` does.
    #[serde(skip)]
    pub origin: &'static str,
}

impl Listed {
    pub fn label(&self) -> String {
        format!("{} {} {}", self.list.name(), self.pattern, self.origin)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    text: String,
    pub target: Target,
}

/// What a pattern is about. In each text, `*` is a wildcard.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Command(String),
    Read(String),
    Edit(String),
    Domain(String),
    Mcp { server: String, tool: String },
    Tool { name: String, argument: Option<String> },
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let text = written.trim();
        match target(text) {
            Ok(target) => Ok(Self { text: text.into(), target }),
            Err(problem) => Err(format!("`{}` is no pattern: {problem}", text::one_line(text, 80))),
        }
    }
}

/// Rejects whatever would silently match nothing, since a deny that is misspelt must not look as if it held.
fn target(text: &str) -> Result<Target, &'static str> {
    if text.len() > MAX_PATTERN_BYTES || text.contains(char::is_control) {
        return Err("a pattern is one line of at most 4,096 bytes");
    }
    if text.contains(['\u{AD}', '\u{200B}', '\u{2060}', '\u{FEFF}']) {
        return Err("it holds an invisible character; type it again");
    }
    // Text that is copied from a web page has no-break spaces.
    let text = &*text.replace('\u{A0}', " ");
    let (name, argument) = match text.split_once('(') {
        Some((name, rest)) => (name.trim_end(), Some(rest.strip_suffix(')').ok_or("it must end in `)`")?.trim())),
        None => (text, None),
    };
    if argument == Some("") {
        return Err("its brackets are empty; leave them out to mean every call");
    }
    let argument = argument.filter(|argument| *argument != "*");
    // Before wildcards, Claude Code wrote a prefix as `npm test:*`.
    let words = |text: &str| text.strip_suffix(":*").map_or(text.into(), |start| format!("{} *", start.trim_end()));
    let path = || match argument.unwrap_or("//**") {
        path if path.starts_with('!') => Err("a path cannot be negated"),
        path if path.starts_with('$') => Err("variables are not expanded; write ~/ for the home folder"),
        path if path.contains('\\') => Err("write a path with `/`, and with no backslash"),
        path => Ok(path.to_owned()),
    };
    let lower = name.to_ascii_lowercase();
    Ok(match lower.as_str() {
        "bash" => Target::Command(words(argument.unwrap_or("*"))),
        "read" => Target::Read(path()?),
        "edit" | "write" | "multiedit" => Target::Edit(path()?),
        "grep" | "glob" | "ls" if argument.is_some() => Target::Read(path()?),
        "notebookedit" if argument.is_some() => Target::Edit(path()?),
        "webfetch" => Target::Domain(argument.map_or(Ok("*".into()), domain)?),
        "agent" | "task" => Target::Tool { name: "Agent".into(), argument: argument.map(Into::into) },
        "skill" => Target::Tool { name: "Skill".into(), argument: argument.map(Into::into) },
        _ if argument.is_some() => return Err("only Bash, Read, Edit, WebFetch, Agent and Skill take brackets"),
        _ if !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-*.".contains(c)) => return Err(FORMS),
        _ if let Some(rest) = name.strip_prefix("mcp__") => match rest.split_once("__").unwrap_or((rest, "*")) {
            ("", _) | (_, "") => return Err("write mcp__server or mcp__server__tool"),
            (server, tool) => Target::Mcp { server: server.into(), tool: tool.into() },
        },
        _ if could_name_a_tool(name) => Target::Tool { name: name.into(), argument: None },
        _ => return Err(FORMS),
    })
}

/// Tools are named `WebSearch` or `web_fetch`. A word such as `curl` or `.env` was meant to be in brackets.
fn could_name_a_tool(name: &str) -> bool {
    let has_form = name.starts_with(char::is_uppercase) || name.contains('_') || is_listed("* glob grep replace", name);
    has_form && !name.contains('.')
}

fn domain(argument: &str) -> Result<String, &'static str> {
    let host = argument.strip_prefix("domain:").map(|host| host.trim().trim_end_matches('.').to_ascii_lowercase());
    let is_host = |host: &String| host.chars().all(|c| c.is_ascii_alphanumeric() || "-_.*".contains(c));
    host.filter(|host| !host.is_empty() && is_host(host)).ok_or("write only a host, as in WebFetch(domain:example.com)")
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_would_match_nothing_is_refused() {
        let mistakes = "|curl|rm -rf|.env|*.pem|Bash(rm|Bash()|Bsah(rm *)|Read(!a)|Read($HOME/a)|Read(a\\b)|mcp__|\
            mcp__a__|WebFetch(example.com)|WebFetch(domain:https://example.com)|Bash(a) b|Bash(r\u{200B}m)";
        for mistake in mistakes.split('|') {
            assert!(mistake.parse::<Pattern>().is_err(), "{mistake}");
        }
    }

    #[test]
    fn other_spellings_mean_the_same() {
        let target = |text: &str| text.parse::<Pattern>().unwrap().target;
        for (one, other) in [
            ("Bash(npm test:*)", " bash (npm test *) "),
            ("Bash", "Bash(*)"),
            ("Bash(git push *)", "Bash(git\u{A0}push\u{A0}*)"),
            ("Write(a)", "Edit(a)"),
            ("Task", "Agent"),
            ("mcp__db", "mcp__db__*"),
            ("WebFetch(domain:Example.com.)", "WebFetch(domain: example.com)"),
        ] {
            assert_eq!(target(one), target(other));
        }
    }
}
