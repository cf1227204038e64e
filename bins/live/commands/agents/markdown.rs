//! The capability tables as `docs/agents.md` holds them.

use live_agents::Support;

use super::table::{Row, Table};

pub const LEGEND: &str = "✅ works · ⚠️ partly · ❌ does not · ❔ should, by the agent's documentation. **Tested on** is the \
version of the real program\nthat the tests run in that way, and **not run** means that they do not.\n";

pub fn table(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let headings = [&["Agent", "Tested on", table.source], table.features].concat();
    let mut text = format!("### {}\n\n", table.title);
    text += &line(headings.iter().map(|heading| (*heading).into()).collect());
    text += &format!("|{}\n", "---|".repeat(headings.len()));
    text.extend(table.rows.iter().map(cells).map(line));
    let gaps = table.rows.iter().filter(|row| !row.gaps.is_empty());
    text += "\n";
    text.extend(gaps.map(|row| format!("- **{}.** {}\n", row.label, sentences(row.gaps))));
    text + "\n"
}

fn cells(row: &Row) -> Vec<String> {
    let tested = if row.is_untried() { "**not run**" } else { row.tested() };
    let first = [format!("{} (`{}`)", row.label, row.name), tested.into(), row.source.clone()];
    let supports = row.supports.iter().map(|support| match support {
        Support::Yes(note) | Support::Partly(note) if row.is_untried() => format!("❔ {note}"),
        Support::Yes(note) => format!("✅ {note}"),
        Support::Partly(note) => format!("⚠️ {note}"),
        Support::No(note) => format!("❌ {note}"),
    });
    first.into_iter().chain(supports).map(|cell| cell.trim_end().replace('|', "\\|")).collect()
}

fn sentences(gaps: &[&str]) -> String {
    let sentence = |gap: &&str| {
        let (first, rest) = gap.split_at(gap.ceil_char_boundary(1));
        format!("{}{}.", first.to_uppercase(), rest.trim_end_matches('.'))
    };
    gaps.iter().map(sentence).collect::<Vec<_>>().join(" ")
}
