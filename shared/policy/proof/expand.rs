//! Turning words into the arguments that a program could get.

use std::rc::Rc;

use super::arg::{Arg, Value};
use super::variables::Variables;
use super::{Check, Checked, git, glob};
use crate::syntax::{Atom, List, Word};

const MAX_BRACE_WORDS: usize = 256;
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

pub struct Expander<'a> {
    pub check: Check<'a>,
    pub variables: &'a Variables,
    /// What each substitution prints.
    pub outputs: Vec<(*const List, Value)>,
    pub lists_files: bool,
}

impl Expander<'_> {
    pub fn words(&mut self, words: &[Word]) -> Checked<Vec<Arg>> {
        let (mut args, mut bytes) = (Vec::new(), 0);
        for word in words {
            for word in expand_braces(word)? {
                let arg = self.word(&word)?;
                bytes += arg.texts().unwrap_or_default().iter().map(String::len).sum::<usize>();
                if bytes > MAX_ARGUMENT_BYTES {
                    return Err("its arguments are too long to prove".into());
                }
                args.push(arg);
            }
        }
        Ok(args)
    }

    fn word(&mut self, word: &[Atom]) -> Checked<Arg> {
        let (mut text, word) = expand_tilde(word)?;
        let mut pattern = glob::escape(&text);
        let (mut known_bytes, mut splits) = (None, false);
        for (index, atom) in word.iter().enumerate() {
            let (value, is_quoted) = match atom {
                // zsh still expands these after values that are empty.
                Atom::Bare(c @ ('~' | '='))
                    if index > 0 && (text.is_empty() || *c == '~' && text.ends_with([':', '='])) =>
                {
                    return Err(format!("a `{c}` that only some shells expand"));
                }
                Atom::Bare(c) => {
                    text.push(*c);
                    pattern.push(*c);
                    continue;
                }
                Atom::Quoted(quoted) => (Value::Text(quoted.clone()), true),
                Atom::Variable { name, is_quoted } if name == "PWD" => (self.check.shell_folder(), *is_quoted),
                Atom::Variable { name, is_quoted } => (self.variables.get(name)?, *is_quoted),
                Atom::Output { of, is_quoted } => (self.output(of), *is_quoted),
            };
            match value {
                // bash splits and globs an unquoted value, and zsh does not.
                Value::Text(value) if is_quoted || glob::is_plain(&value) => {
                    pattern.push_str(&glob::escape(&value));
                    text.push_str(&value);
                }
                Value::Text(value) if glob::is_pattern(&value) => {
                    return Err("a value that bash takes for a glob".into());
                }
                Value::Files(listing) if word.len() == 1 && !is_quoted && text.is_empty() && !listing.ends_with_nul => {
                    self.lists_files = true;
                    return listing.paths(&mut self.check).map(Arg::Listed);
                }
                _ => {
                    known_bytes.get_or_insert(text.len());
                    splits |= !is_quoted;
                }
            }
            if text.len() > MAX_ARGUMENT_BYTES {
                return Err("its arguments are too long to prove".into());
            }
        }
        let is_pattern = glob::is_pattern(&pattern);
        match known_bytes {
            _ if is_pattern && known_bytes.is_some() => Err("a glob with an unknown part".into()),
            _ if splits => Ok(Arg::Anything),
            Some(length) => Ok(Arg::Starting(text[..length].into())),
            None if is_pattern => {
                self.lists_files = true;
                let mut paths = glob::expand(&mut self.check, &pattern)?;
                if paths.is_empty() {
                    return Ok(Arg::Text(text));
                }
                // The shell may match fewer, and bash passes the word on if it matches none.
                if text.contains("..") || !paths.iter().any(|path| glob::surely_expands_to(&pattern, path)) {
                    paths.push(text);
                }
                match paths.iter().find(|path| path.starts_with('-')) {
                    Some(_) => Err("a glob matches a name that would be read as a flag".into()),
                    None => Ok(Arg::Paths(paths)),
                }
            }
            None => Ok(Arg::Text(text)),
        }
    }

    fn output(&self, list: &Rc<List>) -> Value {
        match self.outputs.iter().find(|(of, _)| *of == Rc::as_ptr(list)) {
            Some((_, Value::OfGit(query))) => git::answer(&query.0, &query.1).map_or(Value::Unknown, Value::Text),
            Some((_, Value::Text(text))) => Value::Text(text.trim_end_matches('\n').into()),
            found => found.map_or(Value::Unknown, |(_, value)| value.clone()),
        }
    }
}

/// The home folder for a leading `~`, and the rest of the word.
fn expand_tilde(word: &[Atom]) -> Checked<(String, &[Atom])> {
    // Shells differ on `a=~/x`, and zsh turns `=ls` into that program's path.
    let expands_inside = word.windows(2).any(|pair| matches!(pair, [Atom::Bare('=' | ':'), Atom::Bare('~')]));
    match word {
        _ if expands_inside => Err("a `~` that only some shells expand".into()),
        [Atom::Bare('~')] | [Atom::Bare('~'), Atom::Bare('/'), ..] => {
            Ok((live_os::paths::expand_home("~"), &word[1..]))
        }
        [Atom::Bare('='), Atom::Bare('='), ..] | [Atom::Bare('=')] => Ok((String::new(), word)),
        [Atom::Bare(c @ ('~' | '=')), ..] => Err(format!("a word that starts with `{c}` may name another place")),
        _ => Ok((String::new(), word)),
    }
}

/// Expands `{a,b}`. Ranges, nested braces and empty results are left to a person.
fn expand_braces(word: &[Atom]) -> Checked<Vec<Word>> {
    let is = |wanted: char| move |atom: &Atom| matches!(atom, Atom::Bare(c) if *c == wanted);
    let unproven = || "braces that live does not expand".to_owned();
    let (mut words, mut rest) = (vec![Word::new()], word);
    while let Some(open) = rest.iter().position(is('{')) {
        let close = open + rest[open..].iter().position(is('}')).ok_or_else(unproven)?;
        let inside = &rest[open + 1..close];
        let is_simple = |atom: &Atom| matches!(atom, Atom::Bare(c) if *c != '{');
        let is_range = inside.windows(2).any(|pair| pair.iter().all(is('.')));
        // bash looks past `{a}` for a later `}` that makes a list.
        let is_list = inside.iter().any(is(','));
        let after = &rest[close + 1..];
        let is_unclear = after.iter().position(is('}')).is_some_and(|end| !after[..end].iter().any(is('{')));
        if !inside.iter().all(is_simple) || (is_range && !is_list) || is_unclear {
            return Err(unproven());
        }
        let choices: Vec<_> = if is_list { inside.split(is(',')).collect() } else { vec![&rest[open..=close]] };
        // `$a{b,c}` would become `$ab` in bash.
        if words.len() * choices.len() > MAX_BRACE_WORDS || (is_list && word.iter().any(|atom| !is_literal(atom))) {
            return Err(unproven());
        }
        let joined =
            |start: &Word| choices.iter().map(|choice| [start, &rest[..open], choice].concat()).collect::<Vec<_>>();
        words = words.iter().flat_map(joined).collect();
        rest = after;
    }
    words.iter_mut().for_each(|word| word.extend_from_slice(rest));
    if words.iter().any(Vec::is_empty) { Err(unproven()) } else { Ok(words) }
}

fn is_literal(atom: &Atom) -> bool {
    matches!(atom, Atom::Bare(_) | Atom::Quoted(_))
}
