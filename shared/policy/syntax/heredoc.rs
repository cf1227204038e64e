//! Where a here-document ends, and its text.

pub struct Heredoc<'a> {
    delimiter: &'a str,
    is_quoted: bool,
    strips_tabs: bool,
}

impl<'a> Heredoc<'a> {
    /// `written` is the word after `<<`.
    pub fn new(written: &'a str, strips_tabs: bool) -> Option<Self> {
        let quoted = ['\'', '"'].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
        let delimiter = quoted.unwrap_or(written);
        let is_plain = !delimiter.is_empty() && delimiter.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_plain.then_some(Self { delimiter, is_quoted: quoted.is_some(), strips_tabs })
    }

    /// The text at the start of `rest`, and the offset just past the closing delimiter.
    pub fn text(&self, rest: &str, in_substitution: bool) -> Option<(String, usize)> {
        let (mut text, mut length) = (String::new(), 0);
        for whole in rest.split_inclusive('\n') {
            let line = if self.strips_tabs { whole.trim_start_matches('\t') } else { whole };
            length += whole.len();
            if line.strip_suffix('\n').unwrap_or(line) == self.delimiter {
                let is_unclear =
                    cfg!(target_os = "macos") && in_substitution && old_bash_misreads(&text, &rest[length..]);
                return (!is_unclear).then(|| (text, length - usize::from(line.ends_with('\n'))));
            }
            // Inside `$(…)`, bash also ends the text at `EOF)`.
            if line.starts_with(self.delimiter) || (!self.is_quoted && line.contains(['$', '`', '\\'])) {
                return None;
            }
            text.push_str(line);
        }
        None
    }
}

/// The bash 3.2 of macOS looks for the `)` of a substitution without knowing of here-documents. So a bracket in
/// the text could end the substitution early, and a quote could make it end at a later bracket.
fn old_bash_misreads(text: &str, after: &str) -> bool {
    const QUOTES: [char; 5] = ['\'', '"', '`', '\\', '#'];
    let is_opened = |before: &str| before.rsplit_once('(').is_some_and(|(_, inside)| !inside.contains(QUOTES));
    let closes_early = text.rsplit(')').skip(1).any(|before| !is_opened(before));
    let could_run_on = text.contains(QUOTES) || text.matches('(').count() != text.matches(')').count();
    closes_early || (could_run_on && after.matches(')').count() > 1)
}

#[cfg(test)]
mod tests {
    use super::old_bash_misreads;

    #[test]
    fn old_bash_is_trusted_only_where_the_substitution_must_end_at_its_own_bracket() {
        assert!(!old_bash_misreads("fix(cart): don't round\n", ")\" && git status"));
        assert!(old_bash_misreads(")\"; rm x; \"$(\n", ")\""));
        assert!(old_bash_misreads("'(' )\n", ")\""));
        assert!(old_bash_misreads("it's\n", ")\" ')\"; rm x; #'"));
    }
}
