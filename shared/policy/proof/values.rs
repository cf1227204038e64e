//! The kinds of value that the table gives to flags and operands.

use live_model::credentials::names_credentials;
use live_model::text::is_listed;

use super::arg::Arg;
use super::{Check, Checked, languages};

/// Braces are proven only as a list of endings, as in `*.{js,ts}`.
fn may_expand_elsewhere(glob: &str) -> bool {
    let is_endings = |list: &str| list.chars().all(|c| c.is_ascii_alphanumeric() || c == ',');
    let listed = glob.strip_suffix('}').and_then(|rest| rest.rsplit_once("*.{")).filter(|(_, list)| is_endings(list));
    listed.map_or(glob, |(start, _)| start).contains('{') || (glob.contains(['(', '[']) && glob.contains(".."))
}

impl Check<'_> {
    /// Checks a flag's value or an operand.
    pub fn value(&mut self, kind: &str, arg: &Arg) -> Checked {
        if is_listed("text glued assigned own", kind) {
            return Ok(());
        }
        for text in arg.texts().ok_or("an argument is not known until the command runs")? {
            let is_word = |extra: &str| {
                text.starts_with(|c: char| c.is_alphanumeric())
                    && text.chars().all(|c| c.is_alphanumeric() || extra.contains(c))
            };
            let is_fine = match kind {
                // Some programs take `-` for a file's name.
                "read" if text == "/dev/null" || (text == "-" && self.cwd.join(text).symlink_metadata().is_err()) => {
                    true
                }
                // `strings` reads more arguments from `@FILE`.
                "read" if text.starts_with('@') => false,
                "read" => self.read(text).map(|_| true)?,
                "name" if names_credentials(text) && arg.text().is_some() && self.cwd.join(text).is_dir() => {
                    self.read(text).map(|_| true)?
                }
                "name" => self.name(text).map(|_| true)?,
                "write" if text == "/dev/null" => true,
                "write" => self.write(text).map(|_| true)?,
                "remove" => arg.text().is_some() && self.replace(text).map(|_| true)?,
                // A folder would take files with it that were not checked.
                "moved" => {
                    !self.cwd.join(text).is_dir() && self.read(text).and_then(|_| self.replace(text)).map(|_| true)?
                }
                "tree" => self.search(text, &super::search::Filter::through_links()).map(|()| true)?,
                "folder" => self.enter(text).map(|real| self.cwd = real).map(|()| true)?,
                // A runner may run or rewrite it, read `@FILE` as more arguments, or download an address.
                "target" | "tracked"
                    if names_credentials(text) || text.contains(['@', '~']) || text.contains("://") =>
                {
                    false
                }
                // A runner may expand a glob by itself.
                "target" if may_expand_elsewhere(text) => false,
                // Go writes `./...` for all below a folder.
                "target" => !self.is_protected(&self.resolve(text.strip_suffix("/...").unwrap_or(text))?),
                "tracked" => self.is_inside(&self.resolve(text)?),
                // unittest imports any dotted name, and calls it.
                "module" => {
                    let first = text.split(['.', '/']).next().unwrap_or_default();
                    let is_own =
                        [first.to_owned(), format!("{first}.py")].iter().any(|name| self.cwd.join(name).exists());
                    text == "discover" || (is_own && self.value("target", arg).map(|()| true)?)
                }
                "script" => is_word(":_-."),
                "url" => self.fetch(text).map(|()| true)?,
                "count" => text.chars().all(|c| c.is_ascii_digit() || "+-.,:kKmMsh".contains(c)),
                // zsh evaluates anything else as arithmetic.
                "number" => text.bytes().all(|byte| byte.is_ascii_digit()),
                "word" => is_word("_-./"),
                "remote" => is_word("_-") && !self.cwd.join(text).exists(),
                "repository" => is_word("_-./") && text.matches('/').count() == 1,
                "issue" => {
                    (is_word("_-./") && text.matches('/').count() < 2) || text.starts_with("https://github.com/")
                }
                "endpoint" => !text.contains(':') && !text.starts_with("//") && !text.contains("graphql"),
                "jq" => languages::is_plain_jq(text),
                "awk" => languages::is_plain_awk(text),
                "discard" => text == "/dev/null",
                // curl reads `@FILE`, and writes to `%output{FILE}`.
                "report" => !text.contains('@') && !text.contains("output"),
                "setting" => is_listed(
                    "pipefail color.ui=false color.ui=never core.pager=cat core.quotepath=false core.quotepath=off",
                    &text.to_lowercase(),
                ),
                "+*" => text.starts_with('+'),
                _ => false,
            };
            if !is_fine {
                return Err(format!(
                    "`{}` is not an argument that live can prove",
                    live_model::text::one_line(text, 60)
                ));
            }
        }
        Ok(())
    }
}
