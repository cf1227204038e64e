//! Which variables a proven command may set and read.

use live_model::text::is_listed;

use super::Checked;
use super::arg::Value;
use crate::syntax::{Atom, Word};

/// Lower-case names that change how bash or zsh behaves.
const SPECIAL: &str = "aliases argv auto_resume builtins cdpath commands dirstack fignore fpath functions functrace \
    galiases histchars history historywords jobdirs jobstates jobtexts keymaps langinfo mailpath manpath mapfile match \
    mbegin mend module_path modules nameddirs options parameters patchars path pipestatus prompt psvar reply reswords \
    saliases signals status sysparams termcap terminfo userdirs usergroups watch widgets";
const SPECIAL_STARTS: [&str; 6] = ["zsh_", "zle_", "dis_", "func", "npm_", "_"];
/// Upper-case names that no shell and no listed program gives a meaning.
const PLAIN_UPPER_CASE: &str = "BASE BRANCH COMMIT COUNT DIR F FILE FILES ID MSG NAME OUT PATTERN PR REPO ROOT SHA SRC";
/// Inherited variables that hold no secret.
const PRINTABLE: &str = "? PATH OLDPWD SHELL USER LOGNAME LANG TERM TMPDIR OSTYPE CI NODE_ENV VIRTUAL_ENV";
/// Settings in front of a command that change only its output or its mode. One without `=` takes any plain word.
const HARMLESS_SETTINGS: &str = "CI NO_COLOR FORCE_COLOR CLICOLOR LC_ALL=C LC_ALL=C.UTF-8 LC_ALL=en_US.UTF-8 \
    LANG=C TZ=UTC TERM=dumb PAGER=cat GIT_PAGER=cat GH_PAGER=cat GIT_OPTIONAL_LOCKS RUST_BACKTRACE RUST_LOG \
    RUST_TEST_THREADS CARGO_TERM_COLOR CGO_ENABLED GOOS GOARCH NODE_ENV=test RAILS_ENV=test MIX_ENV=test \
    PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED";

/// The variables that the script has set on every way to this point.
#[derive(Clone, Default, PartialEq)]
pub struct Variables(Vec<(String, Value)>);

impl Variables {
    pub fn get(&self, name: &str) -> Checked<Value> {
        match self.find(name) {
            Some(value) => Ok(value.clone()),
            None if name == "HOME" => Ok(Value::Text(live_os::paths::expand_home("~"))),
            None if is_listed(PRINTABLE, name) => Ok(Value::Unknown),
            None => Err(format!("`${name}` could hold a secret")),
        }
    }

    pub fn set(&mut self, name: &str, value: Value) -> Checked {
        let is_lower_case = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
            && !name.starts_with(|c: char| c.is_ascii_digit())
            && !is_listed(SPECIAL, name)
            && !SPECIAL_STARTS.iter().any(|start| name.starts_with(start))
            && !["_functions", "_proxy"].iter().any(|ending| name.ends_with(ending));
        // Setting an exported variable changes what programs see.
        if !(is_lower_case || is_listed(PLAIN_UPPER_CASE, name)) || std::env::var_os(name).is_some() {
            return Err(format!("setting `{name}` could change what runs"));
        }
        self.forget(name);
        self.0.push((name.into(), value));
        Ok(())
    }

    pub fn forget(&mut self, name: &str) {
        self.0.retain(|(known, _)| known != name);
    }

    /// Keeps what holds in both.
    pub fn merge(&mut self, other: &Self) {
        self.0.retain_mut(|(name, value)| {
            let theirs = other.find(name);
            if theirs != Some(value) {
                *value = Value::Unknown;
            }
            theirs.is_some()
        });
    }

    fn find(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

/// Splits `name=value`. The shell neither splits nor globs the value, so it is returned as quoted.
pub fn assignment(word: &Word) -> Option<(String, Word)> {
    let letter = |atom: &Atom| if let Atom::Bare(c) = atom { Some(*c) } else { None };
    let name: String = word.iter().map_while(letter).take_while(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
    if name.is_empty() || word.get(name.len()).and_then(letter) != Some('=') {
        return None;
    }
    let quoted = |atom: &Atom| match atom.clone() {
        // These may still expand.
        Atom::Bare(c @ ('~' | '=' | ':')) => Atom::Bare(c),
        Atom::Bare(c) => Atom::Quoted(c.into()),
        Atom::Variable { name, .. } => Atom::Variable { name, is_quoted: true },
        Atom::Output { of, .. } => Atom::Output { of, is_quoted: true },
        text => text,
    };
    let value = word[name.len() + 1..].iter().map(quoted).chain([Atom::Quoted(String::new())]).collect();
    Some((name, value))
}

/// For `NAME=value` in front of a command.
pub fn is_harmless_setting(setting: &str) -> bool {
    let is_plain = |value: &str| value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_,=-".contains(&byte));
    let takes_any = |(name, value): (&str, &str)| match name {
        // zsh evaluates its value as arithmetic, which can run a command.
        "COLUMNS" => value.bytes().all(|byte| byte.is_ascii_digit()),
        _ => is_listed(HARMLESS_SETTINGS, name) && is_plain(value),
    };
    setting.split_once('=').is_some_and(|pair| is_listed(HARMLESS_SETTINGS, setting) || takes_any(pair))
}
