//! A log of a million events in 5,000 sessions: its size, and the time of all that reads or changes it.

mod commands;
mod content;
mod cost;
mod history;
mod inputs;
mod log;
mod routes;

pub use cost::{RUN_FLAG, run_and_report};
pub use inputs::measure as inputs;
pub use log::measure as log;

use history::{History, Packing};

/// Every command and route, on a small log and on the large one.
pub fn everything() {
    let logs = [History::small(), History::large(Packing::AtEachEnd)];
    println!("{:<58} {:>22} {:>22}", "", "small log", "large log");
    cost::print_table(logs.each_ref().map(commands::measure));
    cost::print_table(logs.each_ref().map(routes::measure));
}
