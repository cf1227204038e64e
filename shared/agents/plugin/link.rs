//! The keeper's end of the socket to a plugin: JSON lines, with reports coming in and orders going out.

use std::collections::HashMap;
use std::io::{BufReader, ErrorKind, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::interrupt;
use live_model::json;
use live_os::home::Home;
use live_os::lines;
use live_os::sync::locked;

/// The plugin gives up on an order a little sooner, and says why.
const ORDER_TIMEOUT: Duration = interrupt::TIMEOUT;
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Link {
    listener: Arc<UnixListener>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    connections: HashMap<u64, UnixStream>,
    /// The process that greeted first, which is the agent itself. Any other is one that it has started.
    agent_pid: Option<i64>,
    /// The agent's own connections. Orders go to the last, which has most recently begun a turn.
    own: Vec<u64>,
    last_order: u64,
    outcomes: HashMap<u64, Sender<Value>>,
}

impl Link {
    /// A plugin can connect from now on, and is heard once [`Link::serve`] is called.
    pub fn bind(home: &Home, session: &str) -> Result<Self> {
        let path = live_capture::plugin::socket(home, session)?;
        // A keeper that was killed leaves its socket behind.
        let _ = std::fs::remove_file(&path);
        let listener = UnixListener::bind(&path).context("cannot listen for the agent's plugin")?;
        Ok(Self { listener: listener.into(), state: Arc::default() })
    }

    /// Calls `hear` with each report, on its connection's thread. It must pass the report to [`Link::answer`].
    /// When a subagent's process has gone, it gets a report of that subagent's end.
    pub fn serve(&self, hear: impl Fn(Value) + Send + Sync + 'static) {
        let (link, hear) = (self.clone(), Arc::new(hear));
        std::thread::spawn(move || {
            for (number, stream) in (0..).zip(link.listener.incoming().map_while(Result::ok)) {
                let Ok(writer) = stream.set_write_timeout(Some(WRITE_TIMEOUT)).and_then(|()| stream.try_clone()) else {
                    continue;
                };
                locked(&link.state).connections.insert(number, writer);
                let (link, hear) = (link.clone(), Arc::clone(&hear));
                std::thread::spawn(move || link.read(number, stream, &*hear));
            }
        });
    }

    fn read(&self, connection: u64, stream: UnixStream, hear: &dyn Fn(Value)) {
        let (mut reader, mut subagents) = (BufReader::new(stream), Vec::new());
        loop {
            let mut report = match lines::read_line(&mut reader) {
                Ok(Some(line)) => json::parse(&line).unwrap_or_default(),
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    json!({"type": "notice", "text": format!("live could not record an event: {error}")})
                }
                _ => break,
            };
            let Some(fields) = report.as_object_mut() else { continue };
            fields.insert("connection".into(), connection.into());
            match json::text_of(&report["type"]) {
                "done" => {
                    let waiter =
                        report["number"].as_u64().and_then(|order| locked(&self.state).outcomes.remove(&order));
                    let _ = waiter.map(|waiter| waiter.send(report));
                    continue;
                }
                "hello" => self.greet(connection, &mut report),
                "working" => locked(&self.state).own.sort_by_key(|own| *own == connection),
                "subagent" => subagents.push(report["subagent"].clone()),
                "end" => subagents.retain(|subagent| *subagent != report["subagent"]),
                _ => {}
            }
            hear(report);
        }
        subagents.into_iter().for_each(|id| hear(json!({"type": "end", "subagent": id, "outcome": "stopped"})));
        let mut state = locked(&self.state);
        state.connections.remove(&connection);
        state.own.retain(|own| *own != connection);
    }

    /// Answers at once, since a headless run hears no report until its agent has started.
    fn greet(&self, connection: u64, hello: &mut Value) {
        let mut state = locked(&self.state);
        let pid = hello["pid"].as_i64().unwrap_or_default();
        let is_nested = *state.agent_pid.get_or_insert(pid) != pid || hello["nested"] == true;
        state.own.extend((!is_nested).then_some(connection));
        let _ = state.write(connection, &json!({"number": hello["number"].take(), "nested": is_nested}));
    }

    /// Lets the plugin go on, if it waits for this report to be recorded. `notes` are for the model.
    pub fn answer(&self, report: &Value, notes: &[String]) {
        if let (Some(connection), Some(number)) = (report["connection"].as_u64(), report["number"].as_u64()) {
            let _ = locked(&self.state).write(connection, &json!({"number": number, "notes": notes}));
        }
    }

    pub fn is_connected(&self) -> bool {
        !locked(&self.state).own.is_empty()
    }

    /// Has the plugin carry out one of its `Live.Orders`. The reports that came before the outcome have been heard.
    pub fn order(&self, name: &str, mut fields: Value) -> Result<()> {
        let (waiter, outcome) = mpsc::channel();
        let mut state = locked(&self.state);
        let connection = *state.own.last().context("the agent has not loaded live's plugin")?;
        state.last_order += 1;
        let number = state.last_order;
        (fields["order"], fields["number"]) = (name.into(), number.into());
        state.write(connection, &fields)?;
        state.outcomes.insert(number, waiter);
        drop(state);
        let outcome = outcome.recv_timeout(ORDER_TIMEOUT);
        locked(&self.state).outcomes.remove(&number);
        match outcome.ok().context("the agent did not answer in time")?["error"].as_str() {
            Some(error) => bail!("{error}"),
            None => Ok(()),
        }
    }

    /// Waits for the last reports of an agent that has exited.
    pub fn drain(&self) -> Result<()> {
        interrupt::wait_until(DRAIN_TIMEOUT, || Ok(!self.is_connected())).map(drop)
    }
}

impl State {
    fn write(&self, connection: u64, message: &Value) -> Result<()> {
        let mut stream = self.connections.get(&connection).context("the agent's plugin has gone")?;
        stream.write_all(format!("{message}\n").as_bytes()).context("cannot reach the agent's plugin")
    }
}
