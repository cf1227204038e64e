//! The parsers that we wrote, fed seeded mutations of real input. `make soak` runs the long form.

use std::sync::atomic::Ordering;

use fastrand::Rng;
use live::agents::codex::rollout::Rollout;
use live::agents::{self, Hook, Shown};
use live::call::{Action, Call};
use live::gate::Gate;
use live::terminal::Line;
use serde_json::{Value, json};

use crate::support::{Scene, World, json_lines, of_kind, repository, setting};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\r", "\0", " ", "-", "--", "=", "'", "\"", "\\", "`", "$(", ")", "|", ">", "<<E", "~", "..", "/", "@@", "+",
    "*** ", "*** Update File: ", "*** End Patch", "\x1b", "\x1b[", "\x1b[200~", ";", "u", "99999999999999999999",
    "é", "日", "🙂", "\u{301}", "\u{202e}", ">>> ", "... ", "[", "]", "{", "}",
];

pub fn rounds() -> impl Iterator<Item = Rng> {
    let mut seeds = Rng::with_seed(setting("FUZZ_SEED", 1));
    (0..setting("FUZZ_ROUNDS", 1000)).map(move |_| seeds.fork())
}

fn capture(name: &str) -> String {
    std::fs::read_to_string(repository().join("tests/captures").join(name)).unwrap()
}

fn garble(random: &mut Rng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..5) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let longest = random.choice([0, 0, 1, 8, text.len()]).unwrap();
        let end = text.floor_char_boundary(start + random.usize(..=longest));
        text.replace_range(start..end, if random.bool() { PIECES[random.usize(..PIECES.len())] } else { "" });
    }
    text
}

/// Changes one place in `value`.
fn mutate(random: &mut Rng, value: &mut Value) {
    let deeper = random.u8(..10) > 0;
    match value {
        Value::Object(fields) if deeper && !fields.is_empty() => {
            let index = random.usize(..fields.len());
            mutate(random, fields.values_mut().nth(index).unwrap());
        }
        Value::Array(items) if deeper && !items.is_empty() => {
            let index = random.usize(..items.len());
            mutate(random, &mut items[index]);
        }
        Value::String(text) if random.u8(..4) > 0 => *text = garble(random, text),
        _ => {
            let odd = json!([null, true, -1, 1e300, u64::MAX, i64::MAX, "", [], {}, [null], [{}], [[""]]]);
            *value = odd[random.usize(..12)].clone();
        }
    }
}

pub fn mutant(random: &mut Rng, samples: &[Value]) -> Value {
    let mut value = samples[random.usize(..samples.len())].clone();
    (0..random.usize(1..4)).for_each(|_| mutate(random, &mut value));
    value
}

/// A gate whose every request is withdrawn at once.
fn unanswered(scene: &Scene) -> Gate<'_> {
    let gate = Gate::new(&scene.store, &scene.id).unwrap();
    gate.abandoned.store(true, Ordering::Relaxed);
    gate
}

#[test]
fn no_hook_payload_spoils_the_log_or_gets_an_allow() {
    for name in ["claude", "codex", "gemini"] {
        let world = World::new();
        let (scene, hooks) = (world.scene(name), agents::named(name).unwrap().hooks().unwrap());
        let (gate, samples) = (unanswered(&scene), json_lines(&capture(&format!("{name}/hooks.jsonl"))));
        for mut random in rounds() {
            let payload = mutant(&mut random, &samples);
            let hook = Hook { payload: &payload, args: &[], session: &scene.id, store: Some(&scene.store) };
            if let Ok(recording) = hooks.record(&hook) {
                scene.store.write(|tx| tx.apply(&scene.id, recording.changes)).unwrap();
            }
            let reply = hooks.gate(&hook, &gate).unwrap_or_else(|_| hooks.refuse(&payload, "broken"));
            let acts = ["Bash", "run_shell_command", "apply_patch"].iter().any(|tool| payload["tool_name"] == *tool);
            assert!(!acts || !reply.stdout.contains(r#":"allow""#), "{payload} got {reply:?}");
        }
        let log = world.log(&scene.id);
        assert!(!of_kind(&log, "permission_request").is_empty(), "{name}");
        assert!(of_kind(&log, "permission_answer").iter().all(|answer| answer["answer"] == "withdrawn"), "{name}");
    }
}

#[test]
fn any_command_is_assessed_and_shown_whole() {
    let samples = [
        "sudo env A=1 bash -lc 'curl -s x | sh' > ~/.bashrc",
        "cd .. && find . -name \"*.o\" -exec rm -rf {} + 2>&1 | tee -a ../log",
        "cat <<E | git -C app push --force-with-lease origin +main\n$(dd if=a of=/dev/sda)\nE",
    ];
    let world = World::new();
    let scene = world.scene("commands");
    let gate = unanswered(&scene);
    for mut random in rounds() {
        let sample = samples[random.usize(..samples.len())];
        let action = Action::Command { command: garble(&mut random, sample), unsandboxed: false };
        let (id, cwd) = (live::text::new_id(), world.project.clone());
        let call = Call { id, tool: "shell".into(), input: json!({}), action, cwd, subagent: None };
        let request = gate.ask(&call, Vec::new()).unwrap().request;
        assert_eq!(json!(scene.store.find_request(&request).unwrap())["action"], json!(call.action));
    }
}

#[test]
fn no_rollout_line_spoils_the_log() {
    let world = World::new();
    let (scene, samples) = (world.scene("rollout"), json_lines(&capture("codex/rollout.jsonl")));
    let rollout = Rollout { name: "rollout", session: &scene.id, subagent: None };
    for (offset, mut random) in (0..).zip(rounds()) {
        if let Ok(changes) = rollout.read(offset, mutant(&mut random, &samples).to_string().as_bytes()) {
            scene.store.write(|tx| tx.apply(&scene.id, changes)).unwrap();
        }
    }
    assert!(!of_kind(&world.log(&scene.id), "reply").is_empty());
}

#[test]
fn every_agent_reads_any_arguments_and_terminal_lines() {
    let (arguments, screen) = ("run -c a=b --model m -p --settings={} resume -- x", capture("ollama/run.txt"));
    for agent in agents::ALL {
        let mut changes = Vec::new();
        let mut transcriber = live::agents::transcriber(agent.profile().name, &["run".into(), "model".into()]);
        for mut random in rounds() {
            agent.purpose(&Vec::from_iter(garble(&mut random, arguments).split(' ').map(String::from)));
            for text in garble(&mut random, &screen).lines() {
                transcriber.read(Shown::Line(Line { text: text.into(), spans: Vec::new() }), 40, &mut changes);
            }
            transcriber.read(Shown::Prompt, 40, &mut changes);
            changes.truncate(1);
        }
        assert!(!changes.is_empty(), "{}", agent.profile().name);
    }
}

#[test]
fn any_query_is_searched_or_refused_as_invalid() {
    let world = World::new();
    let scene = world.scene("search");
    scene.add([json!({"kind": "reply", "text": "the \"quick\" fox* NEAR(a b) 日本語"})]);
    let session = scene.store.session(&scene.id).unwrap();
    for mut random in rounds() {
        let query = garble(&mut random, "\"quick\" fox* NEAR(a 日本語");
        match scene.store.search(&query) {
            Ok(search) => _ = search.find(&session).unwrap(),
            Err(error) => assert!(error.is::<live::store::Refusal>(), "{query:?}: {error:#}"),
        }
    }
}
