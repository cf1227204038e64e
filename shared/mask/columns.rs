//! Finding the cells below a heading such as `password`, in CSV and in the tables that databases print.

use std::ops::Range;

use super::names::{self, Hint};
use super::value;

const SEPARATORS: [char; 4] = ['|', '│', '\t', ','];

/// Reads line after line. A table ends at the first line with another number of cells.
#[derive(Default)]
pub struct Columns {
    /// The separator, and whether each column holds secrets.
    table: Option<(char, Vec<bool>)>,
}

impl Columns {
    pub fn find(&mut self, line: &str) -> Vec<Range<usize>> {
        let is_rule = !line.is_empty() && !line.contains(char::is_alphanumeric);
        match &self.table {
            Some(_) if is_rule => Vec::new(),
            Some((separator, secret)) if line.split(*separator).count() == secret.len() => {
                let cells = cells(line, *separator).zip(secret).filter_map(|(cell, secret)| secret.then_some(cell));
                cells.filter(|cell| value::is_secret_literal(Hint::Strong, &line[cell.clone()])).collect()
            }
            _ => {
                self.table = SEPARATORS.into_iter().find_map(|separator| Some((separator, heading(line, separator)?)));
                Vec::new()
            }
        }
    }
}

fn heading(line: &str, separator: char) -> Option<Vec<bool>> {
    // With spaces, or a comma at its end, it is a list in code.
    let is_code = || separator == ',' && (line.contains(", ") || line.ends_with(','));
    let names = || cells(line, separator).map(|cell| line[cell].trim_matches('"'));
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-+ ".contains(c));
    let is_heading = line.contains(separator)
        && !is_code()
        && names().all(is_name)
        && names().filter(|name| name.contains(char::is_alphabetic)).count() > 1;
    let secret = Vec::from_iter(is_heading.then(names)?.map(|name| names::hint(name) == Hint::Strong));
    secret.contains(&true).then_some(secret)
}

/// Where each cell is, without the spaces around it.
fn cells(line: &str, separator: char) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    line.split(separator).map(move |cell| {
        let start = next + cell.len() - cell.trim_start().len();
        next += cell.len() + separator.len_utf8();
        start..start + cell.trim().len()
    })
}
