//! An agent's own arguments for carrying on a conversation, such as `--continue`.

use std::ffi::OsString;

#[derive(Debug, PartialEq)]
pub enum Wanted {
    /// The newest in the current folder.
    Newest,
    /// One that the person picks.
    Picked,
    Id(String),
    /// The one that the agent's own files name as the current folder's last. It does not hold for another account.
    Last(String),
}

#[derive(Debug, PartialEq)]
pub struct Continuation {
    pub wanted: Wanted,
    /// The indexes of the arguments that asked for it. The agent's module puts `Launch::resume` in their place.
    pub replaced: Vec<usize>,
    /// For an agent that is told by a subcommand, which stays: the index at which the id goes.
    pub id_at: Option<usize>,
}

impl Continuation {
    pub fn new(wanted: Wanted, replaced: impl IntoIterator<Item = usize>) -> Self {
        Self { wanted, replaced: replaced.into_iter().collect(), id_at: None }
    }

    /// The arguments for a run that resumes the conversation `id`.
    pub fn rewrite(&self, args: &[OsString], id: &str) -> Vec<OsString> {
        let at = |index: usize| {
            let kept = args.get(index).filter(|_| !self.replaced.contains(&index)).cloned();
            (self.id_at == Some(index)).then(|| id.into()).into_iter().chain(kept)
        };
        (0..=args.len()).flat_map(at).collect()
    }
}

/// Agents also take a conversation's name, which only they can look up.
pub fn is_uuid(word: &str) -> bool {
    word.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && word.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}
