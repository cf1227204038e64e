//! `live-tail-rollout`: a Codex rollout as events on stdout. It needs no session and stores nothing.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use live_capture::codex::rollout::Rollout;
use live_model::event::{Body, Event};
use live_os::lines::{self, Tail};
use live_os::program;
use live_store::Change;
use serde_json::Value;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

const EXAMPLES: &str = "Examples:
  live-tail-rollout ~/.codex/sessions/2026/12/31/rollout-*-01a2cdbd-*.jsonl
  live-tail-rollout --follow FILE | jq -r 'select(.kind == \"reply\").text'
  zstdcat FILE.zst | live-tail-rollout -";

/// Print a Codex rollout as live's events, one JSON object a line.
#[derive(Parser)]
#[command(name = "live-tail-rollout", version, after_help = EXAMPLES)]
struct Cli {
    /// Wait for the file, and for more lines. A half-written line is held until it is whole
    #[arg(short, long)]
    follow: bool,
    /// A rollout in $CODEX_HOME/sessions, or - for stdin
    file: PathBuf,
}

pub fn main() -> ExitCode {
    program::exit(run(&Cli::parse()).map(|()| 0))
}

fn run(cli: &Cli) -> Result<()> {
    let mut printer = Printer::new(&cli.file);
    if cli.file == Path::new("-") {
        printer.read_to_end(std::io::stdin().lock())
    } else if cli.follow {
        printer.follow(Tail::new(&cli.file, 0))
    } else {
        printer.read_to_end(BufReader::new(File::open(&cli.file).context(printer.error_context.clone())?))
    }
}

/// Does what the log does for a session: numbers the events, and leaves out repeats.
struct Printer {
    out: BufWriter<std::io::Stdout>,
    error_context: String,
    /// Codex's id for the conversation.
    session: String,
    lines: u64,
    seq: i64,
    keys: HashSet<Option<String>>,
    model: String,
}

impl Printer {
    fn new(file: &Path) -> Self {
        Self {
            out: BufWriter::new(std::io::stdout()),
            error_context: format!("cannot read {}", file.display()),
            session: file.file_stem().unwrap_or_default().to_string_lossy().into(),
            lines: 0,
            seq: 0,
            keys: HashSet::new(),
            model: String::new(),
        }
    }

    fn read_to_end(&mut self, mut reader: impl BufRead) -> Result<()> {
        loop {
            match lines::read_line(&mut reader) {
                Ok(Some(line)) => self.print(&line)?,
                Ok(None) => return Ok(()),
                Err(error) => self.skip_long_line(error)?,
            }
        }
    }

    fn follow(&mut self, mut tail: Tail) -> Result<()> {
        loop {
            if tail.rewind_if_truncated() {
                program::print_error(&anyhow!("{} was truncated, so lines may be missing", tail.path.display()));
                self.lines = 0;
            }
            let mut printed = Ok(());
            let read = tail.read(|_, line| {
                if printed.is_ok() {
                    printed = self.print(line);
                }
            });
            printed?;
            read.or_else(|error| self.skip_long_line(error))?;
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn skip_long_line(&mut self, error: std::io::Error) -> Result<()> {
        if error.kind() != ErrorKind::InvalidData {
            return Err(error).context(self.error_context.clone());
        }
        self.lines += 1;
        program::print_error(&anyhow!("skipped line {}: {error}", self.lines));
        Ok(())
    }

    fn print(&mut self, line: &[u8]) -> Result<()> {
        self.lines += 1;
        if self.lines == 1
            && let Ok(first) = serde_json::from_slice::<Value>(line)
            && let (Some("session_meta"), Some(id)) = (first["type"].as_str(), first["payload"]["id"].as_str())
        {
            self.session = id.into();
        }
        let changes = Rollout { name: "", session: "", author: &Default::default() }
            .read(self.lines, line)
            .unwrap_or_else(|error| {
                // A last line with no break is still being written.
                if line.ends_with(b"\n") && !line.trim_ascii().is_empty() {
                    program::print_error(&error.context(format!("skipped line {}", self.lines)));
                }
                Vec::new()
            });
        for change in changes {
            let Change::Event(event) = change else { continue };
            let is_new = match &event.content.body {
                Body::Model { model } => std::mem::replace(&mut self.model, model.clone()) != *model,
                _ => self.keys.insert(event.key),
            };
            if is_new {
                self.seq += 1;
                let event =
                    Event { session: self.session.clone(), seq: self.seq, at: event.at, content: event.content };
                writeln!(self.out, "{}", serde_json::to_string(&event)?)?;
            }
        }
        Ok(self.out.flush()?)
    }
}
