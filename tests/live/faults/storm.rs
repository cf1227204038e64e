//! Sixteen writers at work while faults strike. The seed fixes the choices; the scheduler still varies.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{scope, sleep};
use std::time::Duration;

use fastrand::Rng;
use live_os::process::signal;
use rustix::process::Signal;
use serde_json::json;

use crate::support::{Client, Running, World, wait_for};

const WRITERS: u64 = 16;
const SESSIONS: usize = 4;
const ANSWERERS: u64 = 2;

pub struct Storm<'a> {
    pub world: &'a World,
    pub seed: u64,
    pub calls: u64,
    /// A file system to fill. Without one, a file size limit of zero stands in for a full disk.
    pub small_disk: Option<PathBuf>,
}

/// What the writers were told. The log has to bear it out.
#[derive(Default)]
pub struct Claims {
    pub calls: u64,
    pub faults: u64,
    /// The calls that an agent would have run.
    pub ran: Vec<String>,
    /// The texts of acknowledged events and messages.
    pub events: Vec<String>,
    pub messages: Vec<String>,
    /// The requests, and their answers, for which a command reported success.
    pub answers: Vec<(String, &'static str)>,
}

impl std::fmt::Display for Claims {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [ran, events, messages] = [&self.ran, &self.events, &self.messages].map(Vec::len);
        write!(
            out,
            "{} gated calls ({ran} ran), {events} events, {messages} messages, {} faults",
            self.calls, self.faults
        )
    }
}

struct Raging<'a> {
    storm: &'a Storm<'a>,
    sessions: [Mutex<String>; SESSIONS],
    owner: Client,
    claims: Mutex<Claims>,
    calls: AtomicU64,
    over: AtomicBool,
}

impl Storm<'_> {
    pub fn run(&self) -> Claims {
        let sessions = [(); SESSIONS].map(|()| Mutex::default());
        let (claims, calls, over) = Default::default();
        let raging = Raging { storm: self, sessions, owner: self.world.owner(), claims, calls, over };
        let mut launchers: Vec<_> = (0..SESSIONS).map(|slot| raging.launch(slot)).collect();
        let (raging_ref, random) = (&raging, |stream: u64| Rng::with_seed(self.seed * 1000 + stream));
        scope(|all| {
            all.spawn(|| raging_ref.strike(&mut launchers, random(100)));
            for answerer in 0..ANSWERERS {
                all.spawn(move || raging_ref.answer(random(200 + answerer)));
            }
            let writers: Vec<_> =
                (0..WRITERS).map(|writer| all.spawn(move || raging_ref.write(writer, random(writer)))).collect();
            let failures = writers.into_iter().filter_map(|writer| writer.join().err()).count();
            raging_ref.over.store(true, Relaxed);
            assert_eq!(failures, 0);
        });
        for launcher in &mut launchers {
            launcher.signal(Signal::TERM);
            launcher.wait();
        }
        raging.claims.into_inner().unwrap()
    }
}

