//! Following each agent's transcript when it is damaged, or when the log is full.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "agy"];

/// Stands in for the agent's process: it runs one drop-in hook, which starts a real keeper, and then sleeps.
const STAND_IN: &str = "import subprocess, sys, time
subprocess.run(['live-hook', sys.argv[1], '--drop-in'], input=sys.argv[2].encode())
print('started', flush=True)
time.sleep(600)";

struct Followed {
    agent: &'static str,
    path: PathBuf,
    session: String,
    process: Running,
    world: World,
}

impl Followed {
    fn start(agent: &'static str, world: World) -> Self {
        let path = world.write("projects/shop/transcript.jsonl", "");
        let process = world.spawn(&["python3", "-c", STAND_IN, agent, &payload(&path, "SessionStart").to_string()]);
        process.wait_for_text("started");
        Self { agent, path, session: world.session(), process, world }
    }

    fn reply_line(&self, index: u32, text: &str) -> String {
        let (id, content) = (index.to_string(), json!([{"type": "text", "text": text}]));
        let line = match self.agent {
            "claude" => json!({"type": "assistant", "uuid": id, "message": {"content": content}}),
            "codex" => json!({"type": "event_msg", "payload": {"type": "agent_message", "message": text}}),
            "gemini" => json!({"type": "gemini", "id": id, "content": content}),
            _ => json!({"type": "PLANNER_RESPONSE", "step_index": index, "content": text}),
        };
        format!("{line}\n")
    }

    fn append(&self, text: &str) {
        std::fs::File::options().append(true).open(&self.path).unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// The keeper of an idle session reads only when it is woken.
    fn wake_until(&self, what: &str, holds: impl Fn() -> bool) {
        let store = self.world.store();
        wait_until(&format!("{}: {what}", self.agent), || {
            live_os::doorbell::ring(store.home(), [self.session.as_str()]);
            holds()
        });
    }

    fn wait_for_reply(&self, text: &str) {
        self.wake_until(text, || texts(&self.world.log(&self.session), "reply").contains(&text));
    }

    fn spool_files_with(&self, text: &str) -> usize {
        let files = std::fs::read_dir(self.world.live_home.join("spool")).into_iter().flatten().flatten();
        let spooled = files.map(|file| file.path()).filter(|path| path.extension().is_some_and(|end| end == "json"));
        spooled.filter(|path| std::fs::read_to_string(path).is_ok_and(|content| content.contains(text))).count()
    }
}

fn payload(path: &std::path::Path, event: &str) -> Value {
    json!({"hook_event_name": event, "hookEventName": event, "session_id": "one", "conversationId": "one",
        "transcript_path": path, "transcriptPath": path})
}

#[test]
fn each_gap_in_a_transcript_is_marked_where_it_is() {
    for agent in AGENTS {
        let followed = Followed::start(agent, World::new());
        let [one, two, three] = [(1, "one"), (2, "two"), (3, "three")].map(|(at, text)| followed.reply_line(at, text));
        followed.append(&format!("{one}not JSON\n{{\"cut\n{two}\nnor this\n{three}"));
        followed.wait_for_reply("three");

        // First it shrinks. Then it is replaced by a longer file, which its size does not give away.
        let long = "five ".repeat(100) + "end";
        for (index, text) in [(4, "four"), (5, &long)] {
            let replacement = followed.world.write("replacement", one.clone() + &followed.reply_line(index, text));
            std::fs::rename(replacement, &followed.path).unwrap();
            followed.wait_for_reply(text);
        }

        followed.append("{\"half");
        followed.process.signal(rustix::process::Signal::TERM);
        let log = followed.world.wait_for_events(&followed.session, "session_end", 1);
        let marks = ["incomplete", "skipped", "truncated"];
        let story = log.iter().filter_map(|event| event["text"].as_str());
        let story =
            Vec::from_iter(story.map(|text| marks.into_iter().find(|mark| text.contains(mark)).unwrap_or(text)));
        let expected =
            ["one", "skipped", "two", "skipped", "three", "truncated", "four", "truncated", &long, "incomplete"];
        assert_eq!(story, expected, "{agent}");
    }
}

#[test]
fn while_the_log_is_full_each_line_is_spooled_once() {
    for agent in AGENTS {
        let mut world = World::new();
        world.set("LIVE_MAX_LOG_MIB", "1");
        let mut followed = Followed::start(agent, world);
        let marks = ["first-reply", "second-reply", "third-reply"];
        let replies = marks.map(|mark| format!("{mark} {}", "x".repeat(1 << 20)));
        for (index, (mark, reply)) in (1..).zip(marks.iter().zip(&replies)) {
            followed.append(&followed.reply_line(index, reply));
            followed.wake_until(mark, || followed.spool_files_with(mark) > 0);
        }
        followed.world.set("LIVE_SESSION", &followed.session);
        followed.world.run_with_input(&["live-hook", agent], payload(&followed.path, "Stop").to_string()).ok();
        assert_eq!([marks[0], marks[1]].map(|mark| followed.spool_files_with(mark)), [1, 1], "{agent}");
        assert!(followed.spool_files_with("") < 10, "{agent}");

        // This process has no limit on the log's size.
        let store = followed.world.store();
        wait_until("an empty spool", || store.add_spooled().is_ok() && followed.spool_files_with("") == 0);
        assert!(texts(&followed.world.log(&followed.session), "reply") == replies, "{agent}");
    }
}
