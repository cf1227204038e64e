//! The expression of `find`.

use live_model::text::is_listed;

use super::arg::Arg;
use super::listing::Listing;
use super::{Check, Checked};

const WITHOUT_VALUE: &str = "-a -and -depth -empty -executable -prune -quit -readable -true -false -writable";
const WITH_TEXT: &str = "-amin -atime -cmin -ctime -group -iname -ipath -iregex -maxdepth -mindepth -mmin -mtime -name \
    -newermt -path -perm -regex -size -type -user -wholename";

pub struct Find<'a> {
    pub listing: Listing,
    /// Whether it prints nothing but the names in `listing`.
    pub prints_names: bool,
    /// The commands of `-exec`.
    pub commands: Vec<&'a [Arg]>,
}

pub fn parse<'a>(check: &mut Check, args: &'a [Arg]) -> Checked<Find<'a>> {
    let starts_expression = |arg: &Arg| arg.text().is_some_and(|text| text.starts_with(['-', '(', '!']));
    let (roots, mut rest) = args.split_at(args.iter().position(starts_expression).unwrap_or(args.len()));
    let mut roots = roots.iter().map(Arg::texts).collect::<Option<Vec<_>>>().ok_or("a path is not known")?.concat();
    roots.extend(roots.is_empty().then(|| ".".into()));
    for root in &roots {
        check.name(root)?;
        if root.starts_with(['(', ')', '!', ',']) {
            return Err("a path could be read as an operator".into());
        }
    }
    let listing = Listing { cwd: check.cwd.clone(), roots, descends: true, ..Listing::default() };
    let mut find = Find { listing, prints_names: true, commands: Vec::new() };
    // A name or type narrows the list only in a plain chain of tests, before any action.
    let (mut is_chain, mut is_negated, mut actions) = (true, false, 0);
    while let [first, after @ ..] = rest {
        let (word, value) =
            (first.text().ok_or("an argument of `find` is not known")?, after.first().and_then(Arg::text));
        rest = after;
        match (word, value) {
            ("-o" | "-or" | "(" | ")", _) => is_chain = false,
            ("!" | "-not", _) => {}
            ("-print" | "-print0" | "-ls", _) => {
                find.listing.ends_with_nul = word == "-print0";
                find.prints_names &= word != "-ls" && actions == 0;
                actions += 1;
            }
            ("-exec", _) => {
                let ends = |index: &usize| match after[*index].text() {
                    Some("+") => *index > 0 && after[*index - 1].text() == Some("{}"),
                    text => text == Some(";"),
                };
                let end = (0..after.len()).find(ends).ok_or("`-exec` has no end")?;
                // A glob or an unknown word could end the command early.
                if after[..end].iter().any(|arg| arg.text().is_none_or(|text| text == "+")) {
                    return Err("an argument of `-exec` is not known".into());
                }
                find.commands.push(&after[..end]);
                (rest, find.prints_names, actions) = (&after[end + 1..], false, actions + 1);
            }
            ("-newer", Some(path)) => rest = check.name(path).map(|_| &after[1..])?,
            ("-printf", Some(_)) => (rest, find.prints_names) = (&after[1..], false),
            (_, Some(value)) if is_listed(WITH_TEXT, word) => {
                let narrows = is_listed("-name -iname", word) && !is_negated && actions == 0;
                find.listing.names.extend(narrows.then(|| value.into()));
                find.listing.skips_folders |= (word, value) == ("-type", "f") && !is_negated && actions == 0;
                rest = &after[1..];
            }
            _ if is_listed(WITHOUT_VALUE, word) => {}
            _ => return Err(format!("`find {word}` is not on live's list")),
        }
        is_negated = is_listed("! -not", word);
    }
    if !is_chain {
        (find.listing.names, find.listing.skips_folders) = Default::default();
    }
    Ok(find)
}
