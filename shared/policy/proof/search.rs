//! Recursive searches. Each file that one could print from is checked, since any may hold credentials.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use live_model::text::is_listed;

use super::arg::Arg;
use super::arguments::Arguments;
use super::glob::{may_match, surely_matches};
use super::ignore::{Ignores, last_component};
use super::listing::Listing;
use super::table::Program;
use super::{Check, Checked, Need};

/// ripgrep's types that match only source files.
const SOURCE_TYPES: &str = "c cpp csharp css go html java js kotlin markdown md php py python rust swift ts typescript";

/// The endings of files that none of those types matches.
const DATA_ENDINGS: &str = "env envrc local development production staging test vars npmrc netrc pypirc pem key p8 p12 \
    pfx ppk jks keystore kdbx tfstate tfvars secret json yaml yml toml ini txt csv log bak";

/// Which files a search skips. The default skips none.
#[derive(Default)]
pub struct Filter {
    skips_hidden: bool,
    skips_ignored: bool,
    follows_links: bool,
    /// If there are any, a file must match one. With ripgrep, a match is searched even if it is hidden or ignored.
    only: Vec<String>,
    only_source: bool,
    not_files: Vec<String>,
    not_folders: Vec<String>,
}

impl Filter {
    pub fn of_tool(globs: &[String], skips_ignored: bool) -> Self {
        Self { skips_ignored, ..Self::default() }.with_globs(globs.iter().map(String::as_str))
    }

    pub fn through_links() -> Self {
        Self { follows_links: true, ..Self::default() }
    }

    /// Adds the values of ripgrep's `--glob`.
    fn with_globs<'a>(mut self, globs: impl Iterator<Item = &'a str>) -> Self {
        // ripgrep reads each as a line of an ignore file, so it skips blank ones and comments.
        for glob in globs.filter(|glob| !last_component(glob.trim()).is_empty() && !glob.starts_with('#')) {
            match glob.strip_prefix('!') {
                Some(excluded) => {
                    let name = excluded.strip_prefix("**/").unwrap_or(excluded);
                    self.not_files.push(name.into());
                    self.not_folders.push(name.strip_suffix('/').unwrap_or(name).into());
                    self.not_folders
                        .extend(excluded.strip_prefix("**/").and_then(|rest| rest.strip_suffix("/**")).map(Into::into));
                }
                None => {
                    // It overrides the exclusions before it.
                    (self.not_files, self.not_folders) = Default::default();
                    self.only.extend(alternatives(last_component(glob.trim_end())));
                }
            }
        }
        self
    }

    fn skips(&self, path: &Path, name: &str, is_folder: bool, ignores: &Ignores) -> bool {
        let is_excluded = if is_folder { &self.not_folders } else { &self.not_files };
        if is_excluded.iter().any(|pattern| surely_matches(pattern, name)) {
            return true;
        }
        if self.only.iter().any(|pattern| may_match(pattern, name)) {
            return false;
        }
        if !is_folder && (!self.only.is_empty() || (self.only_source && is_data_file(name))) {
            return true;
        }
        // A file of a wanted type is searched even if it is hidden.
        let is_hidden = self.skips_hidden && name.starts_with('.') && (is_folder || !self.only_source);
        (is_hidden || (self.skips_ignored && ignores.surely_hides(path, name, is_folder))) && !ignores.may_show(name)
    }
}

fn is_data_file(name: &str) -> bool {
    name.rsplit_once('.').is_none_or(|(_, ending)| is_listed(DATA_ENDINGS, ending))
}

/// `*.{ts,tsx}` as two patterns.
fn alternatives(glob: &str) -> Vec<String> {
    match glob
        .strip_suffix('}')
        .and_then(|rest| rest.split_once('{'))
        .filter(|(_, list)| !list.contains(['{', '}', '[', '\\']))
    {
        Some((start, list)) => list.split(',').map(|ending| format!("{start}{ending}")).collect(),
        None => vec![glob.into()],
    }
}

/// For a search of named paths that prints only the names of files, such as `grep -rl total src`.
pub fn listing(program: &Program, given: &Arguments, cwd: &Path) -> Option<Listing> {
    let prints_names = given.has(program.get("lists")?)
        && given.flags.iter().all(|flag| program.key_of(&flag.name, "lists selects").is_some());
    let roots = given.operands_after_program("-e --files").ok().filter(|_| prints_names)?;
    let roots: Vec<_> = roots.into_iter().map(String::from).collect();
    // A glob may match nothing, and with no path the search starts from its folder.
    let are_named = !roots.is_empty() && given.operands.iter().all(|operand| operand.text().is_some());
    let included = given.values("--include").ok().filter(|patterns| patterns.len() == 1 && !given.has("--exclude"));
    let names = included.into_iter().flatten().map(|pattern| last_component(pattern).into()).collect();
    // The user's settings can add to ripgrep's output.
    (are_named && std::env::var_os("RIPGREP_CONFIG_PATH").is_none()).then(|| Listing {
        cwd: cwd.to_owned(),
        roots,
        names,
        descends: true,
        skips_folders: true,
        ..Listing::default()
    })
}

