//! `find`, and the lists of files that it hands to other commands.

use std::path::PathBuf;

use live_model::text::is_listed;

use super::expand::Arg;
use super::glob::{is_plain, may_match};
use super::{Check, Checked};

const MAX_LISTED: usize = 20_000;
const WITHOUT_VALUE: &str = "-a -and -depth -empty -executable -prune -quit -readable -true -false -writable";
const WITH_TEXT: &str = "-amin -atime -cmin -ctime -group -iname -ipath -iregex -maxdepth -mindepth -mmin -mtime -name \
    -newermt -path -perm -regex -size -type -user -wholename";

/// At most the files that a command prints the names of.
#[derive(Clone, Default, PartialEq)]
pub struct Listing {
    pub cwd: PathBuf,
    /// The paths that are listed, with all below them if `descends`.
    pub roots: Vec<String>,
    pub descends: bool,
    /// Patterns that a name must match.
    pub names: Vec<String>,
    pub ends_with_nul: bool,
}

impl Listing {
    /// Fails on a name that the shell or `xargs` would split, expand or take for a flag.
    pub fn paths(&self, check: &mut Check) -> Checked<Vec<String>> {
        if self.cwd != check.cwd {
            return Err("it uses a list of files from another folder".into());
        }
        let mut pending: Vec<_> = self.roots.iter().map(|root| (root.clone(), self.cwd.join(root).is_dir())).collect();
        let mut paths = Vec::new();
        while let Some((path, is_folder)) = pending.pop() {
            if is_folder && self.descends {
                let entries = check.entries(&self.cwd.join(&path))?;
                let folder = path.trim_end_matches('/');
                pending.extend(entries.into_iter().map(|(name, kind)| (format!("{folder}/{name}"), kind.is_dir())));
            }
            let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            if self.names.iter().all(|pattern| may_match(pattern, name)) {
                if !is_plain(&path) || path.starts_with('-') || paths.len() == MAX_LISTED {
                    return Err("the list of files is too long, or has a name that could be misread".into());
                }
                paths.push(path);
            }
        }
        Ok(paths)
    }
}

pub struct Find<'a> {
    pub listing: Listing,
    /// Whether it prints nothing but the names in `listing`.
    pub prints_names: bool,
    /// The commands of `-exec`.
    pub commands: Vec<&'a [Arg]>,
}

pub fn parse<'a>(check: &mut Check, args: &'a [Arg]) -> Checked<Find<'a>> {
    let starts_expression = |arg: &Arg| arg.text().is_some_and(|text| text.starts_with(['-', '(', '!']));
    let (roots, mut rest) = args.split_at(args.iter().position(starts_expression).unwrap_or(args.len()));
    let mut roots = roots.iter().map(Arg::texts).collect::<Option<Vec<_>>>().ok_or("a path is not known")?.concat();
    roots.extend(roots.is_empty().then(|| ".".into()));
    for root in &roots {
        check.name(root)?;
        if root.starts_with(['(', ')', '!', ',']) {
            return Err("a path could be read as an operator".into());
        }
    }
    let listing = Listing { cwd: check.cwd.clone(), roots, descends: true, ..Listing::default() };
    let mut find = Find { listing, prints_names: true, commands: Vec::new() };
    // A name narrows the list only in a plain chain of tests, before any action.
    let (mut is_chain, mut is_negated, mut actions) = (true, false, 0);
    while let [first, after @ ..] = rest {
        let (word, value) =
            (first.text().ok_or("an argument of `find` is not known")?, after.first().and_then(Arg::text));
        rest = after;
        match (word, value) {
            ("-o" | "-or" | "(" | ")", _) => is_chain = false,
            ("!" | "-not", _) => {}
            ("-print" | "-print0" | "-ls", _) => {
                find.listing.ends_with_nul = word == "-print0";
                find.prints_names &= word != "-ls" && actions == 0;
                actions += 1;
            }
            ("-exec", _) => {
                let ends = |index: &usize| match after[*index].text() {
                    Some("+") => *index > 0 && after[*index - 1].text() == Some("{}"),
                    text => text == Some(";"),
                };
                let end = (0..after.len()).find(ends).ok_or("`-exec` has no end")?;
                // A glob or an unknown word could end the command early.
                if after[..end].iter().any(|arg| arg.text().is_none_or(|text| text == "+")) {
                    return Err("an argument of `-exec` is not known".into());
                }
                find.commands.push(&after[..end]);
                (rest, find.prints_names, actions) = (&after[end + 1..], false, actions + 1);
            }
            ("-newer", Some(path)) => rest = check.name(path).map(|_| &after[1..])?,
            ("-printf", Some(_)) => (rest, find.prints_names) = (&after[1..], false),
            (_, Some(value)) if is_listed(WITH_TEXT, word) => {
                let narrows = is_listed("-name -iname", word) && !is_negated && actions == 0;
                find.listing.names.extend(narrows.then(|| value.into()));
                rest = &after[1..];
            }
            _ if is_listed(WITHOUT_VALUE, word) => {}
            _ => return Err(format!("`find {word}` is not on live's list")),
        }
        is_negated = is_listed("! -not", word);
    }
    if !is_chain {
        find.listing.names.clear();
    }
    Ok(find)
}
