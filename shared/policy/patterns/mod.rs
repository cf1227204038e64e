//! Matching a call against the patterns of policy files and `live rules add`.
//!
//! An allow matches only what it spells out. An ask or a deny also matches other ways of doing the same.

mod command;
mod paths;
mod reach;
mod runs;
#[cfg(test)]
mod tests;
mod wildcard;

use std::cell::OnceCell;
use std::path::Path;

use live_model::call::{Action, Call};
use live_model::pattern::{List, Listed, Target};
use live_model::text::is_listed;
use live_os::paths::resolve;

use crate::chosen::{Patterns, Restriction};
use crate::proof::is_known_program;
use crate::spelling;
use command::{CommandPattern, name_of};
use paths::PathPattern;
use reach::{Reach, Use, texts};
use runs::{Run, Runs};

const FETCHERS: &str = "curl wget http https xh aria2c git gh nc ssh scp";
/// How far into an unknown program's words another command is looked for.
const MAX_WRAPPER_WORDS: usize = 16;

/// The pattern name of an agent's own tool, such as `WebSearch`, and the field of its input that goes in the brackets.
pub type KnownAs = (&'static str, &'static str);

/// The patterns in force, for one call.
pub struct Matcher<'a> {
    listed: &'a [Listed],
    paths: Vec<(&'a Listed, PathPattern)>,
    mistake: Option<&'a str>,
    known_as: Option<KnownAs>,
    runs: OnceCell<Runs>,
    reach: OnceCell<Reach>,
}

impl<'a> Matcher<'a> {
    /// Relative paths start at `root`. With a `mistake` in a file every call asks, since a deny may be missing.
    pub fn new(listed: &'a [Listed], root: &Path, mistake: Option<&'a str>, known_as: Option<KnownAs>) -> Self {
        let mut paths = Vec::new();
        for rule in listed {
            if let Target::Read(path) | Target::Edit(path) = &rule.pattern.target {
                let compiled = PathPattern::compile(path, root, rule.list != List::Allow);
                paths.extend(compiled.into_iter().map(|pattern| (rule, pattern)));
            }
        }
        Self { listed, paths, mistake, known_as, runs: OnceCell::new(), reach: OnceCell::new() }
    }

