//! The project's rules in a worktree, and what can move a session's boundary.

use std::path::{Path, PathBuf};

use live_session::keeper::Keeper;
use live_store::{Gating, NewSession};
use serde_json::{Value, json};

use super::{folder, repository, run_in};
use crate::support::{Running, World, field};

/// A gated session of Claude's whose hooks the test plays.
struct Played<'a> {
    world: &'a World,
    keeper: Keeper,
    cwd: PathBuf,
}

impl<'a> Played<'a> {
    fn start(world: &'a World, cwd: &Path) -> Self {
        let store = world.store();
        let keeper = Keeper::claim(&store, None).unwrap();
        let (agent, command) = ("claude".into(), vec!["claude".into()]);
        let new =
            NewSession { title: None, agent, command, cwd: cwd.into(), gating: Gating::Every, takes_prompts: true };
        keeper.begin(&store, &new).unwrap();
        Self { world, keeper, cwd: cwd.into() }
    }

    fn hook(&self, program: &str, payload: Value) -> Running {
        let script = r#"printf %s "$1" | LIVE_SESSION=$2 "$0" claude"#;
        self.world.spawn(&["sh", "-c", script, program, &payload.to_string(), self.keeper.session()])
    }

    fn call(&self, id: &str, tool: &str, input: Value) -> Running {
        let payload = json!({"hook_event_name": "PreToolUse", "cwd": self.cwd, "tool_name": tool, "tool_input": input, "tool_use_id": id});
        self.hook("live-gate", payload)
    }

    /// Whether a write passes unasked. If it asks, it is denied.
    fn may_write(&self, path: &Path) -> bool {
        let mut gate = self.call(&live_model::text::new_id(), "Write", json!({"file_path": path, "content": ""}));
        while gate.is_running() {
            self.world.pending().iter().for_each(|asked| _ = self.world.live(&["deny", field(asked, "request")]));
        }
        gate.wait().stdout.contains("Allowed by rule")
    }

    fn project(&self) -> PathBuf {
        field(&self.world.summary(self.keeper.session()), "project").into()
    }
}

/// Answers the next request with the rule of this type, for the project.
fn always(world: &World, rule: &str) {
    let asked = world.wait_for_request();
    let offer = asked["offers"].as_array().unwrap().iter().position(|offer| offer["rule"]["type"] == rule).unwrap();
    let path = format!("/api/requests/{}/answer", field(&asked, "request"));
    world.owner().post(&path, json!({"answer": "always", "offer": offer, "scope": "project"}));
}

#[test]
fn a_project_rule_holds_in_each_checkout_for_that_checkout_alone() {
    let world = repository();
    world.shell("git worktree add -q ../one && git worktree add -q nested/two && mkdir ../posing && cp ../one/.git ../posing").ok();
    let folders =
        [world.root.join("one"), world.project.join("nested/two"), world.project.clone(), world.root.join("posing")];
    let [one, two, main, posing] = folders.each_ref().map(|folder| Played::start(&world, folder));
    let mut first = one.call("1", "Write", json!({"file_path": one.cwd.join("a"), "content": ""}));
    always(&world, "edits_inside");
    first.wait();
    assert_eq!(world.try_live(&["rules", "--json"]).json()[0]["rule"]["project"], json!(world.project));
    assert!([&one, &two, &main].iter().all(|session| session.may_write(&session.cwd.join("b"))));
    for (session, other) in [(&one, &main), (&two, &main), (&one, &two), (&main, &one), (&posing, &posing)] {
        assert!(!session.may_write(&other.cwd.join("b")), "from {:?} in {:?}", session.cwd, other.cwd);
    }
}

#[test]
fn the_projects_level_and_accepted_policy_file_hold_in_a_worktree_and_its_own_copy_widens_nothing() {
    let world = repository();
    world.write(".live/policy.json", r#"{"allow": ["Edit(docs/**)"], "deny": ["Edit(secret/**)"]}"#);
    world.live(&["rules", "accept", "--yes"]);
    let root = folder(&run_in(&world, "own", r#"mkdir .live; echo '{"trust": "edit"}' > .live/policy.json"#));
    let session = Played::start(&world, &root);
    let passes = || {
        let files = [root.join("docs/a"), root.join("a"), root.join("secret/a"), world.project.join("docs/a")];
        files.map(|file| session.may_write(&file))
    };
    assert_eq!(passes(), [true, false, false, false]);
    world.live(&["trust", "edit", "--project"]);
    run_in(&world, "next", "live trust | grep -w edit");
    assert_eq!(passes(), [true, true, false, false]);
    assert_eq!(world.summary(session.keeper.session())["trust"], "edit");
    assert_eq!(world.owner().get("/api/trust")["projects"].as_array().unwrap().len(), 1);
}

#[test]
fn a_claim_alone_moves_no_boundary() {
    let world = repository();
    let elsewhere = "git init -q ../other && git -C ../other commit -qm x --allow-empty && git -C ../other worktree add -q ../foreign";
    world.shell(&format!("git worktree add -q ../one && git worktree add -q ../two && mkdir ../posing && cp ../two/.git ../posing && {elsewhere}")).ok();
    let (one, two) = (world.root.join("one"), world.root.join("two"));
    let session = Played::start(&world, &one);
    let starts = |cwd: &Path| {
        session.hook("live-hook", json!({"hook_event_name": "SessionStart", "source": "startup", "cwd": cwd})).wait()
    };
    let moves = |id: &str, cwd: &Path| {
        let payload = json!({"hook_event_name": "PostToolUse", "tool_name": "EnterWorktree", "tool_input": {}, "tool_use_id": id, "cwd": cwd});
        session.hook("live-hook", payload).wait()
    };
    let foreign = ["posing", "other", "foreign", "home", "/"].map(|name| world.root.join(name));
    foreign.iter().chain([&world.project]).for_each(|folder| _ = starts(folder));
    assert_eq!(session.project(), one);

    let mut allowed = session.call("allowed", "EnterWorktree", json!({}));
    world.answer_next("allow");
    allowed.wait();
    starts(&two);
    foreign.iter().for_each(|folder| _ = moves("allowed", folder));
    moves("never asked", &two);
    assert_eq!(session.project(), one);
    world.wait_for_event(session.keeper.session(), "notice", "this session's project is still");

    moves("allowed", &two);
    assert_eq!(session.project(), two);
    world.assert_summaries_follow_from_events();
}
