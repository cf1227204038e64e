//! How much of a shell command a wider rule keeps.

use crate::text::is_listed;

/// Programs that run whatever follows them, so that a rule for their name would cover everything.
const RUNNERS: &str = "bash sh zsh dash ksh csh tcsh fish pwsh busybox env exec eval command builtin source . xargs find \
    time timeout nice ionice nohup setsid stdbuf flock strace watch parallel ssh python pypy node nodejs perl ruby php \
    lua awk gawk npx bunx uvx osascript open xcrun arch caffeinate script";
/// Verbs that only hand over to the next word, as in `uv run pytest`.
const RUNNING_VERBS: &[&str] = &["run", "exec", "x", "dlx"];

/// The words of a command that holds no shell syntax but spaces and simple quotes.
pub fn plain_words(command: &str) -> Option<Vec<String>> {
    let plain = |c: char| c.is_alphanumeric() || " -_./:=,+@%'\"".contains(c);
    let words = command.chars().all(plain).then(|| shlex::split(command))??;
    // A leading `NAME=value` changes what the program does.
    (!words.first()?.contains('=')).then_some(words)
}

/// The start of a command that says what it does: `git status` widens to `git status …`, never to `git …`.
pub fn through_verb(mut words: Vec<String>) -> Vec<String> {
    let is_verb = |word: &String| {
        !word.starts_with(|c: char| c.is_ascii_digit())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-:_".contains(c))
    };
    let length = match words.get(1) {
        // After a flag the verb could be any word, as in `git -C app status`.
        Some(flag) if flag.starts_with(['-', '+']) => {
            words.iter().rposition(|word| is_verb(word) && !word.starts_with('-')).unwrap_or(0).max(1) + 1
        }
        Some(verb) if RUNNING_VERBS.contains(&verb.as_str()) => {
            words.iter().skip(2).position(|word| !word.starts_with('-')).map_or(words.len(), |flags| flags + 3)
        }
        Some(word) if is_verb(word) => 2,
        _ => 1,
    };
    words.truncate(length);
    words
}

/// Whether these first words leave it to the rest of a command what runs.
pub fn runs_anything(words: &[String]) -> bool {
    let is_runner = |word: &String| {
        let name = &word.rsplit('/').next().unwrap_or(word).to_lowercase();
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        is_listed(RUNNERS, name) || is_listed(RUNNERS, unversioned)
    };
    let hands_over = words.get(1).is_some_and(|verb| RUNNING_VERBS.contains(&verb.as_str()));
    words.first().into_iter().chain(words.last().filter(|_| hands_over)).any(is_runner)
}
