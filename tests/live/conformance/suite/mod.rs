//! What `live` promises for every agent, written once.
//!
//! An agent joins with a [`Subject`] and a [`conform!`]. It is then run through the scenario of each promise in
//! `promises.rs`, in its terminal and headless. What passed goes into `tests/conformance`, and the tables of
//! `live agents` and of the docs may claim nothing else.
//!
//! `PROMISES=deny,plan` runs only those, and `WAIT_SECONDS=20` gives up on each sooner.

// Two test executables share this module, and each uses a part of it.
#![allow(dead_code, unused_imports)]

mod approvals;
mod faults;
pub mod headless;
mod messages;
mod planning;
pub mod promises;
mod record;
pub mod results;
mod run;
mod sessions;
mod subject;
mod turn;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use promises::{ALL, Promise};
use results::{Outcome, Results};
pub use run::{Run, Setup};
pub use sessions::drop_in_hooks_gate_a_plain_run;
pub use subject::{SEES_ONLY_REQUESTS, Subject, Way};
pub use turn::tool;

/// Each failure costs a long wait, and later ones mostly have the same cause.
const MAX_FAILURES: usize = 4;

/// Declares an agent's tests: `conform!(pi: PI, terminal, headless)` gives `pi::terminal` and `pi::headless`.
macro_rules! conform {
    ($module:ident: $subject:ident, $($way:ident),+) => {
        mod $module {
            $(mod $way {
                #[test]
                fn keeps_its_promises() {
                    crate::conformance::keeps_its_promises(&super::super::$subject, stringify!($way).parse().unwrap());
                }
            })+
        }
    };
}
pub(crate) use conform;

/// Agents are slow to start, so one run goes through all the scenarios that it can. After a failure the next
/// scenario gets a new run.
pub fn keeps_its_promises(subject: &'static Subject, way: Way) {
    let chosen = std::env::var("PROMISES").ok();
    let chosen = chosen.as_deref().map(|names| Vec::from_iter(names.split(',').map(promises::named)));
    subject.lacks(way).iter().for_each(|(name, _)| _ = promises::named(name));
    let (mut results, mut broken, mut run) = (Results::default(), Vec::new(), None);
    for promise in ALL.iter().filter(|promise| promise.applies(subject, way)) {
        if let Some((_, why)) = subject.lacks(way).iter().find(|(name, _)| *name == promise.name) {
            results.add(promise.name, Outcome::Lacks((*why).into()));
        } else if chosen.as_ref().is_none_or(|chosen| chosen.iter().any(|one| one.name == promise.name)) {
            let started = Instant::now();
            let outcome = catch_unwind(AssertUnwindSafe(|| run = Some(try_out(promise, subject, way, run.take()))));
            let verdict = if outcome.is_ok() { "kept" } else { "BROKEN" };
            eprintln!("{} {way}: {verdict} {} ({:.1?})", subject.command, promise.name, started.elapsed());
            match outcome {
                Ok(()) => results.add(promise.name, Outcome::Kept),
                Err(_) => broken.push(format!("  {}: {}", promise.name, promise.text)),
            }
        }
        if broken.len() == MAX_FAILURES {
            broken.push("  The later promises were not tried.".into());
            break;
        }
    }
    assert!(broken.is_empty(), "{} ({way}) broke these promises:\n{}", subject.command, broken.join("\n"));
    if chosen.is_none() {
        results.assert_stored(subject.command, way);
    }
}

fn try_out(promise: &Promise, subject: &'static Subject, way: Way, run: Option<Run>) -> Run {
    let suits = |run: &Run| run.setup != Setup::Spent && promise.needs.is_none_or(|needed| needed == run.setup);
    let mut run = run.filter(suits).unwrap_or_else(|| Run::set_up(subject, way, promise.needs.unwrap_or(Setup::Usual)));
    (promise.scenario)(&mut run);
    run.assert_the_users_settings_are_unchanged();
    run
}
