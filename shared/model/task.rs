//! The list of steps that an agent keeps for itself.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::text_of;

/// The list is part of every summary of its session, so it is bounded.
const MAX_TASKS: usize = 100;
const MAX_TEXT_BYTES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub text: String,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    InProgress,
    Completed,
}

/// A change to one task, for an agent that does not send its whole list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskEdit {
    pub id: String,
    pub text: Option<String>,
    /// In the agent's words.
    pub status: Option<String>,
}

impl Status {
    /// `None` for a task that has been dropped.
    fn read(word: &str) -> Option<Self> {
        match word {
            "cancelled" | "deleted" => None,
            "in_progress" => Some(Self::InProgress),
            "completed" => Some(Self::Completed),
            _ => Some(Self::Pending),
        }
    }
}

/// An agent's whole list, whose items have a `status`, and their text in `text_field`. `None` if it is no list.
pub fn list(items: &Value, text_field: &str) -> Option<Vec<Task>> {
    let task = |(index, item): (usize, &Value)| {
        let (text, status) = (bounded(item[text_field].as_str()?), Status::read(text_of(&item["status"]))?);
        Some(Task { id: (index + 1).to_string(), text, status })
    };
    Some(items.as_array()?.iter().enumerate().filter_map(task).take(MAX_TASKS).collect())
}

impl TaskEdit {
    pub fn apply(&self, tasks: &mut Vec<Task>) {
        if self.text.is_some() && !tasks.iter().any(|task| task.id == self.id) {
            // A task that follows a finished list begins the next.
            if tasks.iter().all(|task| task.status == Status::Completed) {
                tasks.clear();
            }
            tasks.push(Task { id: self.id.clone(), text: String::new(), status: Status::Pending });
            tasks.truncate(MAX_TASKS);
        }
        let Some(index) = tasks.iter().position(|task| task.id == self.id) else { return };
        if let Some(text) = &self.text {
            tasks[index].text = bounded(text);
        }
        match self.status.as_deref().map(Status::read) {
            Some(Some(status)) => tasks[index].status = status,
            Some(None) => drop(tasks.remove(index)),
            None => {}
        }
    }
}

/// Cuts between words, since masking would not recognise half a secret.
fn bounded(text: &str) -> String {
    if text.len() <= MAX_TEXT_BYTES {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    format!("{}…", start.rsplit_once(char::is_whitespace).map_or("", |(words, _)| words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_keeps_its_first_100_tasks() {
        let items = Value::from_iter((1..=101).map(|number| serde_json::json!({"content": number.to_string()})));
        let mut tasks = list(&items, "content").unwrap();
        TaskEdit { id: "more".into(), text: Some("more".into()), status: None }.apply(&mut tasks);
        assert_eq!((tasks.len(), &*tasks[99].text), (100, "100"));
    }

    #[test]
    fn edits_add_change_and_drop_tasks_and_a_finished_list_makes_way() {
        let mut tasks = Vec::new();
        let mut edit = |id: &str, text: Option<&str>, status: Option<&str>| {
            TaskEdit { id: id.into(), text: text.map(Into::into), status: status.map(Into::into) }.apply(&mut tasks);
            Vec::from_iter(tasks.iter().map(|task| format!("{} {:?}", task.text, task.status))).join(", ")
        };
        edit("1", Some("a"), None);
        assert_eq!(edit("2", Some("b"), None), "a Pending, b Pending");
        assert_eq!(edit("9", None, Some("completed")), "a Pending, b Pending");
        assert_eq!(edit("2", None, Some("deleted")), "a Pending");
        assert_eq!(edit("1", Some("c"), Some("completed")), "c Completed");
        assert_eq!(edit("3", Some(&format!("d {}", "é".repeat(600))), None), "d… Pending");
    }
}
