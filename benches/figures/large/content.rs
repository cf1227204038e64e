//! Made-up sessions with the shapes of real ones. Their prose and code are slices of this repository's own files.

use std::path::Path;

use fastrand::Rng;
use live_model::call::{self, Action, Call};
use live_model::event::{Answer, Body, NewEvent, PermissionAnswer, PermissionRequest, Span};
use serde_json::json;

use crate::support::repository;

pub struct Writer {
    pub random: Rng,
    code: String,
    prose: String,
    paths: Vec<String>,
}

impl Writer {
    pub fn new() -> Self {
        let mut writer = Self { random: Rng::with_seed(1), code: String::new(), prose: String::new(), paths: vec![] };
        ["bins", "docs", "shared", "tests/live"].iter().for_each(|folder| writer.read(&repository().join(folder)));
        writer
    }

    fn read(&mut self, folder: &Path) {
        let mut paths = Vec::from_iter(std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
        paths.sort();
        for path in paths {
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("rs") => self.code += &std::fs::read_to_string(&path).unwrap(),
                Some("md") => self.prose += &std::fs::read_to_string(&path).unwrap(),
                _ if path.is_dir() => self.read(&path),
                _ => {}
            }
            self.paths.push(path.strip_prefix(repository()).unwrap().display().to_string());
        }
    }

    /// A number between the two, as likely to be near the one as to be ten times as much.
    pub fn size(&mut self, least: usize, most: usize) -> usize {
        (least as f64 * (most as f64 / least as f64).powf(self.random.f64())) as usize
    }

    fn slice(random: &mut Rng, text: &str, bytes: usize) -> String {
        let start = text.floor_char_boundary(random.usize(..text.len() - bytes));
        text[start..text.floor_char_boundary(start + bytes)].into()
    }

    pub fn prose(&mut self, least: usize, most: usize) -> String {
        let bytes = self.size(least, most);
        Self::slice(&mut self.random, &self.prose, bytes)
    }

    fn code(&mut self, least: usize, most: usize) -> String {
        let bytes = self.size(least, most);
        Self::slice(&mut self.random, &self.code, bytes)
    }

    fn path(&mut self) -> String {
        self.random.choice(&self.paths).unwrap().clone()
    }

    fn token(&mut self, prefix: &str) -> String {
        prefix.chars().chain((0..24).map(|_| self.random.alphanumeric())).collect()
    }

    /// A line that a build, a test or a server might print.
    fn line(&mut self) -> String {
        let (number, hash) = (self.random.u32(..100_000), self.random.u64(..));
        match self.random.u8(..8) {
            0 => format!("test {} ... ok", self.path().replace('/', "::")),
            1 => format!("{}:{}:{}", self.path(), number % 400, self.code(10, 100)),
            2 => format!(
                "2026-03-{:02}T09:{:02}:11Z INFO request {hash:016x} took {number} ms",
                number % 28,
                number % 60
            ),
            3 => format!("{:07x} {}", hash >> 36, self.prose(20, 70)),
            4 => format!("-rw-r--r-- 1 dev dev {number:>6} {}", self.path()),
            5 => format!("[{}/{number}] ✓", number / 3),
            6 => String::new(),
            _ => self.code(10, 120),
        }
        .replace('\n', " ")
    }

    /// A terminal row. One in five has a colour.
    pub fn row(&mut self) -> NewEvent {
        let text = self.line();
        let span = Span { start: 0, end: text.chars().count().min(7), sgr: "1;32".into() };
        let spans = Vec::from_iter((span.end > 0 && self.random.u8(..5) == 0).then_some(span));
        NewEvent::new(Body::Output { text, spans })
    }

    /// A turn of an agent, with the keys that its recorder would give the events.
    pub fn turn(&mut self, cwd: &Path, events: &mut Vec<NewEvent>) {
        events.push(NewEvent::new(Body::Prompt { text: self.prose(20, 600) }));
        for _ in 0..self.size(1, 12) {
            if self.random.u8(..3) == 0 {
                events.push(NewEvent::new(Body::Thinking { text: self.prose(80, 1500) }).once(self.token("block:")));
            }
            self.call(cwd, events);
            let (input_tokens, output_tokens) = (self.random.i64(0..90_000), self.random.i64(0..2000));
            events.push(NewEvent::new(Body::Usage { input_tokens, output_tokens }).once(self.token("usage:msg_")));
        }
        events.push(NewEvent::new(Body::Reply { text: self.prose(50, 2500) }).once(self.token("reply:msg_")));
        events.push(NewEvent::new(Body::TurnEnd));
    }

    fn call(&mut self, cwd: &Path, events: &mut Vec<NewEvent>) {
        let (id, path) = (self.token("toolu_"), cwd.join(self.path()).display().to_string());
        let mut diff = None;
        let (tool, input, action, output) = match self.random.u8(..10) {
            0..3 => ("Read", json!({"file_path": path}), Action::Read { path: path.clone() }, self.code(300, 12_000)),
            3..5 => {
                let (old, new) = (self.code(30, 600), self.code(30, 1200));
                let (removed, added) = (old.replace('\n', "\n-"), new.replace('\n', "\n+"));
                let text = diff.insert(format!("--- {path}\n+++ {path}\n@@ -1 +1 @@\n-{removed}\n+{added}\n"));
                let action = json!({"type": "edit", "files": [{"path": path, "diff": text}]});
                let input = json!({"file_path": path, "old_string": old, "new_string": new});
                ("Edit", input, serde_json::from_value(action).unwrap(), format!("The file {path} has been updated."))
            }
            _ => {
                let command = format!("cargo test {} 2>&1 | tail -{}", self.path(), self.random.u8(..));
                let input = json!({"command": command, "description": self.prose(15, 60)});
                let output = Vec::from_iter((0..self.size(1, 100)).map(|_| self.line())).join("\n");
                ("Bash", input, Action::Command { command, unsandboxed: false }, output)
            }
        };
        let call = Call { id: id.clone(), tool: tool.into(), input, action, cwd: cwd.into(), subagent: None };
        let request = uuid::Builder::from_random_bytes(self.random.u128(..).to_le_bytes()).into_uuid().to_string();
        let mut answer = PermissionAnswer::new(&request, Answer::Allow, "owner");
        if tool != "Bash" {
            (answer.by, answer.rule) = ("rule".into(), Some("level edit: it stays inside the project".into()));
        }
        events.push(call.event());
        events.push(NewEvent::new(Body::PermissionRequest(Box::new(PermissionRequest {
            request,
            call: id.clone(),
            summary: call.summary(),
            tool: call.tool,
            input: call.input,
            action: call.action,
            cwd: cwd.display().to_string(),
            high_risk: false,
            risks: Vec::new(),
            offers: Vec::new(),
            suggested: None,
            level: None,
            parts: Vec::new(),
            expires_at: live_model::clock::now() + 480_000,
            max_expires_at: Some(live_model::clock::now() + 604_800_000),
        }))));
        events.extend([NewEvent::new(Body::PermissionAnswer(answer)), call::result(&id, true, &output)]);
        events.extend(diff.map(|diff| call::file_diff(&id, &path, diff)));
    }
}
