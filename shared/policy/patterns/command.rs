//! The commands of `Bash(…)`. An allow takes them as written, and a restriction also in other spellings.

use super::wildcard;

/// Stands for a space inside a word, so that `npm "test x"` is not `npm test x`.
const INNER_SPACE: &str = "\u{1f}";
/// How many options may stand between a program and its subcommand.
const MAX_LEADING_OPTIONS: usize = 32;

pub struct CommandPattern {
    words: Vec<String>,
}

impl CommandPattern {
    pub fn new(written: &str) -> Self {
        let words = shlex::split(written).filter(|words| !words.is_empty() && !written.contains('#'));
        Self { words: words.unwrap_or_else(|| written.split_whitespace().map(Into::into).collect()) }
    }

    pub fn allows(&self, words: &[String]) -> bool {
        matches(&line(&self.words, INNER_SPACE), &line(words, INNER_SPACE))
    }

    /// For a pattern that spans several commands, such as `curl * | sh`.
    pub fn matches_source(&self, source: &str) -> bool {
        let spaced = |text: &str| Vec::from_iter(text.replace('|', " | ").split_whitespace()).join(" ");
        let spans = self.words.iter().any(|word| word.contains(['|', '&', ';', '>', '<', '=']));
        spans && matches(&spaced(&self.words.join(" ")), &spaced(source))
    }

    /// It holds whatever folder the program is named in, past options before a subcommand, and for flags in any order.
    pub fn restricts(&self, words: &[String]) -> bool {
        let (Some((program, wanted)), Some((given, args))) = (self.words.split_first(), words.split_first()) else {
            return false;
        };
        if matches(&self.words.join(" "), &words.join(" ")) {
            return true;
        }
        let is_flag = |word: &&String| word.starts_with('-') && word.len() > 1;
        let (flags, operands): (Vec<_>, Vec<_>) = wanted.iter().partition(is_flag);
        let has_flags = !flags.is_empty() && flags.iter().all(|flag| has_flag(args, flag));
        let fits = |args: &[String]| {
            matches(&line(wanted, " "), &line(args, " "))
                || (has_flags && matches(&line(&operands, " "), &line(args.iter().filter(|arg| !is_flag(arg)), " ")))
        };
        wildcard::text(&name_of(program), &name_of(given)) && past_options(args).any(fits)
    }

    /// `words`, with each glob that could expand to one of this pattern's words replaced by that.
    pub fn with_globs_matched(&self, words: &[String]) -> Vec<String> {
        let matched = |word: &String| self.words.iter().skip(1).find(|own| *own != "*" && wildcard::name(word, own));
        words.iter().map(|word| matched(word).unwrap_or(word).clone()).collect()
    }

    /// Whether words that are still unknown could complete `known` to a match.
    pub fn could_restrict(&self, known: &[String]) -> bool {
        let (Some((program, wanted)), Some((given, args))) = (self.words.split_first(), known.split_first()) else {
            return true;
        };
        let is_operand = |word: &&String| !word.starts_with('-');
        let leads_there = |args: &[String]| {
            let pairs = wanted.iter().filter(is_operand).zip(args.iter().filter(is_operand));
            let mut fixed = pairs.take_while(|(wanted, _)| *wanted != "*");
            fixed.all(|(wanted, given)| wildcard::text(wanted, given))
        };
        // Dropping every option's value too would leave nothing to tell `git log -n 3 $X` from `git push`.
        let mut starts = past_options(args).filter(|rest| !rest.is_empty() || args.is_empty());
        wildcard::text(&name_of(program), &name_of(given)) && starts.any(leads_there)
    }
}

/// A program's name without its folder. It is in lower case, since macOS runs `rm` for `RM`.
pub fn name_of(program: &str) -> String {
    // In zsh, `=rm` is the path of rm.
    program.rsplit('/').next().unwrap_or_default().trim_start_matches('=').to_lowercase()
}

fn line(words: impl IntoIterator<Item = impl AsRef<str>>, inner_space: &str) -> String {
    Vec::from_iter(words.into_iter().map(|word| word.as_ref().replace(' ', inner_space))).join(" ")
}

/// A closing ` *` also matches nothing.
fn matches(pattern: &str, line: &str) -> bool {
    wildcard::text(pattern, line) || pattern.strip_suffix(" *").is_some_and(|start| wildcard::text(start, line))
}

/// The arguments, and what is left of them after each leading option. Any option may take a value.
fn past_options(args: &[String]) -> impl Iterator<Item = &[String]> {
    let is_option = |index: usize| args[index].starts_with(['-', '+']);
    let is_value = move |index: usize| index > 0 && is_option(index - 1) && !args[index - 1].contains('=');
    let options = (0..args.len().min(MAX_LEADING_OPTIONS)).take_while(|index| is_option(*index) || is_value(*index));
    (0..=options.count()).map(|skipped| &args[skipped..])
}

/// `-rf` is also given by `-fr` and `-r -f`, and `--force` by `--force=yes`.
fn has_flag(args: &[String], flag: &str) -> bool {
    let clusters = || args.iter().filter(|arg| arg.starts_with('-') && !arg.starts_with("--"));
    let letters = flag[1..].trim_end_matches('*');
    let is_cluster = !letters.is_empty() && letters.len() <= 4 && letters.chars().all(|c| c.is_ascii_alphabetic());
    args.iter().any(|arg| wildcard::text(flag, arg) || arg.split_once('=').is_some_and(|(name, _)| name == flag))
        || (is_cluster && letters.chars().all(|letter| clusters().any(|cluster| cluster.contains(letter))))
}
