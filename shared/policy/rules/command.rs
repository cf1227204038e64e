//! Which shell commands a wider rule may cover.
//!
//! Any unknown flag or operand could write, delete or run a program: `sed -i`, `git checkout .`, `uniq a b`.
//! So only the commands in `KNOWN` are widened, and only with the flags that are listed for them.

use live_model::text::is_listed;

/// A command that does the same kind of thing whatever its operands are, and the flags that keep it so.
struct Known {
    /// The program and its verb. `|` separates alternatives.
    starts: &'static str,
    letters: &'static str,
    /// Without their dashes.
    long: &'static str,
}

const KNOWN: &[Known] = &[
    Known { starts: "echo|printf|pwd|sleep|which|basename|dirname|realpath", letters: "aenP", long: "" },
    Known { starts: "ls", letters: "aAdFhilrRSt", long: "all color" },
    Known { starts: "cat|nl", letters: "Aabns", long: "number" },
    Known { starts: "head|tail|wc", letters: "clmnqw", long: "bytes lines words" },
    Known { starts: "du|stat", letters: "acdhks", long: "max-depth" },
    Known { starts: "diff", letters: "bBNqruUw", long: "brief recursive unified" },
    Known { starts: SED, letters: "n", long: "quiet" },
    Known {
        starts: "grep|rg|git grep",
        letters: "ABCceEFghHiIlLmnoPqrRsStuvwx",
        long: "color context count exclude exclude-dir files files-with-matches fixed-strings glob hidden ignore-case \
            include line-number max-count no-heading no-ignore recursive smart-case type",
    },
    Known { starts: "touch|mkdir", letters: "pv", long: "parents" },
    Known { starts: "git status", letters: "bsuv", long: "branch ignored porcelain short untracked-files" },
    Known {
        starts: "git diff|git log|git show|git blame",
        letters: "bGLMnpsSUw",
        long: "all author cached check color date decorate follow format graph grep max-count name-only name-status \
            no-color no-merges numstat oneline patch pretty reverse shortstat since staged stat unified until",
    },
    Known {
        starts: "git ls-files|git rev-parse",
        letters: "cmo",
        long: "abbrev-ref exclude-standard others short show-toplevel verify",
    },
    Known { starts: "git add", letters: "Auv", long: "all update" },
    Known { starts: "git commit", letters: "amq", long: "all message quiet" },
    Known {
        starts: "cargo build|cargo check|cargo clippy|cargo test",
        letters: "DjpqvW",
        long: "all-features all-targets bin doc exact features lib locked no-default-features no-fail-fast no-run \
            nocapture offline package quiet release test test-threads tests workspace",
    },
    Known { starts: "go test|go vet", letters: "v", long: "count race run short timeout" },
    Known { starts: "pytest", letters: "kmqsvx", long: "lf maxfail no-header quiet tb verbose" },
    Known { starts: "npm test|pnpm test|yarn test", letters: "", long: "silent" },
];
/// Its first operand is a program, which can write files and run commands.
const SED: &str = "sed";
const PYTEST_RUNNERS: &[&str] = &["uv run --frozen", "uv run", "poetry run", "python -m", "python3 -m"];

/// The first words of a known command, such as `git status`. `None` if the rest could change what it does.
pub fn known_start(words: &[String]) -> Option<&[String]> {
    let all: Vec<&str> = words.iter().map(String::as_str).collect();
    let named: Vec<&str> = match all.as_slice() {
        ["git", "-C", _, rest @ ..] => [&["git"], rest].concat(),
        _ => PYTEST_RUNNERS
            .iter()
            .find_map(|runner| after(runner, &all).filter(|rest| rest.first() == Some(&"pytest")))
            .unwrap_or(&all)
            .into(),
    };
    let (known, args) = KNOWN
        .iter()
        .find_map(|known| known.starts.split('|').find_map(|start| after(start, &named)).map(|args| (known, args)))?;
    let harmless = args.iter().all(|arg| known.takes(arg)) && (known.starts != SED || only_prints_lines(args));
    harmless.then(|| &words[..words.len() - args.len()])
}

fn after<'a>(start: &'a str, words: &'a [&'a str]) -> Option<&'a [&'a str]> {
    words.strip_prefix(start.split(' ').collect::<Vec<_>>().as_slice())
}

impl Known {
    fn takes(&self, arg: &str) -> bool {
        // `@FILE` stands for more arguments, which nobody has seen.
        let Some(flag) = arg.strip_prefix('-') else { return !arg.starts_with('@') };
        let name = flag.split_once('=').map_or(flag, |(name, _)| name);
        match name.strip_prefix('-') {
            Some(long) => long.is_empty() || is_listed(self.long, long),
            // Go writes its long flags with one dash.
            None if self.starts.starts_with("go ") && is_listed(self.long, name) => true,
            None => flag.chars().all(|letter| letter.is_ascii_digit() || self.letters.contains(letter)),
        }
    }
}

/// Whether sed's program is like `1,20p`.
fn only_prints_lines(args: &[&str]) -> bool {
    let lines = args.iter().find(|arg| !arg.starts_with('-')).and_then(|program| program.strip_suffix('p'));
    lines.is_some_and(|lines| lines.chars().all(|c| c.is_ascii_digit() || c == ','))
}