    fn allows(&self) -> impl Iterator<Item = &'a Listed> {
        self.listed.iter().filter(|rule| rule.list == List::Allow)
    }

    fn restrictions(&self) -> impl Iterator<Item = &'a Listed> {
        self.listed.iter().filter(|rule| rule.list != List::Allow)
    }

    /// The restrictions on using a path in this way. What may not be read may not be changed either.
    fn guards(&self, writes: bool) -> impl Iterator<Item = &(&'a Listed, PathPattern)> {
        self.paths.iter().filter(move |(rule, _)| rule.list != List::Allow && (writes || !is_about_edits(rule)))
    }

    fn runs(&self, call: &Call) -> Option<&Runs> {
        let Action::Command { command, .. } = &call.action else { return None };
        Some(self.runs.get_or_init(|| Runs::of(command)))
    }

    fn reach(&self, call: &Call) -> &Reach {
        self.reach.get_or_init(|| match self.runs(call) {
            _ if !self.guards_paths() => Reach::default(),
            Some(runs) => Reach::of_script(runs, &call.cwd),
            None => Reach::of_tool(call, self.is_known_as("Read")),
        })
    }

    fn is_known_as(&self, name: &str) -> bool {
        self.known_as.is_some_and(|(known, _)| known == name)
    }

    /// Whether a pattern names the call's tool. One with brackets is matched against the tool's input.
    fn names_tool(&self, rule: &'a Listed, call: &Call) -> bool {
        match (&rule.pattern.target, &call.action) {
            (Target::Mcp { server, tool }, Action::Mcp { server: given_server, tool: given_tool, .. }) => {
                // Agents differ in which characters of a name they replace, and in where they take a server's to end.
                let plain = |name: &str| name.replace("__", "_").replace(['-', '.'], "_");
                let whole = |server, tool| plain(&format!("{server}_{tool}"));
                (wildcard::text(&plain(server), &plain(given_server))
                    && wildcard::text(&plain(tool), &plain(given_tool)))
                    || (rule.list != List::Allow
                        && wildcard::text(&whole(server, tool), &whole(given_server, given_tool)))
            }
            (Target::Tool { name, argument }, _) => {
                let holds =
                    |field: &str, wanted| call.input[field].as_str().is_some_and(|given| wildcard::text(wanted, given));
                let fits = |wanted: &'a String| {
                    let by_name = wanted.split_once(':').filter(|_| rule.list != List::Allow);
                    let field = self.known_as.map_or("", |(_, field)| field);
                    holds(field, wanted.trim_end_matches(" *").trim_end_matches(":*"))
                        || holds(field, wanted)
                        || by_name.is_some_and(|(field, wanted)| holds(field, wanted))
                };
                (wildcard::text(name, &call.tool) || self.is_known_as(name)) && argument.as_ref().is_none_or(fits)
            }
            _ => false,
        }
    }

    /// The addresses that a call may fetch.
    fn addresses<'c>(&'c self, call: &'c Call) -> Vec<&'c str> {
        match (&call.action, self.runs(call)) {
            (Action::Fetch { url }, _) => vec![url],
            (_, Some(runs)) => {
                let commands = runs.commands.iter().filter_map(|run| run.words.split_first());
                let fetching = commands.filter(|(program, _)| is_listed(FETCHERS, &name_of(program)));
                // Text such as a commit's message is no address.
                let starts_as_address =
                    |arg: &&str| arg.trim_start().split_once(' ').is_none_or(|(first, _)| first.contains("://"));
                fetching.flat_map(|(_, args)| args).map(String::as_str).filter(starts_as_address).collect()
            }
            (action, _) if matches!(action, Action::Mcp { .. }) || self.is_known_as("WebFetch") => {
                let words = texts(&call.input).into_iter().flat_map(str::split_whitespace);
                words.filter(|word| word.contains("://")).collect()
            }
            _ => Vec::new(),
        }
    }

    fn restricts(&self, rule: &'a Listed, call: &Call) -> bool {
        let fetches = matches!(call.action, Action::Fetch { .. }) || self.is_known_as("WebFetch");
        match (&rule.pattern.target, self.runs(call)) {
            (Target::Command(written), Some(runs)) => {
                let pattern = CommandPattern::new(written);
                written == "*"
                    || runs.surely_match(&pattern)
                    || runs.sources.iter().any(|source| pattern.matches_source(source))
            }
            (Target::Domain(domain), _) if domain == "*" => fetches,
            (Target::Domain(domain), _) => {
                let below = format!("*.{domain}");
                let mut hosts = self.addresses(call).into_iter().filter_map(host);
                hosts.any(|host| wildcard::text(domain, &host) || wildcard::text(&below, &host))
            }
            _ => self.names_tool(rule, call),
        }
    }

    /// Whether a restriction could match, if only the call's text showed all that it does.
    fn may_restrict(&self, rule: &Listed, call: &Call) -> bool {
        match (&rule.pattern.target, self.runs(call), &call.action) {
            (Target::Command(written), Some(runs), _) => {
                let pattern = CommandPattern::new(written);
                let could_match = |words: &[String]| match words.iter().position(|word| runs.is_computed(word)) {
                    Some(unknown) => pattern.could_restrict(&words[..unknown]),
                    None => false,
                };
                // An unknown program may run the rest of its words.
                let could_wrap = |words: &[String]| {
                    words.first().is_some_and(|first| !is_known_program(&name_of(first)))
                        && (1..words.len().min(MAX_WRAPPER_WORDS)).any(|start| pattern.restricts(&words[start..]))
                };
                let could_be = |run: &Run| {
                    pattern.restricts(&pattern.with_globs_matched(&run.words))
                        || could_match(&run.words)
                        || (!run.wraps && could_wrap(&run.words))
                };
                runs.is_unclear || runs.commands.iter().any(could_be)
            }
            (Target::Domain(_), Some(runs), _) => {
                // curl expands braces and brackets, and decodes `%2e`.
                let is_disguised = |address: &str| {
                    let authority = authority(address);
                    address.contains("://") || (authority.contains('.') && authority.contains(['{', '[', '%']))
                };
                runs.is_unclear
                    || self.addresses(call).into_iter().any(|address| host(address).is_none() && is_disguised(address))
            }
            (Target::Read(_) | Target::Edit(_), Some(runs), _) => runs.is_unclear,
            (Target::Domain(_), _, Action::Fetch { url }) => host(url).is_none(),
            _ => false,
        }
    }
}

