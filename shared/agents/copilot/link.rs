//! The keeper's end of the socket to our extension, `plugins/copilot/extension.js`: one JSON line each way.

use std::collections::VecDeque;
use std::io::{BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::interrupt::TIMEOUT;
use live_model::json;
use live_os::doorbell::Waker;
use live_os::lines;

enum News {
    Connected(UnixStream),
    Report(Value),
    Closed,
}

/// Copilot starts the extension again for each conversation. The newest connection gets the orders.
pub struct Link {
    listener: Option<UnixListener>,
    news: Option<Receiver<(usize, News)>>,
    newest: Option<(usize, UnixStream)>,
    reports: VecDeque<Value>,
    orders: u64,
}

impl Link {
    pub fn listen(socket: &Path) -> Result<Self> {
        let _ = std::fs::remove_file(socket);
        let listener = UnixListener::bind(socket).with_context(|| format!("cannot listen on {}", socket.display()))?;
        Ok(Self { listener: Some(listener), news: None, newest: None, reports: VecDeque::new(), orders: 0 })
    }

    pub fn is_connected(&self) -> bool {
        self.newest.is_some()
    }

    /// The reports so far. Each later one wakes `waker`.
    pub fn reports(&mut self, waker: &Waker) -> VecDeque<Value> {
        if let Some(listener) = self.listener.take() {
            self.news = Some(accept(listener, waker.clone()));
        }
        while let Some(news) = self.news.as_ref().and_then(|news| news.try_recv().ok()) {
            self.take(news);
        }
        std::mem::take(&mut self.reports)
    }

    fn take(&mut self, (connection, news): (usize, News)) {
        match news {
            News::Connected(stream) => self.newest = Some((connection, stream)),
            News::Report(report) => self.reports.push_back(report),
            News::Closed => drop(self.newest.take_if(|(newest, _)| *newest == connection)),
        }
    }

    /// Returns once the extension has carried the order out.
    pub fn order(&mut self, order: &str, details: Value) -> Result<()> {
        self.orders += 1;
        let (number, deadline) = (self.orders, Instant::now() + TIMEOUT);
        let (_, stream) = self.newest.as_mut().context("copilot has not loaded live's extension")?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        stream.write_all(format!("{}\n", json!({"number": number, "order": order, "details": details})).as_bytes())?;
        loop {
            match self.next(deadline)? {
                (_, News::Report(report)) if report["type"] == "done" && report["data"]["number"] == number => {
                    let Some(error) = report["data"]["error"].as_str() else { return Ok(()) };
                    bail!("copilot refused: {}", error.trim_start_matches("Error: "));
                }
                news => self.take(news),
            }
        }
    }

    pub fn await_next_connection(&mut self) -> Result<()> {
        let deadline = Instant::now() + 2 * TIMEOUT;
        loop {
            let news = self.next(deadline)?;
            let is_it = matches!(news.1, News::Connected(_));
            self.take(news);
            if is_it {
                return Ok(());
            }
        }
    }

    fn next(&self, deadline: Instant) -> Result<(usize, News)> {
        let left = deadline.saturating_duration_since(Instant::now());
        self.news.as_ref().and_then(|news| news.recv_timeout(left).ok()).context("copilot did not answer")
    }
}

fn accept(listener: UnixListener, waker: Waker) -> Receiver<(usize, News)> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        for (connection, stream) in listener.incoming().map_while(Result::ok).enumerate() {
            let (sender, waker) = (sender.clone(), waker.clone());
            let tell = move |news| sender.send((connection, news)).map(|()| waker.wake());
            let Ok(writer) = stream.try_clone() else { continue };
            let _ = tell(News::Connected(writer));
            std::thread::spawn(move || {
                let mut reader = BufReader::new(stream);
                while let Ok(Some(line)) = lines::read_line(&mut reader) {
                    let _ = tell(News::Report(json::parse(&line).unwrap_or_default()));
                }
                tell(News::Closed)
            });
        }
    });
    receiver
}
