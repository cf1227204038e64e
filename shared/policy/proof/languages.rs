//! The small languages of sed, awk, jq, printf and test, each of which has ways to write, run or reveal something.

use live_model::text::is_listed;

use super::arg::Arg;
use super::{Check, Checked};

/// Whether a sed script only selects, prints and changes lines. `w`, `r` and `e` are among what it may not hold.
pub fn is_plain_sed(script: &str) -> bool {
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', ';']);
        if rest.is_empty() {
            return true;
        }
        match after_sed_command(rest) {
            Some(after) => rest = after,
            None => return false,
        }
    }
}

fn after_sed_command(mut rest: &str) -> Option<&str> {
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "$,+~! ".contains(c));
        match rest.strip_prefix('/') {
            Some(regex) => rest = after_delimiter(regex, '/', true)?,
            None => break,
        }
    }
    let mut chars = rest.chars();
    let after = match chars.next()? {
        '{' => return Some(chars.as_str()),
        '}' | 'p' | 'P' | 'd' | 'D' | 'q' | 'Q' | 'n' | 'N' | 'l' | '=' | 'g' | 'G' | 'h' | 'H' | 'x' => chars.as_str(),
        's' => {
            let delimiter = chars.next().filter(|c| "/|#,@:!%".contains(*c))?;
            let flags = after_delimiter(after_delimiter(chars.as_str(), delimiter, true)?, delimiter, false)?;
            flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gpiI".contains(c))
        }
        // Only as the last command, since versions differ on where the text ends.
        'a' | 'i' | 'c' => {
            let text = chars.as_str().strip_prefix("\\\n").unwrap_or(chars.as_str());
            return (!text.trim_end_matches('\n').replace("\\\\", "").replace("\\\n", "").contains('\n')).then_some("");
        }
        _ => return None,
    };
    let after = after.trim_start_matches(' ');
    (after.is_empty() || after.starts_with([';', '\n', '}'])).then_some(after)
}

/// Versions of sed differ on a delimiter inside brackets, so that fails.
fn after_delimiter(text: &str, delimiter: char, is_regex: bool) -> Option<&str> {
    let mut rest = text;
    loop {
        let c = rest.chars().next().filter(|c| *c != '\n')?;
        rest = &rest[c.len_utf8()..];
        if c == delimiter {
            return Some(rest);
        } else if c == '\\' {
            rest = &rest[rest.chars().next()?.len_utf8()..];
        } else if c == '[' && is_regex {
            let length = bracket_length(rest)?;
            if rest[..length].contains([delimiter, '\n']) {
                return None;
            }
            rest = &rest[length..];
        }
    }
}

/// The length of what follows a `[`, with its `]`.
fn bracket_length(text: &str) -> Option<usize> {
    let rest = text.strip_prefix('^').unwrap_or(text);
    let mut rest = rest.strip_prefix(']').unwrap_or(rest);
    loop {
        rest = &rest[rest.find(['[', ']'])?..];
        rest = match rest.as_bytes() {
            [b']', ..] => return Some(text.len() - rest.len() + 1),
            [_, b':', ..] => rest[2..].trim_start_matches(|c: char| c.is_ascii_lowercase()).strip_prefix(":]")?,
            [_, b'.' | b'=', ..] => return None,
            _ => &rest[1..],
        };
    }
}

/// awk reaches outside only through these words, and through `>` or `|` in a print statement.
pub fn is_plain_awk(program: &str) -> bool {
    const REACHING: [&str; 10] =
        ["system", "getline", "ENVIRON", "ARGV", "ARGC", "SYMTAB", "PROCINFO", "extension", "@", "\\\n"];
    let after_print = program.split_once("print").map_or("", |(_, rest)| rest);
    !REACHING.iter().any(|word| program.contains(word)) && !after_print.contains(['>', '|'])
}

/// jq reaches outside only for the environment and for modules.
pub fn is_plain_jq(filter: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphabetic() || c == '_';
    let is_used = |name: &str| {
        filter.match_indices(name).any(|(at, _)| {
            let (before, after) = (&filter[..at], &filter[at + name.len()..]);
            let is_field =
                before.strip_suffix('.').is_some_and(|rest| !rest.ends_with(|c: char| c == '.' || c.is_ascii_digit()));
            // An escape such as `\n` cannot stand before code, so a letter there makes this a longer word.
            !is_field && !before.ends_with(is_word) && !after.starts_with(is_word)
        })
    };
    !["env", "ENV", "import", "include", "modulemeta"].into_iter().any(is_used)
}

/// `-v` and `%n` set a variable, and zsh evaluates the argument of `%d` as arithmetic, which can too.
pub fn printf(args: &[Arg]) -> Checked {
    let format = args.first().and_then(Arg::text).filter(|format| !format.starts_with('-'));
    let format = format.ok_or("the format of `printf` is not plain")?.replace("%%", "");
    let is_number = |arg: &Arg| arg.text().is_some_and(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
    let is_plain =
        |spec: &str| match spec.trim_start_matches(|c: char| c.is_ascii_digit() || "-.".contains(c)).chars().next() {
            Some('s') => true,
            Some('d') => args[1..].iter().all(is_number),
            _ => false,
        };
    // zsh turns an escape such as `\x25` into `%` first.
    let has_code =
        format.split('\\').skip(1).any(|escape| escape.starts_with(|c: char| c.is_ascii_digit() || "xuU".contains(c)));
    let is_proven = !has_code && format.split('%').skip(1).all(is_plain);
    is_proven.then_some(()).ok_or_else(|| "the format of `printf` is not plain".into())
}

/// `test` and `[`, in the forms whose number of arguments fixes their meaning.
pub fn test(check: &mut Check, args: &[Arg]) -> Checked {
    let args = args.strip_suffix(&[Arg::Text("]".into())]).unwrap_or(args);
    let args = args.strip_prefix(&[Arg::Text("!".into())]).unwrap_or(args);
    let is_one = |arg: &Arg| matches!(arg, Arg::Text(_) | Arg::Starting(_));
    match args {
        [Arg::Text(flag), Arg::Text(path)] if is_listed("-e -f -d -s -r -w -x -L", flag) => check.name(path).map(drop),
        [Arg::Text(flag), text] if is_listed("-n -z", flag) && is_one(text) => Ok(()),
        [left, Arg::Text(sign), right] if is_listed("= == !=", sign) && is_one(left) && is_one(right) => Ok(()),
        _ => Err("this form of `test` is not on live's list".into()),
    }
}