impl Patterns for Matcher<'_> {
    fn restriction(&self, call: &Call) -> Option<Restriction> {
        let mistake =
            self.mistake.map(|mistake| Restriction::Ask(format!("nothing passes until this is mended: {mistake}")));
        if self.restrictions().next().is_none() {
            return mistake;
        }
        let by_path =
            self.reach(call).paths.iter().filter_map(|(path, how)| self.guards_path(path, *how == Use::Writes));
        let matched = self.restrictions().filter(|rule| self.restricts(rule, call)).map(restriction);
        matched.chain(by_path).max().or(mistake).or_else(|| {
            let rule = self.restrictions().find(|rule| self.may_restrict(rule, call))?;
            Some(Restriction::Ask(format!("it cannot be told whether this matches {}", rule.label())))
        })
    }

    fn restricts_words(&self, words: &[String]) -> Option<Restriction> {
        let runs = OnceCell::new();
        let restricts = |rule: &&Listed| {
            let Target::Command(written) = &rule.pattern.target else { return false };
            runs.get_or_init(|| Runs::of_words(words)).surely_match(&CommandPattern::new(written))
        };
        self.restrictions().filter(restricts).map(restriction).max()
    }

    fn doubt(&self, call: &Call) -> Option<String> {
        let reach = self.reach(call);
        let (rule, _) = self.guards(true).find(|(rule, pattern)| {
            let mut trees = reach.trees.iter().filter(|(_, how)| *how == Use::Writes || !is_about_edits(rule));
            reach.is_unclear
                || reach.paths.iter().any(|(path, how)| *how == Use::Mentions && pattern.covers(path))
                || trees.any(|(folder, _)| pattern.lies_below(folder))
        })?;
        Some(format!("it may reach a file that matches {}", rule.label()))
    }

    fn allows_call(&self, call: &Call) -> Option<String> {
        let allows_path = |path: &str, writes| self.allows_path(&resolve(&call.cwd, path), writes);
        let allowing = match &call.action {
            Action::Command { .. } => None,
            _ if spelling::doubt(call).is_some() => None,
            Action::Edit { files } => {
                return files.iter().map(|file| allows_path(&file.path, true)).collect::<Option<Vec<_>>>()?.pop();
            }
            action if action.only_reads() => return allows_path(action.read_path()?, false),
            Action::Fetch { url } => {
                let is_plain = (url.starts_with("https://") || url.starts_with("http://")) && !url.contains('\\');
                let host = host(url).filter(|_| is_plain)?;
                self.allows().find(
                    |rule| matches!(&rule.pattern.target, Target::Domain(domain) if wildcard::text(domain, &host)),
                )
            }
            _ => self.allows().find(|rule| self.names_tool(rule, call)),
        };
        allowing.map(Listed::label)
    }

    fn allows_words(&self, words: &[String]) -> Option<String> {
        let allows = |rule: &&Listed| matches!(&rule.pattern.target, Target::Command(written) if CommandPattern::new(written).allows(words));
        self.allows().find(allows).map(Listed::label)
    }

    fn allows_path(&self, real: &Path, writes: bool) -> Option<String> {
        let mut allowing =
            self.paths.iter().filter(|(rule, _)| rule.list == List::Allow && (!writes || is_about_edits(rule)));
        allowing.find(|(_, pattern)| pattern.covers(real)).map(|(rule, _)| rule.label())
    }

    fn guards_path(&self, real: &Path, writes: bool) -> Option<Restriction> {
        self.guards(writes).filter(|(_, pattern)| pattern.covers(real)).map(|(rule, _)| restriction(rule)).max()
    }

    fn guards_paths(&self) -> bool {
        self.guards(true).next().is_some()
    }
}

fn is_about_edits(rule: &Listed) -> bool {
    matches!(rule.pattern.target, Target::Edit(_))
}

fn restriction(rule: &Listed) -> Restriction {
    if rule.list == List::Deny { Restriction::Deny(rule.label()) } else { Restriction::Ask(rule.label()) }
}

fn authority(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    rest.split(['/', '\\', '?', '#']).next().unwrap_or_default()
}

/// The host of an address, if every client would read the same one.
fn host(address: &str) -> Option<String> {
    let host = authority(address).rsplit('@').next()?.split(':').next()?.trim_end_matches(['.', ',', ')']);
    let is_plain = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    is_plain.then(|| host.to_ascii_lowercase())
}
