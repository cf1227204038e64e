//! The arguments of `sed`, which GNU and BSD read differently.

use super::arg::Arg;
use super::arguments::Arguments;
use super::{Check, Checked, languages};

/// Says whether the script leaves the files some of their lines.
pub fn prove(check: &mut Check, given: &Arguments, args: &[Arg]) -> Checked<bool> {
    let mut operands: Vec<_> = given.operands.iter().collect();
    let in_place = given.has("-i --in-place");
    // GNU sed reads `-i ''` as a flag and an empty script, and BSD sed as a flag with an empty value.
    let bare_flag = args.iter().position(|arg| arg.text() == Some("-i"));
    let is_bsd = in_place && bare_flag.is_some_and(|index| args.get(index + 1).and_then(Arg::text) == Some(""));
    if is_bsd && operands.first().is_some_and(|first| first.text() == Some("")) {
        operands.remove(0);
    }
    let mut scripts = given.values("-e --expression")?;
    if scripts.is_empty() && !operands.is_empty() {
        scripts.push(operands.remove(0).text().ok_or("the script of `sed` is not known")?);
    }
    let files: Vec<_> =
        operands.into_iter().map(Arg::texts).collect::<Option<Vec<_>>>().ok_or("a path is not known")?.concat();
    // On macOS a bare `-i` takes the next word as a suffix, which makes the first file the script.
    let is_unclear = cfg!(target_os = "macos") && in_place && !is_bsd;
    // Elsewhere `-i ''` makes the script a file, which is harmless unless it exists.
    let may_be_file =
        |script: &&str| check.cwd.join(script).exists() || (check.follows_change && script.contains(".."));
    let names_file = is_bsd && !cfg!(target_os = "macos") && scripts.iter().any(may_be_file);
    if !languages::is_plain_sed(&scripts.join("\n"))
        || is_unclear
        || names_file
        || !given.values("-i --in-place")?.is_empty()
    {
        return Err("the script of `sed` could write or run something".into());
    }
    for file in &files {
        check.read(file)?;
        if in_place {
            check.replace(file)?;
        }
    }
    let drops_lines = |command: &str| {
        command
            .trim_start_matches(|c: char| c.is_ascii_digit() || "$,! ".contains(c))
            .starts_with(['c', 'd', 'D', 'q', 'Q'])
    };
    Ok(!given.has("-n --quiet") && !scripts.iter().flat_map(|script| script.split([';', '\n', '{'])).any(drops_lines))
}