impl Raging<'_> {
    fn claim(&self, add: impl FnOnce(&mut Claims)) {
        add(&mut self.claims.lock().unwrap());
    }

    fn launch(&self, slot: usize) -> Running {
        let start = || self.storm.world.spawn(&["live", "--", "sh", "-c", "echo $LIVE_SESSION; exec sleep 86400"]);
        let mut launcher = start();
        *self.sessions[slot].lock().unwrap() = wait_for("a launcher", || {
            // It refuses to start while a stopped writer holds the log.
            if !launcher.is_running() {
                launcher = start();
            }
            launcher.stdout().lines().next().map(str::to_owned)
        });
        launcher
    }

    fn write(&self, writer: u64, mut random: Rng) {
        for step in 0.. {
            let (name, session) =
                (format!("w{writer}-{step}"), self.sessions[random.usize(..SESSIONS)].lock().unwrap().clone());
            match random.u8(..5) {
                0 | 1 => self.record(name, &session, &mut random),
                2 => self.send(name, &session, &mut random),
                _ if self.calls.fetch_add(1, Relaxed) >= self.storm.calls => return,
                _ => self.call(name, &session, &mut random),
            }
        }
    }

    fn call(&self, name: String, session: &str, random: &mut Rng) {
        let input = json!({ "command": format!("touch {name}") });
        let payload =
            json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": input, "tool_use_id": name});
        let output = self.under_fire(&["live-gate", "claude"], session, &payload.to_string(), random);
        let allowed = output.status.success()
            && String::from_utf8_lossy(&output.stdout).contains(r#""permissionDecision":"allow""#);
        self.claim(|claims| {
            claims.calls += 1;
            claims.ran.extend(allowed.then_some(name));
        });
    }

    fn record(&self, name: String, session: &str, random: &mut Rng) {
        let payload = json!({"hook_event_name": "UserPromptSubmit", "prompt": name});
        let output = self.under_fire(&["live-hook", "claude"], session, &payload.to_string(), random);
        self.claim(|claims| {
            claims.events.extend((output.status.success() && output.stderr.is_empty()).then_some(name))
        });
    }

    fn send(&self, name: String, session: &str, random: &mut Rng) {
        let stored = if random.bool() {
            self.under_fire(&["live", "send", session, &name], "", "", random).status.success()
        } else {
            // Twice, as a page retries when it has lost the reply.
            let (path, body) =
                (format!("/api/sessions/{session}/messages"), json!({"id": name, "text": name}).to_string());
            let post =
                || self.owner.try_send("POST", &path, &[], body.as_bytes()).is_ok_and(|reply| reply.status == 200);
            [post(), post()].contains(&true)
        };
        self.claim(|claims| claims.messages.extend(stored.then_some(name)));
    }

    /// The answerers race each other for the same requests.
    fn answer(&self, mut random: Rng) {
        let store = self.storm.world.store();
        while !self.over.load(Relaxed) {
            sleep(Duration::from_millis(5));
            for event in store.open_requests().unwrap_or_default() {
                let (request, _) = event.content.body.request().unwrap();
                let answer = random.choice(["allow", "allow", "always", "deny"]).unwrap();
                if self.under_fire(&["live", answer, request], "", "", &mut random).status.success() {
                    self.claim(|claims| claims.answers.push((request.into(), answer)));
                }
            }
        }
    }

    /// Runs a short-lived process, which now and then finds the disk full, or is stopped or killed.
    fn under_fire(&self, words: &[&str], session: &str, input: &str, random: &mut Rng) -> Output {
        let fault = random.u8(..24);
        let limit = if fault == 0 { "trap '' XFSZ; ulimit -f 0; " } else { "" };
        let mut command: Command = self.storm.world.command("sh");
        command.args(["-c", &format!(r#"{limit}exec "$@""#), "sh"]).args(words).env("LIVE_SESSION", session);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        if (1..4).contains(&fault) {
            sleep(Duration::from_micros(random.u64(..1 << random.clone().u8(10..17))));
            self.hit(child.id() as i32, fault == 1, random);
        }
        child.wait_with_output().unwrap()
    }

    fn hit(&self, id: i32, survives: bool, random: &mut Rng) {
        self.claim(|claims| claims.faults += 1);
        if survives || random.bool() {
            signal(id, Signal::STOP);
            sleep(Duration::from_millis(random.u64(..700)));
        }
        signal(id, if survives { Signal::CONT } else { Signal::KILL });
    }

    /// Faults for the long-lived: launchers, the server and the disk.
    fn strike(&self, launchers: &mut [Running], mut random: Rng) {
        while !self.over.load(Relaxed) {
            sleep(Duration::from_millis(random.u64(..600)));
            let (slot, survives) = (random.usize(..SESSIONS), random.bool());
            match (random.u8(..9), &self.storm.small_disk) {
                (0, Some(disk)) => {
                    self.claim(|claims| claims.faults += 1);
                    let mut filler = std::fs::File::create(disk.join("filler")).unwrap();
                    std::io::copy(&mut std::io::repeat(0), &mut filler).unwrap_err();
                    sleep(Duration::from_millis(random.u64(..500)));
                    std::fs::remove_file(disk.join("filler")).unwrap();
                }
                (0..5, _) => {
                    self.hit(launchers[slot].id(), survives, &mut random);
                    if !survives {
                        launchers[slot] = self.launch(slot);
                    }
                }
                _ => self
                    .storm
                    .world
                    .processes_named("live-serve")
                    .into_iter()
                    .for_each(|id| self.hit(id, survives, &mut random)),
            }
        }
    }
}
