//! A log of a million events in 5,000 sessions: its size, and the time of all that reads or changes it.

mod commands;
mod content;
mod cost;
mod history;
mod inputs;
mod log;
mod routes;
mod steering;
mod views;

pub use cost::{RUN_FLAG, run_and_report};
pub use inputs::measure as inputs;
pub use log::measure as log;

use history::{History, Packing};

/// Every command, route and view, on a small log and on the large one.
pub fn everything() {
    let mut logs = [History::small(), History::large(Packing::AtEachEnd)];
    println!("{:<58} {:>22} {:>22}", "", "small log", "large log");
    cost::print_table(logs.each_ref().map(commands::measure));
    let mut routes = logs.each_ref().map(routes::measure);
    cost::print_table(logs.each_ref().map(views::measure));
    let steering = logs.each_mut().map(steering::measure);
    // A route that needs more than `routes` gives it was only refused there.
    routes.iter_mut().for_each(|costs| costs.retain(|(name, _)| steering[0].iter().all(|(other, _)| other != name)));
    cost::print_table(routes);
    cost::print_table(steering);
}
