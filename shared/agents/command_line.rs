//! Reading an agent's command line the way its own parser does.
//!
//! The result decides whether a run is gated, so a value or a prompt must never be taken for a flag.
//! No crate fits: most flags are unknown to us, and the words are passed on unchanged.

use std::marker::PhantomData;
use std::ops::Range;

use live_model::text::is_listed;

/// The parser that an agent is built with.
#[derive(Clone, Copy, PartialEq)]
pub enum Parser {
    /// Also commander and cobra. The word after a flag is its value, whatever it looks like.
    Getopt,
    /// A value never starts with `-`.
    Clap,
    /// Names lose their dashes and case, which covers `--approval-mode` and `--approvalMode`.
    Yargs,
    /// Go's `flag`: `-name` is `--name`.
    Go,
}

/// Lists of names are separated by spaces. Names are long ones, without the leading dashes.
pub struct Grammar {
    pub parser: Parser,
    pub short_names: &'static [(char, &'static str)],
    /// The flags that take the next word.
    pub with_value: &'static str,
    /// The flags that take every word up to the next flag.
    pub with_values: &'static str,
}

#[derive(Debug)]
pub struct Flag {
    /// The long name, whichever spelling was used. An unknown letter is named `-x`.
    pub name: String,
    pub value: Option<String>,
    /// The indexes of the flag and its values.
    pub words: Range<usize>,
}

/// `A` names the agent, whose module adds the methods that know its flags.
#[derive(Debug, Default)]
pub struct CommandLine<A = ()> {
    agent: PhantomData<A>,
    pub words: Vec<String>,
    pub flags: Vec<Flag>,
    /// The indexes of the words that are neither flags nor values.
    pub operands: Vec<usize>,
    /// The index of `--`, after which every word is an operand.
    pub separator: Option<usize>,
}

impl Grammar {
    pub const fn of(parser: Parser) -> Self {
        Self { parser, short_names: &[], with_value: "", with_values: "" }
    }

    pub fn parse(&self, words: &[String]) -> CommandLine {
        let mut line = CommandLine { words: words.to_vec(), ..CommandLine::default() };
        let mut next = 0;
        while let Some(word) = words.get(next) {
            let start = next;
            next += 1;
            if line.separator.is_some() || !is_flag(word) {
                line.operands.push(start);
            } else if word == "--" {
                line.separator = Some(start);
            } else {
                let (mut names, attached) = self.split(word);
                let Some(name) = names.pop() else { continue };
                let taken = if attached.is_none() { self.count_values(&name, &words[next..]) } else { 0 };
                let value = attached.map(str::to_owned).or_else(|| (taken > 0).then(|| words[next].clone()));
                next += taken;
                line.flags.extend(names.into_iter().map(|name| Flag { name, value: None, words: start..next }));
                line.flags.push(Flag { name, value, words: start..next });
            }
        }
        line
    }

    pub fn parse_for<A>(&self, words: &[String]) -> CommandLine<A> {
        let CommandLine { words, flags, operands, separator, .. } = self.parse(words);
        CommandLine { agent: PhantomData, words, flags, operands, separator }
    }

    /// The index of the one word that can only be a prompt. `lists` names the flags that take any number of words.
    pub fn prompt(&self, words: &[String], lists: &str) -> Option<usize> {
        let line = self.parse(words);
        let is_prompt = |index: &&usize| {
            let flag = line.flags.iter().rfind(|flag| flag.words.end <= **index);
            match flag {
                _ if line.separator.is_some_and(|separator| **index > separator) => true,
                Some(flag) if is_listed(lists, &flag.name) => false,
                // We do not know every flag that takes a value.
                Some(flag) if flag.words.end == **index && flag.value.is_none() => false,
                _ => words[**index] != "acp",
            }
        };
        let mut found = line.operands.iter().filter(is_prompt);
        found.next().filter(|_| found.next().is_none()).copied()
    }

