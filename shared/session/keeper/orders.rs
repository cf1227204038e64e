//! Carrying out orders: each once, with its outcome written again until the log has it.

use std::collections::{HashSet, VecDeque};

use anyhow::{Result, ensure};

use super::controls;
use super::driver::{Context, Driver};
use live_model::event::PermissionAnswer;
use live_model::text;
use live_os::config::Config;
use live_store::Order;
use live_store::start::Choices;

#[derive(Default)]
pub struct Orders {
    carried_out: HashSet<i64>,
    unsaved: VecDeque<Outcome>,
}

struct Outcome {
    order: i64,
    result: Result<()>,
    /// The requests that an interrupt left open. Those of a later turn must survive a retry of the write.
    withdrawn: Vec<String>,
}

impl Orders {
    /// Carries out the waiting orders. `stop` ends the agent.
    pub fn run(&mut self, context: &Context, driver: &mut dyn Driver, stop: &mut impl FnMut()) -> Result<()> {
        for (id, order) in context.store.waiting_orders(&context.session)? {
            if !self.carried_out.insert(id) {
                continue;
            }
            let mut withdrawn = Vec::new();
            let result = match order {
                Order::Interrupt => {
                    let result = driver.interrupt(context);
                    context.store.open_request_ids(&context.session).map(|open| withdrawn = open).and(result)
                }
                Order::Model { name } => {
                    without_endpoint(context, &name).and_then(|name| driver.switch_model(context, name))
                }
                Order::Effort { level } => driver.set_effort(context, &level),
                Order::Command { text } => controls::run_command(context, driver, &text),
                Order::Plan { on } => controls::switch_plan(context, driver, on),
                // The end of the session closes this order.
                Order::Stop => {
                    stop();
                    continue;
                }
            };
            self.unsaved.push_back(Outcome { order: id, result, withdrawn });
            // A failed write must not hold up the next order, which may be `Stop`. It is tried again below.
            let _ = self.save_outcomes(context);
        }
        self.save_outcomes(context)
    }

    /// An interrupt is closed in the transaction that withdraws its requests, so none is open once it has returned.
    fn save_outcomes(&mut self, context: &Context) -> Result<()> {
        while let Some(Outcome { order, result, withdrawn }) = self.unsaved.front() {
            context.store.write(|tx| {
                for request in withdrawn {
                    tx.settle(PermissionAnswer::withdrawn(request, "the turn was interrupted"))?;
                }
                tx.close_order(&context.session, *order, result)
            })?;
            self.unsaved.pop_front();
        }
        Ok(())
    }
}

/// A model's name without its `@ENDPOINT`. A running agent cannot be moved to another endpoint.
fn without_endpoint<'a>(context: &Context, name: &'a str) -> Result<&'a str> {
    let config = Config::load(context.store.home())?;
    let Some((model, wanted)) = config.split_model(name) else { return Ok(name) };
    let started_on = Choices::of(&context.store, &context.session)?.endpoint_model;
    let own = started_on.and_then(|named| config.split_model(&named).map(|(_, endpoint)| endpoint.name));
    ensure!(
        own.as_ref() == Some(&wanted.name),
        "this session does not run on {}; stop it, then run `live resume {} --model {name}`",
        wanted.name,
        text::short_id(&context.session)
    );
    Ok(model)
}
