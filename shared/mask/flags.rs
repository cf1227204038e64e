//! Finding passwords on command lines, where a one-letter flag has a meaning only with its program.

use std::ops::Range;

use super::random;
use super::value::{self, Link};
use live_model::text::is_listed;

/// Programs, or words of their commands, and the flags that take a secret after them.
const FLAGS: &[(&str, &str)] = &[
    ("redis-cli valkey-cli keydb-cli redis-benchmark http https xh", "-a"),
    ("login sshpass mongo mongosh mongodump mongorestore cqlsh cypher-shell 7z 7za rar unrar", "-p"),
    ("sqlcmd bcp isql zip unzip ipmitool mosquitto_pub mosquitto_sub", "-P"),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd add-generic-password", "-w"),
    ("ssh-keygen", "-N -P"),
    ("openssl", "-k -K"),
    ("snmpwalk snmpget", "-c -A -X"),
    ("secret", "-b --body"),
];
/// These take `-pSECRET`. After `-p` and a space comes a database.
const JOINED_ONLY: &str = "mysql mysqldump mysqladmin mariadb mariadb-dump";
/// Their value may be `USER:PASSWORD`, or Samba's `USER%PASSWORD`.
const USER_FLAGS: &str = "-u -U --user --username --proxy-user --auth";
/// A command with one of these takes a password from the `echo` that is piped to it, or as its last word.
const READERS: &[&str] = &["-stdin", "sudo -S", "chpasswd", "--with-token", "| passwd", "secret create"];
const LAST_WORD: &[&str] = &["htpasswd -", "rabbitmqctl add_user", "rabbitmqctl change_password", "vault login "];

/// Reads line after line, since a command goes on after a backslash.
#[derive(Default)]
pub struct Flags {
    secret_flags: &'static str,
    is_joined_only: bool,
    /// A command that is given a user takes the password with `-p`, whatever its program.
    has_user: bool,
}

impl Flags {
    pub fn find(&mut self, line: &str) -> Vec<Range<usize>> {
        let mut secrets = Vec::new();
        let [is_piped, ends_with_secret] = [READERS, LAST_WORD].map(|cues| cues.iter().any(|cue| line.contains(cue)));
        let has_flag = line.starts_with('-') || [" -", "\"-", "'-", " /p:"].iter().any(|start| line.contains(start));
        if !has_flag && !line.ends_with('\\') && !is_piped && !ends_with_secret {
            *self = Self::default();
            return secrets;
        }
        let is_gap = |byte: u8| byte.is_ascii_whitespace() || b"\"'`[(,".contains(&byte);
        let (mut last, mut done) = (None, 0);
        for range in random::runs(line, |byte| !is_gap(byte)) {
            let word = &line[range.clone()];
            if range.start < done {
                continue;
            }
            last = Some(range.clone());
            // It may follow a folder, a diff's sign or a search's line number.
            let program = word.rsplit(['/', ':', '+', '→']).next().unwrap_or(word);
            let program = if range.start == 0 { program.trim_start_matches('-') } else { program };
            self.note_program(program);
            let next = || next_word(line, range.end);
            let secret = match word {
                "|" | "||" | "&&" | ";" => {
                    *self = Self::default();
                    None
                }
                _ if is_piped && matches!(program, "echo" | "printf" | "<<<") => next(),
                // Windows' style.
                _ if word.starts_with("/p:") && !word.contains('=') => Some(range.start + "/p:".len()..range.end),
                _ if !word.starts_with('-') => None,
                _ if is_listed(USER_FLAGS, word) => {
                    self.has_user = true;
                    next().and_then(|login| password_of(line, login))
                }
                _ if word.starts_with("--user=") => password_of(line, range.clone()),
                _ if is_listed(self.secret_flags, word) => next(),
                "-p" | "-P" if self.has_user && !self.is_joined_only => {
                    next().filter(|value| line[value.clone()].contains(char::is_alphabetic))
                }
                _ if word.starts_with("-p") && (self.is_joined_only || self.secret_flags == "-p") => {
                    Some(value::at(line, range.start + 2, Link::Tight)).map(|value| {
                        // In a list of words, the quote before the flag holds the value too.
                        let quote = line[..range.start].chars().next_back().filter(|c| "\"'".contains(*c));
                        let end = quote.and_then(|quote| line[range.start..].find(quote));
                        end.map_or(value.range, |end| range.start + 2..range.start + end)
                    })
                }
                _ => None,
            };
            done = secret.as_ref().map_or(done, |secret| secret.end);
            secrets.extend(secret);
        }
        secrets.extend(last.filter(|_| ends_with_secret));
        if !line.ends_with('\\') {
            *self = Self::default();
        }
        secrets.retain(|secret| !value::is_stand_in(&line[secret.clone()]));
        secrets
    }

    fn note_program(&mut self, word: &str) {
        self.is_joined_only |= is_listed(JOINED_ONLY, word);
        if let Some((_, flags)) = FLAGS.iter().find(|(programs, _)| is_listed(programs, word)) {
            self.secret_flags = flags;
        }
    }
}

/// The word after `end`, in a shell's command or in a list of its words, unless that is another flag.
fn next_word(line: &str, end: usize) -> Option<Range<usize>> {
    let rest = &line[end..];
    let rest = ["\",", "',"].iter().find_map(|comma| rest.strip_prefix(comma)).unwrap_or(rest).trim_start();
    let rest = rest.strip_prefix("-n ").unwrap_or(rest);
    Some(value::at(line, line.len() - rest.len(), Link::Tight))
        .filter(|word| !word.text.starts_with('-'))
        .map(|word| word.range)
}

fn password_of(line: &str, login: Range<usize>) -> Option<Range<usize>> {
    let (user, _) = line[login.clone()].split_once([':', '%'])?;
    // `docker run -u 1000:1000` and `date -u +%F` name no user.
    let is_name = user.is_empty() || user.contains(char::is_alphabetic) && !user.starts_with(['+', '$']);
    let password = login.start + user.len() + 1..login.end;
    (is_name && !line[password.clone()].starts_with("//")).then_some(password)
}