    /// The flags in one word, and the last one's value if that is in the word too.
    fn split<'a>(&self, word: &'a str) -> (Vec<String>, Option<&'a str>) {
        let (spelled, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let bare = spelled.trim_start_matches('-');
        let names = match (self.parser, spelled.strip_prefix("--")) {
            (Parser::Go, _) => vec![bare.into()],
            (Parser::Yargs, Some(long)) if long.len() > 1 => vec![long.replace('-', "").to_lowercase()],
            (Parser::Yargs, _) => bare.chars().map(|letter| self.long_name(letter)).collect(),
            (_, Some(long)) => vec![long.into()],
            (_, None) => return self.split_letters(&word[1..]),
        };
        (names, value)
    }

    /// `-cp`, `-nVALUE` or `-n=VALUE`. An unknown letter may take a value, so the rest is never read as flags.
    fn split_letters<'a>(&self, letters: &'a str) -> (Vec<String>, Option<&'a str>) {
        let mut names = Vec::new();
        for (index, letter) in letters.char_indices() {
            let (name, rest) = (self.long_name(letter), &letters[index + letter.len_utf8()..]);
            let is_switch = !name.starts_with('-') && self.most_values(&name) == 0;
            names.push(name);
            if !rest.is_empty() && (!is_switch || rest.starts_with('=')) {
                return (names, Some(rest.strip_prefix('=').unwrap_or(rest)));
            }
        }
        (names, None)
    }

    fn long_name(&self, letter: char) -> String {
        let known = self.short_names.iter().find(|(short, _)| *short == letter);
        known.map_or_else(|| format!("-{letter}"), |(_, long)| (*long).into())
    }

    fn most_values(&self, name: &str) -> usize {
        if is_listed(self.with_values, name) { usize::MAX } else { is_listed(self.with_value, name).into() }
    }

    /// How many of the `following` words are values of this flag.
    fn count_values(&self, name: &str, following: &[String]) -> usize {
        let most = self.most_values(name);
        if most == 0 && self.parser == Parser::Yargs {
            return following.first().is_some_and(|word| word == "true" || word == "false").into();
        }
        let is_value = |word: &&String| match self.parser {
            Parser::Getopt | Parser::Go => true,
            Parser::Clap => !is_flag(word),
            Parser::Yargs => !word.starts_with('-') || word.contains(' '),
        };
        following.iter().take(most).take_while(is_value).count()
    }
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word != "-"
}

impl<A> CommandLine<A> {
    /// The last flag with one of these names.
    pub fn flag(&self, names: &str) -> Option<&Flag> {
        self.flags.iter().rfind(|flag| is_listed(names, &flag.name))
    }

    pub fn has(&self, names: &str) -> bool {
        self.flag(names).is_some()
    }

    /// Whether the flag shares its word with no other, as it would in `-cp`. Only then can the word be replaced.
    pub fn is_alone(&self, flag: &Flag) -> bool {
        self.flags.iter().all(|other| other.words != flag.words || other.name == flag.name)
    }

    /// The value of the last flag with this name.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.flag(name)?.value.as_deref()
    }

    /// Every use of a flag, in order.
    pub fn all(&self, name: &str) -> impl DoubleEndedIterator<Item = &Flag> {
        self.flags.iter().filter(move |flag| flag.name == name)
    }

    /// A flag and its values, as the user wrote them.
    pub fn spelling(&self, flag: &Flag) -> String {
        self.words[flag.words.clone()].join(" ")
    }

    /// The operands before any `--`. Only these can be subcommands.
    pub fn leading_operands(&self) -> impl Iterator<Item = &str> {
        let leading = self.operands.iter().filter(|&&index| self.separator.is_none_or(|separator| index < separator));
        leading.map(|&index| self.words[index].as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each flag as `name` or `name=value`, then each operand in brackets.
    fn read(parser: Parser, line: &str) -> String {
        let short_names = &[('c', "continue"), ('h', "help"), ('n', "name")];
        let grammar = Grammar { short_names, with_value: "name", ..Grammar::of(parser) };
        let line = grammar.parse(&shlex::split(line).unwrap());
        let flags = line.flags.iter().map(|flag| match &flag.value {
            Some(value) => format!("{}={value}", flag.name),
            None => flag.name.clone(),
        });
        let operands = line.operands.iter().map(|&index| format!("[{}]", line.words[index]));
        flags.chain(operands).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn no_word_that_may_be_a_value_is_taken_for_the_prompt() {
        let known = Grammar { with_value: "model add-dir", ..Grammar::of(Parser::Getopt) };
        let unknown = Grammar::of(Parser::Getopt);
        for (grammar, line, expected) in [
            (&known, "hi --model x", Some(0)),
            (&known, "--model x hi", Some(2)),
            (&known, "--new-flag 'a value'", None),
            (&known, "--debug api", None),
            (&known, "--add-dir a b", None),
            (&known, "--add-dir a b -- -hi", Some(4)),
            (&known, "fix it", None),
            (&unknown, "--system 'be brief'", None),
            (&unknown, "acp --pure=1 hi", Some(2)),
        ] {
            assert_eq!(grammar.prompt(&shlex::split(line).unwrap(), "add-dir"), expected, "{line}");
        }
    }

    #[test]
    fn each_parser_has_its_own_rules_for_values_and_letters() {
        for (parser, line, expected) in [
            (Parser::Getopt, "--name -h x", "name=-h [x]"),
            (Parser::Getopt, "--name -- --bare", "name=-- bare"),
            (Parser::Getopt, "-cnh -n=é -whatever", "continue name=h name=é -w=hatever"),
            (Parser::Getopt, "- -- -h --name", "[-] [-h] [--name]"),
            (Parser::Clap, "--name -h x --name", "name help name [x]"),
            (Parser::Yargs, "--dry-Run false -xcn y --h", "dryrun=false -x continue name=y help"),
            (Parser::Go, "-name -h --p=1 -ch", "name=-h p=1 ch"),
        ] {
            assert_eq!(read(parser, line), expected, "{line}");
        }
    }
}
