//! git. Even `git status` runs programs that the repository's settings name, and a patch shows any tracked file.

mod config;
mod index;
mod shown;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use live_os::paths;

use super::arg::{Arg, Value};
use super::arguments::{Arguments, Flag};
use super::credentials::{git_config_has_secret, small_file};
use super::glob::may_match;
use super::listing::Listing;
use super::{Check, Checked, Need};
use config::Setting;

const MAX_SUBMODULE_DEPTH: usize = 4;
/// The mode of a submodule in the index.
const GITLINK: u32 = 0o160000;

struct Repository {
    root: PathBuf,
    /// Its `.git` folder, or a linked worktree's own part of that.
    own: PathBuf,
    /// The `.git` folder that all worktrees share.
    common: PathBuf,
}

impl Repository {
    /// The one that git would use in `folder`.
    fn around(folder: &Path) -> Checked<Option<Self>> {
        for root in folder.ancestors() {
            // A clone can bring a folder that git takes for a bare repository, with settings of its own.
            if has_head(root) {
                return Err("git could take this folder for a repository of its own".into());
            }
            if root.join(".git").exists() {
                return Self::at(root).map(Some);
            }
        }
        Ok(None)
    }

    fn at(root: &Path) -> Checked<Self> {
        let follow = |from: &Path, text: &str| paths::resolve_exactly(&from.join(text.trim_end_matches(['\r', '\n'])));
        let pointer = small_file(&root.join(".git"));
        let own =
            follow(root, pointer.as_deref().map_or(Some(".git"), |text| text.strip_prefix("gitdir: ")).unwrap_or("/"));
        let common =
            own.as_ref().and_then(|own| follow(own, small_file(&own.join("commondir")).as_deref().unwrap_or(".")));
        // Git would pass over a broken one, and use another further up.
        let is_whole = |(own, common): &(PathBuf, PathBuf)| {
            let is_head = |head: String| head.starts_with("ref: refs/") || head.trim_end().len() == 40;
            small_file(&own.join("HEAD")).is_some_and(is_head)
                && ["objects", "refs"].iter().all(|part| common.join(part).is_dir())
        };
        match own.zip(common) {
            Some((own, common)) if is_whole(&(own.clone(), common.clone())) || !has_repository_above(root) => {
                Ok(Self { root: root.to_owned(), own, common })
            }
            _ => Err("live cannot tell which repository git would use".into()),
        }
    }

    fn config_files(&self) -> [PathBuf; 2] {
        [self.common.join("config"), self.own.join("config.worktree")]
    }

    fn settings(&self) -> Checked<Vec<Setting>> {
        let files = self.config_files();
        let read = |path: &PathBuf| small_file(path).and_then(|text| config::parse(&text));
        let settings: Option<Vec<_>> = files.iter().filter(|path| path.exists()).map(read).collect();
        settings.map(|settings| settings.concat()).ok_or_else(|| "live cannot read the repository's settings".into())
    }

    fn hook_folders(&self, settings: &[Setting]) -> Vec<PathBuf> {
        let named = settings.iter().filter(|setting| setting.key == "core.hookspath");
        named.map(|setting| paths::resolve(&self.root, &setting.value)).chain([self.common.join("hooks")]).collect()
    }

    /// Fails if a reading command could run a program, or read another folder. `scans_files` is for a command that
    /// compares the working tree, which it also does in each submodule.
    fn require_passive(&self, scans_files: bool, depth: usize) -> Checked {
        let settings = self.settings()?;
        let is_own_root = |setting: &Setting| {
            setting.key == "core.worktree" && paths::resolve(&self.own, &setting.value) == self.root
        };
        if let Some(setting) = settings.iter().find(|setting| !setting.is_passive() && !is_own_root(setting)) {
            return Err(format!("the repository sets `{}`, which could make git run a program", setting.key));
        }
        if !scans_files {
            return Ok(());
        }
        if self.hook_folders(&settings).iter().any(|folder| folder.join("post-index-change").exists()) {
            return Err("the repository has a hook that git runs when it refreshes its index".into());
        }
        for root in self.submodules()? {
            if depth == MAX_SUBMODULE_DEPTH {
                return Err("the repository's submodules are nested too deeply".into());
            }
            Self::at(&root)?.require_passive(true, depth + 1)?;
        }
        Ok(())
    }