impl Check<'_> {
    pub fn search(&mut self, path: &str, filter: &Filter) -> Checked {
        let root = self.read(path)?;
        if !root.is_dir() {
            return Ok(());
        }
        let ignores =
            if filter.skips_ignored || filter.skips_hidden { Ignores::above(&root) } else { Ignores::default() };
        let (mut pending, mut seen) = (vec![(root, Rc::new(ignores))], HashSet::<PathBuf>::new());
        while let Some((folder, mut ignores)) = pending.pop() {
            if folder.starts_with(self.site.state) {
                return Err(format!("`{path}` holds live's own state"));
            }
            let entries = self.entries(&folder)?;
            if (filter.skips_ignored || filter.skips_hidden)
                && entries.iter().any(|(name, _)| Ignores::is_changed_by(name))
            {
                Rc::make_mut(&mut ignores).enter(&folder, |wanted| entries.iter().any(|(name, _)| name == wanted));
            }
            for (name, kind) in entries {
                let mut entry = folder.join(&name);
                let is_folder = kind.is_dir() || (kind.is_symlink() && filter.follows_links && entry.is_dir());
                // Git's objects are compressed, and there are many.
                let is_objects = name == "objects" && folder.ends_with(".git");
                if (kind.is_symlink() && !filter.follows_links)
                    || is_objects
                    || filter.skips(&entry, &name, is_folder, &ignores)
                {
                    continue;
                }
                if kind.is_symlink() {
                    entry = self.read(&entry.to_string_lossy())?;
                }
                if !is_folder {
                    self.show(&entry);
                } else if !kind.is_symlink() || seen.insert(entry.clone()) {
                    pending.push((entry, ignores.clone()));
                }
            }
            // One is enough to ask.
            if matches!(self.needs.last(), Some(Need::Credentials(_))) && !self.site.patterns.guards_paths() {
                break;
            }
        }
        Ok(())
    }

    pub fn grep(&mut self, given: &Arguments) -> Checked {
        let paths = given.operands_after_program("-e --regexp")?;
        if !given.has("-r -R --recursive") {
            return paths.iter().filter(|path| **path != "-").try_for_each(|path| self.read(path).map(drop));
        }
        let (only, not_files) = (given.values("--include")?, given.values("--exclude")?);
        let owned = |values: Vec<&str>| values.into_iter().map(String::from).collect();
        // With both kinds, the last that matches wins, and the first decides for all other files.
        let first = given.flags.iter().find(|flag| is_listed("--include --exclude", &flag.name));
        let (only, not_files) = match first.is_some_and(|flag| flag.name == "--include") {
            true => (only, Vec::new()),
            false => (Vec::new(), if only.is_empty() { not_files } else { Vec::new() }),
        };
        let filter = Filter {
            follows_links: given.has("-R"),
            only: owned(only.into_iter().map(last_component).collect()),
            not_files: owned(not_files),
            not_folders: owned(given.values("--exclude-dir")?),
            ..Filter::default()
        };
        self.search_all(&paths, &filter)
    }

    /// `has_input` is true in a pipeline, where ripgrep searches its input unless it is given a path.
    pub fn ripgrep(&mut self, given: &Arguments, has_input: bool) -> Checked {
        let settings = std::env::var_os("RIPGREP_CONFIG_PATH").filter(|path| !path.is_empty());
        if settings
            .as_ref()
            .is_some_and(|path| self.resolve(&path.to_string_lossy()).is_ok_and(|real| self.is_inside(&real)))
        {
            return Err("the project holds ripgrep's settings".into());
        }
        if given.has("--files") {
            let paths = given
                .operands
                .iter()
                .map(Arg::texts)
                .collect::<Option<Vec<_>>>()
                .ok_or("a path is not known")?
                .concat();
            let default = paths.is_empty().then_some(".");
            return paths.iter().map(String::as_str).chain(default).try_for_each(|path| self.name(path).map(drop));
        }
        let paths = given.operands_after_program("-e --regexp")?;
        if paths.is_empty() && has_input {
            return Ok(());
        }
        let types = given.values("-t --type")?;
        let only_source = !types.is_empty() && types.iter().all(|name| is_listed(SOURCE_TYPES, name));
        // A type matches hidden files too, and the user's settings may turn on anything.
        let is_default = settings.is_none() && !given.has("-u --unrestricted");
        let filter = Filter {
            skips_hidden: is_default && !given.has("--hidden -.") && (types.is_empty() || only_source),
            skips_ignored: is_default && !given.has("--no-ignore --no-ignore-vcs"),
            follows_links: settings.is_some(),
            only_source: only_source && settings.is_none(),
            ..Filter::default()
        };
        self.search_all(&paths, &filter.with_globs(given.values("-g --glob")?.into_iter()))
    }

    fn search_all(&mut self, paths: &[&str], filter: &Filter) -> Checked {
        paths.iter().copied().chain(paths.is_empty().then_some(".")).try_for_each(|path| self.search(path, filter))
    }
}
