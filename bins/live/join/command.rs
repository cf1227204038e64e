//! Reading a line that is typed into `live join`.

use anyhow::{Result, anyhow, bail, ensure};
use live_model::rule::Scope;
use live_model::trust::Trust;

pub const HELP: &str = "   TEXT             a message for the agent (start it with // to send one /)
   /allow           allow the call, or approve the plan
   /always [b]      allow it, and make the rule shown with it, or a wider one;
                    add project or everywhere to keep it beyond this session
   /deny [REASON]   deny it, or send the plan back; the agent reads the reason
   /answer 2        answer with an option, several (1,3) or your own words
   /back            go back one question
   /allow #2 #3     with several open, give their numbers, or all
   /list, /show #2  list what waits, or show a request again, page by page
   /extend, /retry  give the calls more time, or try again after a time-out
   /trust [LEVEL]   show or set the level; add project or everywhere
   /passed          list the calls that passed unasked
   /info            show the model, what has been used, and the task list
   /quit            leave, as Ctrl-D does; the session goes on
   For the owner:
   /interrupt       end the agent's turn
   /plan [on|off]   enter or leave plan mode
   /model NAME      switch model
   /commands        list the agent's own, such as /compact, which run here too
   Tab              complete a /command or an @file
";

/// These hide any of the agent's commands that have the same name.
pub const NAMES: &str =
    "allow always answer back commands deny extend help info interrupt list model passed plan quit retry show trust";

/// The requests that a command names.
#[derive(Debug, PartialEq)]
pub enum Which {
    /// With none, the only one that is open.
    Numbers(Vec<usize>),
    All,
}

#[derive(Debug, PartialEq)]
pub enum Command<'a> {
    Nothing,
    Message(&'a str),
    Allow(Which),
    Deny(Which, &'a str),
    Always {
        number: Option<usize>,
        offer: usize,
        scope: Scope,
    },
    Answer(Option<usize>, &'a str),
    Back(Option<usize>),
    Show(Option<usize>),
    List,
    Extend,
    Retry,
    Trust(Option<(Trust, Scope)>),
    Passed,
    Info,
    Interrupt,
    /// With `None`, the mode is toggled.
    Plan(Option<bool>),
    Model(&'a str),
    Commands,
    /// A line that may be one of the agent's commands.
    Agent(&'a str),
    Help,
    Quit,
}

/// Offers go by letters, since a number is a request's.
pub fn offer_letter(offer: usize) -> char {
    ('a'..='z').nth(offer).unwrap_or('?')
}

pub fn parse(line: &str) -> Result<Command<'_>> {
    let (name, mut rest) = split_word(line.trim());
    let rest = &mut rest;
    let command = match name {
        "" => Command::Nothing,
        "/allow" => Command::Allow(which(rest, true)),
        "/deny" => return Ok(Command::Deny(which(rest, false), rest)),
        "/always" => {
            let number = take(rest, any_number);
            let offer = take(rest, |word| ('a'..='z').position(|letter| word == letter.to_string()));
            Command::Always { number, offer: offer.unwrap_or(0), scope: take(rest, scope).unwrap_or_default() }
        }
        // Here a bare number is an option's.
        "/answer" => return Ok(Command::Answer(take(rest, marked_number), rest)),
        "/back" => Command::Back(take(rest, any_number)),
        "/show" => Command::Show(take(rest, any_number)),
        "/list" => Command::List,
        "/extend" => Command::Extend,
        "/retry" => Command::Retry,
        "/trust" if rest.is_empty() => Command::Trust(None),
        "/trust" => {
            let level = take(rest, |word| Some(word.parse::<Trust>())).transpose().map_err(|error| anyhow!(error))?;
            Command::Trust(level.zip(Some(take(rest, scope).unwrap_or_default())))
        }
        "/passed" => Command::Passed,
        "/interrupt" => Command::Interrupt,
        "/info" => Command::Info,
        "/plan" => Command::Plan(take(rest, |word| ["off", "on"].contains(&word).then_some(word == "on"))),
        "/model" if rest.is_empty() => bail!("give the model's name after /model; `live models` lists them"),
        "/model" => return Ok(Command::Model(rest)),
        "/commands" if rest.is_empty() => Command::Commands,
        "/help" => return Ok(Command::Help),
        "/quit" => Command::Quit,
        // A path such as `/etc/hosts` can start a message.
        _ if name.strip_prefix('/').is_some_and(|word| !word.contains('/')) => {
            return Ok(Command::Agent(line.trim()));
        }
        _ => {
            return Ok(Command::Message(
                line.trim().strip_prefix('/').filter(|rest| rest.starts_with('/')).unwrap_or(line.trim()),
            ));
        }
    };
    // The words may be a condition, as in `/allow but not in production`.
    ensure!(rest.is_empty(), "nothing was done: {name} does not take `{rest}`; see /help");
    Ok(command)
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// Takes the first word off `rest` if `read` makes sense of it.
fn take<T>(rest: &mut &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
    let (word, after) = split_word(rest);
    read(word).inspect(|_| *rest = after)
}

/// Before a reason, only the first number may lack its `#`, and `all` needs one too: a reason can start with either.
fn which(rest: &mut &str, is_all_numbers: bool) -> Which {
    let alone = *rest == "all";
    if take(rest, |word| (alone || word == "#all").then_some(())).is_some() {
        return Which::All;
    }
    let first = take(rest, any_number);
    let later = std::iter::from_fn(|| take(rest, if is_all_numbers { any_number } else { marked_number }));
    Which::Numbers(first.into_iter().chain(later).collect())
}

fn marked_number(word: &str) -> Option<usize> {
    word.strip_prefix('#')?.parse().ok()
}

fn any_number(word: &str) -> Option<usize> {
    marked_number(word).or(word.parse().ok())
}

fn scope(word: &str) -> Option<Scope> {
    serde_json::from_value(word.trim_start_matches("--").into()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_letters_and_scopes_are_told_apart_from_a_reason() {
        for (line, command) in [
            ("/allow 1 #3", Command::Allow(Which::Numbers(vec![1, 3]))),
            ("/allow all", Command::Allow(Which::All)),
            ("/deny all of it is wrong", Command::Deny(Which::Numbers(Vec::new()), "all of it is wrong")),
            ("/deny #all not now", Command::Deny(Which::All, "not now")),
            ("/deny 2 #3 4 is enough", Command::Deny(Which::Numbers(vec![2, 3]), "4 is enough")),
            ("/always 2 b project", Command::Always { number: Some(2), offer: 1, scope: Scope::Project }),
            ("/answer 2", Command::Answer(None, "2")),
            ("/trust edit everywhere", Command::Trust(Some((Trust::Edit, Scope::Everywhere)))),
            ("/plan off", Command::Plan(Some(false))),
            ("/compact keep the tests", Command::Agent("/compact keep the tests")),
            ("//help", Command::Message("/help")),
            ("/etc/hosts is wrong", Command::Message("/etc/hosts is wrong")),
        ] {
            assert_eq!(parse(line).unwrap(), command);
        }
        for line in ["/allow but not in production", "/always b forever", "/trust all", "/trust read here", "/plan it"]
        {
            assert!(parse(line).is_err(), "{line}");
        }
    }
}