    /// Those that are checked out.
    fn submodules(&self) -> Checked<Vec<PathBuf>> {
        let mut roots = Vec::new();
        index::read(&self.own, |mode, path| {
            roots.extend((mode == GITLINK).then(|| self.root.join(OsStr::from_bytes(path))))
        })?;
        roots.retain(|root| root.join(".git").exists());
        Ok(roots)
    }

    /// The paths in the index, from the root.
    fn tracked(&self) -> Checked<Vec<String>> {
        let mut paths = Vec::new();
        index::read(&self.own, |_, path| paths.push(String::from_utf8_lossy(path).into_owned()))?;
        Ok(paths)
    }
}

fn has_repository_above(root: &Path) -> bool {
    root.ancestors().skip(1).any(|folder| folder.join(".git").exists() || has_head(folder))
}

/// Git also takes a link that leads nowhere.
fn has_head(folder: &Path) -> bool {
    folder.join("HEAD").symlink_metadata().is_ok_and(|found| !found.is_dir())
}

/// The places from which the project's repository takes hooks and settings.
pub fn own_paths(project: &Path) -> Vec<PathBuf> {
    let Ok(repository) = Repository::at(project) else { return Vec::new() };
    let settings = repository.settings().unwrap_or_default();
    let included = settings.iter().filter(|setting| setting.key.starts_with("include"));
    let included = included.map(|setting| paths::resolve(&repository.common, &setting.value));
    // The folder of hooks is often a link into the project.
    let hooks = repository.hook_folders(&settings).into_iter().map(|folder| paths::resolve(&folder, "."));
    let hooks: Vec<_> = hooks.collect();
    let linked = hooks.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let linked = linked
        .filter(|hook| hook.file_type().is_ok_and(|kind| kind.is_symlink()))
        .map(|hook| paths::resolve(&hook.path(), "."));
    linked.chain(included).chain(hooks.clone()).chain([repository.own.clone(), repository.common.clone()]).collect()
}

