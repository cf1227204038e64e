//! Globs. Expansion finds every path that bash or zsh could match, under their usual options too: hidden files,
//! either case, a recursive `**`, and zsh's extended `^`, `#` and `~`.

use std::ffi::CString;

use super::{Check, Checked};

const MAX_MATCHES: usize = 10_000;
const SPECIAL: [char; 7] = ['*', '?', '[', '^', '#', '~', '\\'];

pub fn escape(text: &str) -> String {
    text.chars().flat_map(|c| SPECIAL.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}

/// Whether unquoted text would stay one unchanged word.
pub fn is_plain(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./+,:@%=".contains(c))
}

/// The characters of a pattern, each with whether it is escaped.
fn characters(pattern: &str) -> impl Iterator<Item = (char, bool)> {
    let mut chars = pattern.chars();
    std::iter::from_fn(move || {
        chars.next().and_then(|c| if c == '\\' { Some((chars.next()?, true)) } else { Some((c, false)) })
    })
}

pub fn is_pattern(pattern: &str) -> bool {
    pattern != "[" && characters(pattern).any(|(c, is_escaped)| !is_escaped && "*?[^#".contains(c))
}

/// A pattern with only `*` that matches all that `pattern` could.
fn widened(pattern: &str) -> String {
    let mut wide = String::new();
    for (c, is_escaped) in characters(pattern) {
        match c {
            _ if is_escaped && c.is_ascii() => wide.extend(['\\', c]),
            '*' => wide.push('*'),
            '?' => wide.push_str(if wide.ends_with('*') { "" } else { "*" }),
            '[' | '^' | '~' => return wide + "*",
            // In zsh it repeats the character before it, perhaps zero times.
            '#' => return "*".into(),
            _ if !c.is_ascii() => wide.push_str(if wide.ends_with('*') { "" } else { "*" }),
            _ => wide.push(c),
        }
    }
    wide
}

/// False only if no program would match `text`, in which `*` may match `/` too.
pub fn may_match(pattern: &str, text: &str) -> bool {
    let pattern = pattern.split_once('{').map_or(pattern.to_owned(), |(start, _)| format!("{start}*"));
    fnmatch(&widened(&pattern).to_ascii_lowercase(), &text.to_ascii_lowercase(), 0).unwrap_or(true)
}

/// True only if every program would match `text`.
pub fn surely_matches(pattern: &str, text: &str) -> bool {
    !pattern.contains(['?', '[', '{', '\\']) && fnmatch(pattern, text, libc::FNM_PATHNAME).unwrap_or(false)
}

/// True only if a shell's glob matches `path`, whatever its options.
pub fn surely_expands_to(pattern: &str, path: &str) -> bool {
    !pattern.contains(['[', '^', '#', '~'])
        && path.is_ascii()
        && fnmatch(pattern, path, libc::FNM_PATHNAME | libc::FNM_PERIOD).unwrap_or(false)
}

fn fnmatch(pattern: &str, text: &str, flags: libc::c_int) -> Option<bool> {
    let (pattern, text) = (CString::new(pattern).ok()?, CString::new(text).ok()?);
    // SAFETY: both are strings that end in NUL, and outlive the call.
    Some(unsafe { libc::fnmatch(pattern.as_ptr(), text.as_ptr(), flags) } == 0)
}

pub fn expand(check: &mut Check, pattern: &str) -> Checked<Vec<String>> {
    // A bracket may hold a `/`, `***` follows links, and zsh drops what follows a `~`.
    let has_bare_tilde = characters(pattern).any(|found| found == ('~', false));
    if pattern.contains("***") || (has_bare_tilde && pattern.contains('/')) {
        return Err("a glob that live does not expand".into());
    }
    let (mut found, mut has_globbed) = (vec![String::new()], false);
    let mut components = pattern.split('/').peekable();
    while let Some(component) = components.next() {
        let separator = if components.peek().is_some() { "/" } else { "" };
        let mut next = Vec::new();
        for start in found {
            if is_pattern(component) {
                add_matches(check, &start, component, separator, &mut next)?;
            } else {
                let path = format!("{start}{}{separator}", characters(component).map(|(c, _)| c).collect::<String>());
                next.extend((!has_globbed || check.cwd.join(&path).symlink_metadata().is_ok()).then_some(path));
            }
        }
        (found, has_globbed) = (next, has_globbed || is_pattern(component));
    }
    Ok(found)
}

fn add_matches(check: &mut Check, start: &str, component: &str, separator: &str, found: &mut Vec<String>) -> Checked {
    let is_recursive = component.starts_with("**");
    found.extend((component == "**" && !separator.is_empty()).then(|| start.to_owned()));
    // Older shells let `.*` match these.
    let dots = [".", ".."].into_iter().filter(|dots| component.starts_with('.') && may_match(component, dots));
    found.extend(dots.map(|dots| format!("{start}{dots}{separator}")));
    let mut folders = vec![start.to_owned()];
    while let Some(folder) = folders.pop() {
        let real = check.enter(&folder)?;
        for (name, kind) in check.entries(&real)? {
            if is_recursive && kind.is_dir() && name != ".git" {
                folders.push(format!("{folder}{name}/"));
            }
            if may_match(component, &name) && (separator.is_empty() || (!kind.is_file() && real.join(&name).is_dir())) {
                found.push(format!("{folder}{name}{separator}"));
            }
        }
        if found.len() > MAX_MATCHES {
            return Err("a glob matches too many files to prove".into());
        }
    }
    Ok(())
}
