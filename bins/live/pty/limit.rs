//! Keeps a command that prints for ever from filling the disk.

use std::collections::VecDeque;

use live_agents::Shown;
use live_model::text;
use live_terminal::Line;

/// Past either of these, a run stores only its last rows.
const MAX_ROWS: usize = 5_000_000;
const MAX_BYTES: usize = 256 << 20;
const LAST_ROWS: usize = 200;
const MAX_LAST_ROW_BYTES: usize = 16 << 10;
/// What a span takes in the log, beside its parameters.
const SPAN_BYTES: usize = 32;

#[derive(Default)]
pub struct Limit {
    rows: usize,
    bytes: usize,
    last: VecDeque<String>,
    left_out: usize,
}

impl Limit {
    pub fn admit(&mut self, rows: Vec<Shown>, ended: bool, mut keep: impl FnMut(Shown)) {
        let plain = |text: String| Shown::Line(Line::plain(text));
        for row in rows {
            match row {
                Shown::Line(line) if self.rows >= MAX_ROWS || self.bytes >= MAX_BYTES => {
                    if self.last.is_empty() {
                        let limit = format!("{} million lines or {} MiB", MAX_ROWS / 1_000_000, MAX_BYTES >> 20);
                        keep(plain(format!(
                            "[… output limit reached ({limit}); live adds the last {LAST_ROWS} lines at the end …]"
                        )));
                    }
                    self.left_out += usize::from(self.last.len() == LAST_ROWS && self.last.pop_front().is_some());
                    self.last.push_back(text::shorten(&line.text, MAX_LAST_ROW_BYTES).replace('\n', " "));
                }
                Shown::Line(ref line) => {
                    self.rows += 1;
                    self.bytes +=
                        line.text.len() + line.spans.iter().map(|span| span.sgr.len() + SPAN_BYTES).sum::<usize>();
                    keep(row);
                }
                Shown::Prompt => keep(row),
            }
        }
        if ended {
            let mark = (self.left_out > 0).then(|| format!("[… {} lines left out by live …]", self.left_out));
            mark.into_iter().chain(self.last.drain(..)).map(plain).for_each(keep);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_either_limit_a_mark_and_the_last_rows_are_kept() {
        for mut limit in
            [Limit { rows: MAX_ROWS - 2, ..Default::default() }, Limit { bytes: MAX_BYTES - 2, ..Default::default() }]
        {
            let rows = (0..1000).map(|number| Shown::Line(Line::plain(number.to_string())));
            let mut kept = Vec::new();
            limit.admit(rows.collect(), true, |row| {
                kept.extend(if let Shown::Line(line) = row { Some(line.text) } else { None })
            });
            assert_eq!(kept[..2], ["0", "1"]);
            assert!(kept[2].contains("output limit reached (5 million lines or 256 MiB)"));
            assert_eq!(kept[3..5], ["[… 798 lines left out by live …]", "800"]);
            assert_eq!(kept.len(), 4 + LAST_ROWS);
        }
    }
}