impl Check<'_> {
    /// `purpose` comes from the table, and says what the verb looks at. Gives what the command prints.
    pub fn git(&mut self, purpose: &str, verb: &str, given: &Arguments, args: &[Arg]) -> Checked<Value> {
        if ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().any(|name| std::env::var_os(name).is_some()) {
            return Err("the environment points git elsewhere".into());
        }
        let repository = Repository::around(&self.cwd)?;
        let root = repository.as_ref().map_or(&self.cwd, |repository| &repository.root).clone();
        if purpose == "changes" {
            return self
                .is_inside(&root)
                .then_some(Value::Unknown)
                .ok_or("its repository is outside the project".into());
        }
        self.name(&root.to_string_lossy())?;
        self.revisions_and_paths(&root, given)?;
        // The command cannot start there.
        if !self.cwd.is_dir() && !self.follows_change {
            return Ok(Value::Unknown);
        }
        let Some(repository) = repository else {
            // Outside a repository, `git diff a b` compares any two files or folders.
            return (verb != "diff"
                || matches!(given.operands[..], [] | [Arg::Text(_)])
                || given.operands.iter().all(|operand| {
                    operand.text().is_some_and(|path| !self.follows_change && !self.cwd.join(path).exists())
                }))
            .then_some(Value::Unknown)
            .ok_or("it compares files outside a repository".into());
        };
        repository.require_passive(["tree", "diff", "grep", "blame"].contains(&purpose), 0)?;
        match purpose {
            "diff" | "log" | "show" | "grep" | "blame" => shown::check(self, &repository, purpose, given, args)?,
            "remotes" => {
                let own = ["~/.gitconfig", "~/.config/git/config"].map(|path| PathBuf::from(paths::expand_home(path)));
                let has_secret = |path: &PathBuf| small_file(path).is_some_and(|text| git_config_has_secret(&text));
                self.needs
                    .extend(own.into_iter().chain(repository.config_files()).find(has_secret).map(Need::Credentials));
            }
            _ => {}
        }
        let words = args.iter().map(|arg| arg.text().map(String::from)).collect::<Option<Vec<_>>>();
        let prints_name = ["merge-base", "rev-parse"].contains(&verb) || given.has("--show-current");
        Ok(match verb {
            _ if prints_name
                && !self.follows_change
                && let Some(words) = words =>
            {
                Value::OfGit(Rc::new((self.cwd.clone(), [verb.into()].into_iter().chain(words).collect())))
            }
            "ls-files"
                if given.flags.iter().all(|flag| flag.name == "-z") && self.cwd == root && !self.follows_change =>
            {
                listed_files(&repository, given)?
            }
            _ => Value::Unknown,
        })
    }

    /// Each operand may be a revision, a path or `REVISION:PATH`.
    fn revisions_and_paths(&mut self, root: &Path, given: &Arguments) -> Checked {
        let is_plain = |text: &str| {
            // `%G?` and `%(signature)` run gpg, and `%(raw)` prints any object.
            let is_unsafe = |after: &str| {
                let field = after.trim_start_matches(['-', '+', ' ', '(', '*']);
                ["G", "signature", "raw"].iter().any(|start| field.starts_with(start))
            };
            !text.split('%').skip(1).any(is_unsafe) && !text.contains("signature")
        };
        // A value that looks like a flag would be taken for one when git is asked what it shows.
        let is_clear = |flag: &Flag| match &flag.value {
            Some(value) => {
                value.text().is_some_and(|text| is_plain(text) && !(flag.kind == "text" && text.starts_with('-')))
            }
            None => true,
        };
        if !given.flags.iter().all(is_clear) {
            return Err("a value is not known, or makes git check signatures or print an object".into());
        }
        for operand in &given.operands {
            for text in operand.texts().ok_or("an operand of git is not known")? {
                // Git goes by the text, and compares any two files once one of them seems to be outside.
                let written = self.cwd.join(text);
                let steps_out = |start: &Path| start.ends_with("..") && !paths::without_dots(start).starts_with(root);
                if !self.resolve(text)?.starts_with(root)
                    || !paths::without_dots(&written).starts_with(root)
                    || written.ancestors().any(steps_out)
                {
                    return Err(format!("`{text}` is outside the repository"));
                }
            }
        }
        Ok(())
    }
}

/// The one line that a proven git command prints.
pub fn answer(folder: &Path, args: &[String]) -> Option<String> {
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    let output = shown::run(folder, &args, "").ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim_end_matches('\n').into())
}

/// At most what `git ls-files` prints in the root.
fn listed_files(repository: &Repository, given: &Arguments) -> Checked<Value> {
    let is_simple = |spec: &&str| {
        !spec.starts_with([':', '/'])
            && !spec.contains("//")
            && !spec.split('/').any(|part| part == "." || part == "..")
    };
    let Some(specs) = given.operands.iter().map(|operand| operand.text().filter(is_simple)).collect::<Option<Vec<_>>>()
    else {
        return Ok(Value::Unknown);
    };
    let matches = |path: &String| {
        specs.is_empty() || specs.iter().any(|spec| may_match(&format!("{}*", spec.trim_end_matches('/')), path))
    };
    // Git prints other names in quotes.
    let roots: Vec<_> = repository.tracked()?.into_iter().filter(matches).collect();
    let is_plain = roots.iter().all(|path| path.is_ascii() && !path.is_empty());
    Ok(if is_plain {
        Value::Files(Rc::new(Listing {
            cwd: repository.root.clone(),
            roots,
            ends_with_nul: given.has("-z"),
            ..Listing::default()
        }))
    } else {
        Value::Unknown
    })
}
