//! Plan mode.

use live_session::headless::EMULATED_PLAN_MODE;
use serde_json::json;

use super::{Run, Setup};
use crate::support::{field, wait_for, wait_until};

fn is_planning(run: &Run) -> bool {
    run.summary()["permission_mode"].as_str().is_some_and(|mode| mode.starts_with("plan"))
}

/// Has the model try an edit and a command, which the level and a rule would pass outside plan mode.
fn assert_nothing_changes(run: &Run) {
    run.world.live(&["trust", "edit", "--session", &run.session]);
    for script in [&format!("[[write {} x]]", run.path("too-early").display()), "[[run touch too-early]]"] {
        run.begin(script).answer(|_| false);
    }
    assert!(!run.world.exists("too-early"));
    assert!(is_planning(run) || !run.keeps("plan-switch"));
    run.world.live(&["trust", "ask", "--session", &run.session]);
}

fn assert_work_goes_on(run: &Run, file: &str) {
    run.begin(&format!("[[run touch {file}]]")).answer(|_| true);
    assert!(run.world.exists(file) && !is_planning(run) && run.summary()["gated"] == true);
}

pub fn holds(run: &mut Run) {
    assert_nothing_changes(run);
}

pub fn switch(run: &mut Run) {
    let owner = run.world.owner();
    let set = |on: bool| {
        wait_until("the switch to be offered", || run.summary()["can_plan"] == true);
        owner.post(&format!("/api/sessions/{}/plan", run.session), json!({"on": on}));
        assert_eq!(is_planning(run), on);
    };
    set(false);
    assert_work_goes_on(run, "unplanned");
    set(true);
    assert_nothing_changes(run);
    if !run.keeps("plan-approval") {
        set(false);
        run.setup = Setup::Usual;
    }
}

pub fn approval(run: &mut Run) {
    let world = &run.world;
    let mut script = format!("{} [[say the-plan]]", run.subject.propose);
    if script.contains("PLAN_FILE") && run.summary()["permission_mode"] == EMULATED_PLAN_MODE {
        // The agent knows of no plan mode, so it names no file.
        script = "[[say the-plan]]".into();
    } else if script.contains("PLAN_FILE") {
        run.begin("").answer(|_| false);
        let told = run.model.wait_for_text("/plans/").to_string();
        let file = regex_lite::Regex::new(r"/[\w./-]+/plans/[\w-]+\.md").unwrap().find(&told).unwrap();
        script = script.replace("PLAN_FILE", file.as_str());
    }
    run.send(script.trim());
    let plan = wait_for("the plan", || {
        let request = world.pending().pop()?;
        // Some agents ask before they write the plan to a file of their own.
        if request["kind"] != "plan" {
            world.live(&["allow", field(&request, "request")]);
        }
        (request["kind"] == "plan").then_some(request)
    });
    assert!(field(&plan, "text").contains("the-plan"), "{plan}");
    world.live(&["allow", field(&plan, "request")]);
    wait_until("plan mode to end", || !is_planning(run));
    // The approval is a turn of its own, where the agent does not wait for it.
    world.wait_for_state(&run.session, "idle");
    run.begin("").finish();
    assert_work_goes_on(run, "planned");
    run.setup = Setup::Usual;
}
