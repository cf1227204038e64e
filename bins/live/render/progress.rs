//! What a session has used up, and how far its task list has got.

use live_model::clock;
use live_model::meter::Quota;
use live_model::session::Session;
use live_model::task::{Status, Task};
use live_model::text;

use super::{local_time, span};

const TASK_CHARS: usize = 200;

/// Names and values, for all that the agent has reported.
pub fn meter(session: &Session) -> Vec<(&'static str, String)> {
    let context = session.context.map(|used| match used.percent().zip(used.window) {
        Some((percent, window)) => format!("{percent:.0}% used, {} of {window} tokens", used.tokens),
        None => format!("{} tokens", used.tokens),
    });
    let cost = session.cost.iter().map(|cost| {
        let decimals = if cost.amount < 0.01 { 4 } else { 2 };
        ("Cost", format!("{:.decimals$} {}, as the agent estimates it", cost.amount, cost.currency))
    });
    let quotas = session.quotas.iter().map(|limit| ("Quota", quota(limit)));
    context.map(|used| ("Context", used)).into_iter().chain(quotas).chain(cost).collect()
}

fn quota(Quota { name, used_percent, resets_at }: &Quota) -> String {
    let (left, when) = (100.0 - used_percent, |at| local_time(at, "%a %H:%M"));
    match *resets_at {
        Some(at) if at <= clock::now() => format!("{name}: was reset {}", when(at)),
        Some(at) => format!("{name}: {left:.0}% left, resets {} (in {})", when(at), span(at - clock::now())),
        None => format!("{name}: {left:.0}% left"),
    }
}

/// The count, then a line for each task. `None` if there are none.
pub fn tasks(tasks: &[Task]) -> Option<String> {
    let line = |task: &Task| {
        let mark = match task.status {
            Status::Pending => ' ',
            Status::InProgress => '>',
            Status::Completed => 'x',
        };
        format!("\n[{mark}] {}", text::one_line(&task.text, TASK_CHARS))
    };
    let done = tasks.iter().filter(|task| task.status == Status::Completed).count();
    (!tasks.is_empty()).then(|| format!("{done} of {} done{}", tasks.len(), tasks.iter().map(line).collect::<String>()))
}
