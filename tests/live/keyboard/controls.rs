//! Commands, plan mode, the meter and the task list, as any agent must have them.

use super::*;

impl Stage {
    pub fn the_projects_command_runs_but_never_from_a_message(&self) {
        let before = self.count("reply", "greeted");
        self.run("/greet the neighbours");
        self.wait_for_replies("greeted", before + 1);
        self.model.wait_for_text("the neighbours");
        self.owner.send("POST", &self.path("commands"), json!({"text": "/gret"})).refused(400, "has no command /gret");
        self.turn("/clear", &format!("only text {before}"));
        assert_eq!(self.count("notice", "The conversation was cleared"), 0);
    }

    /// `shown` is what the terminal then shows, if there is one.
    pub fn plan_mode_is_entered_and_left(&self, shown: Option<(&Tmux, &str)>) {
        let is_planning = || self.summary()["permission_mode"].as_str().is_some_and(|mode| mode.starts_with("plan"));
        assert_eq!((&self.summary()["can_plan"], is_planning()), (&json!(true), false));
        self.owner.post(&self.path("plan"), json!({"on": true}));
        assert!(is_planning());
        if let Some((terminal, text)) = shown {
            terminal.wait_for_text(text);
        } else {
            let target = self.world.project.join("planned");
            self.world.live(&["send", &self.session, &format!("[[write {} x]] [[say a plan]]", target.display())]);
            wait_until("the plan", || {
                for request in self.world.pending() {
                    self.world.live(&["deny", field(&request, "request")]);
                }
                self.count("reply", "a plan") == 1 && self.summary()["state"] == "idle"
            });
            assert!(!target.exists() && is_planning());
        }
        self.owner.post(&self.path("plan"), json!({"on": false}));
        assert!(!is_planning());
        shown.inspect(|(terminal, text)| drop(terminal.wait_until_gone(text)));
        let name = format!("after-plan-{}", shown.is_some());
        self.turn(&format!("[[run touch {name}]]"), &name);
        assert!(self.world.exists(name) && !is_planning());
    }

    /// `facts` are the rows that `live info` must have.
    pub fn the_meter_and_tasks_show(&self, word: &str, facts: &[&str]) {
        self.turn(&format!("[[quota 25]] {}", self.subject.writes_tasks), word);
        for fact in facts {
            wait_until(fact, || self.world.live(&["info", &self.session]).contains(fact));
        }
    }

    pub fn the_conversation_is_compacted(&self) {
        let before = self.count("notice", "The conversation was compacted");
        self.run("/compact");
        wait_until("the compaction", || self.count("notice", "The conversation was compacted") > before);
        self.world.wait_for_state(&self.session, "idle");
    }

    pub fn the_conversation_is_cleared(&self) {
        let before = self.count("notice", "The conversation was cleared");
        self.turn("soon forgotten", &format!("before clearing {before}"));
        self.run("/clear");
        wait_until("the divider", || self.count("notice", "The conversation was cleared") == before + 1);
        self.world.wait_for_state(&self.session, "idle");
        assert_eq!(self.summary()["tasks"], json!([]));
        let word = format!("afresh {before}");
        self.turn("", &word);
        assert!(!self.model.wait_for_text(&word).to_string().contains("soon forgotten"));
        assert_eq!(self.count("notice", "Switched to another conversation"), 0);
    }
}
