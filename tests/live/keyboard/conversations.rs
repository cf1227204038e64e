//! Finding a conversation, and carrying it on.

use super::*;

impl Stage {
    /// The agent's conversations in the project, as New session lists them.
    pub fn conversations(&self) -> Vec<Value> {
        let query = format!("agent={}&folder={}", self.subject.agent.name(), self.world.project.display());
        self.owner.get(&format!("/api/conversations?{query}"))["conversations"].as_array().unwrap().clone()
    }

    /// Has the plain agent begin a conversation with `command` and one prompt, and gives its id.
    pub fn begin_plain(&self, command: &[&str], script: &str) -> String {
        self.world.run(&[command, &[script]].concat()).ok();
        let newest = self.conversations().remove(0);
        assert_eq!(newest["session"], Value::Null);
        field(&newest, "id").into()
    }

    /// A script that looks at a picture with the tool `read`, and leaves the task `Earlier` on the list.
    pub fn looks_and_plans(&self, read: &str, path_field: &str) -> String {
        let look = crate::conformance::tool(read, json!({path_field: self.world.add_picture()}));
        format!("{look} {}", self.subject.writes_tasks.replace("Write", "Earlier"))
    }

    pub fn the_earlier_picture_and_task_show(&self) {
        let log = self.log();
        let [picture] = of_kind(&log, "picture")[..] else { panic!("{log:#?}") };
        assert_eq!(
            picture["at"],
            self.world.wait_for_event(&self.session, "tool_result", field(picture, "call"))["at"]
        );
        assert!(self.world.live(&["info", &self.session]).contains("[ ] Earlier"));
    }

    pub fn pick_up(&mut self, conversation: &str) {
        let picked =
            json!({"agent": self.subject.agent.name(), "folder": self.world.project, "conversation": conversation});
        let session = self.owner.post("/api/conversations/resume", picked.clone())["session"]["id"].take();
        self.adopt_only_session();
        assert_eq!(session, self.session);
        // A second tap finds the session running.
        assert_eq!(self.owner.post("/api/conversations/resume", picked)["session"]["id"], session);
    }

    /// Quits at the keyboard.
    pub fn quit(&self, terminal: &Tmux) {
        terminal.submit("/quit ");
        terminal.wait_for_text(&format!("run `live resume {}`", &self.session[..8]));
        self.world.wait_for_state(&self.session, "ended");
    }

    /// Call this after the first turn that `live` has seen, which says `word`.
    pub fn only_the_new_turn_was_announced(&self, word: &str) {
        let told = || whole_json_lines(&self.world.read(self.world.home.join("told")).unwrap_or_default());
        wait_until("the notification", || told().iter().any(|notice| notice["body"] == word));
        assert_eq!(told().len(), 1, "{:#?}", told());
    }

    pub fn assert_each_reply_shows_once(&self, words: &[&str]) {
        for word in words {
            assert_eq!(self.count("reply", word), 1, "{word}: {:#?}", texts(&self.log(), "reply"));
        }
        self.world.assert_summaries_follow_from_events();
    }
}
