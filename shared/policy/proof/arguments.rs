//! Sorting a program's arguments into flags and operands, by its entry in the table.

use live_model::text::is_listed;

use super::Checked;
use super::arg::Arg;
use super::table::Program;

/// The keys that list flags. All but the first two take a value, and say what kind it is.
const FLAG_KEYS: &str =
    "flags glued assigned text count read write name target folder jq discard report setting repository";

pub struct Flag {
    pub name: String,
    /// The key of the line that lists it.
    pub kind: &'static str,
    pub value: Option<Arg>,
}

#[derive(Default)]
pub struct Arguments {
    pub flags: Vec<Flag>,
    pub operands: Vec<Arg>,
    /// How many operands stood before `--`, if that was given.
    pub before_dashes: Option<usize>,
}

impl Arguments {
    /// `shown` names the program in errors. For a program that starts another, all from the first operand on are operands.
    pub fn parse(program: &Program, shown: &str, mut rest: &[Arg]) -> Checked<Self> {
        let mut parsed = Self::default();
        // A runner hands what follows `--` to another program, which reads it as flags again.
        let dashes_end_flags = program.get("runs").is_none() || program.get("dashes").is_some();
        while let [arg, after @ ..] = rest {
            let takes_flags = !(dashes_end_flags && parsed.before_dashes.is_some());
            match arg {
                Arg::Text(word) if takes_flags && word.starts_with('-') && word != "-" => {
                    let takes_next = if word == "--" && program.get("operands").or(program.get("then")).is_some() {
                        parsed.before_dashes = Some(parsed.operands.len());
                        false
                    } else {
                        let value = parsed.flag(program, word, after.first());
                        value.ok_or_else(|| format!("`{shown} {word}` is not on live's list"))?
                    };
                    parsed.require_clear(program, shown, word)?;
                    let (words, after) = rest.split_at(1 + usize::from(takes_next));
                    // BSD tools take all that follows an operand for more operands, so it must be harmless as those too.
                    if !parsed.operands.is_empty() && program.get("order").is_none() {
                        parsed.operands.extend_from_slice(words);
                    }
                    rest = after;
                    continue;
                }
                Arg::Starting(start) if takes_flags && (start.is_empty() || start.starts_with('-')) => {
                    return Err(format!("an argument of `{shown}` is not known, and could be a flag"));
                }
                Arg::Anything => return Err(format!("the arguments of `{shown}` are not known")),
                _ if program.get("then").is_some() => {
                    parsed.operands.extend_from_slice(rest);
                    break;
                }
                _ => parsed.operands.push(arg.clone()),
            }
            rest = after;
        }
        Ok(parsed)
    }

    /// A runner may take the last flag for a switch where the table gives it a value, or the other way round.
    fn require_clear(&self, program: &Program, shown: &str, word: &str) -> Checked {
        let is_runner = program.get("kind") == Some("checks") || program.get("tool").is_some();
        let has_flag_as_value = self.flags.last().is_some_and(|flag| match &flag.value {
            Some(Arg::Text(value)) => value.starts_with('-'),
            Some(Arg::Starting(start)) => start.is_empty() || start.starts_with('-'),
            _ => false,
        });
        let is_too_early =
            self.operands.is_empty() && program.get("early").is_some_and(|early| !is_listed(early, word));
        if is_too_early || (is_runner && has_flag_as_value) {
            return Err(format!("`{shown}` could read `{word}` in another way"));
        }
        Ok(())
    }

    /// Adds the flags in one word, and says whether the last took `next` as its value.
    fn flag(&mut self, program: &Program, word: &str, next: Option<&Arg>) -> Option<bool> {
        let kind_of = |name: &str| program.key_of(name, FLAG_KEYS);
        if word[1..].bytes().all(|byte| byte.is_ascii_digit()) && kind_of("-NUM").is_some() {
            return self.add("-NUM", "flags", None, None);
        }
        let (name, glued) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        // Go, Java and others write long flags with one dash.
        if word.starts_with("--") || (name.len() > 2 && kind_of(name).is_some()) {
            return self.add(name, kind_of(name)?, glued, next);
        }
        if program.get("letters") == Some("apart") {
            return self.add(name, kind_of(name)?, glued, next);
        }
        for (index, letter) in word.char_indices().skip(1) {
            let (name, after) = (format!("-{letter}"), &word[index + letter.len_utf8()..]);
            match kind_of(&name)? {
                "flags" => self.add(&name, "flags", None, None)?,
                // Programs differ on whether `-g=x` has the value `x` or `=x`.
                _ if after.starts_with('=') && after != "=" => return None,
                kind => return self.add(&name, kind, Some(after).filter(|after| !after.is_empty()), next),
            };
        }
        Some(false)
    }

    fn add(&mut self, name: &str, kind: &'static str, glued: Option<&str>, next: Option<&Arg>) -> Option<bool> {
        let takes_next = glued.is_none() && !is_listed("flags glued", kind);
        let value = match (kind, glued) {
            ("flags", Some(_)) => return None,
            ("assigned", None) => return None,
            (_, Some(text)) => Some(Arg::Text(text.into())),
            _ if takes_next => Some(next.filter(|next| matches!(next, Arg::Text(_) | Arg::Starting(_)))?.clone()),
            _ => None,
        };
        self.flags.push(Flag { name: name.into(), kind, value });
        Some(takes_next)
    }

    /// Whether one of `names` was given.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| is_listed(names, &flag.name))
    }

    pub fn values(&self, names: &str) -> Checked<Vec<&str>> {
        let given = self.flags.iter().filter(|flag| is_listed(names, &flag.name));
        given
            .filter_map(|flag| {
                Some(flag.value.as_ref()?.text().ok_or_else(|| format!("the value of `{}` is not known", flag.name)))
            })
            .collect()
    }

    /// The files of a program such as grep, whose first operand is its pattern unless one of `flags` gives that.
    pub fn operands_after_program(&self, flags: &str) -> Checked<Vec<&str>> {
        let files = match self.operands.as_slice() {
            all if self.has(flags) => all,
            [Arg::Text(_) | Arg::Starting(_), files @ ..] => files,
            _ => return Err("its pattern is missing, or is a glob that matches files".into()),
        };
        let files: Vec<_> = files.iter().map(Arg::texts).collect::<Option<_>>().ok_or("a path is not known")?;
        Ok(files.into_iter().flatten().map(String::as_str).collect())
    }
}
