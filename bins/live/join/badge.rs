//! The prompt's text: the session's level and state, and what to type.

use std::sync::LazyLock;

use anstyle::Style;
use live_model::trust::Trust;

use crate::render::{DIM, RED, YELLOW};

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Idle,
    Working,
    Blocked,
    Asked,
    TimedOut,
    Failed,
    InDialog,
    Offline,
}

/// rustyline measures a prompt once for each line, so all of these are equally wide.
const ACTIVITIES: [(Activity, &str); 8] = [
    (Activity::Idle, "idle — a message or /help"),
    (Activity::Working, "working — write, or /help"),
    (Activity::Blocked, "BLOCKED — /allow or /deny"),
    (Activity::Asked, "BLOCKED — /answer to pick"),
    (Activity::TimedOut, "TIMED OUT — /retry, /help"),
    (Activity::Failed, "NEEDS YOU — /retry, /help"),
    (Activity::InDialog, "NEEDS YOU — in its dialog"),
    (Activity::Offline, "OFFLINE — reconnecting..."),
];

#[derive(Clone, Copy, PartialEq)]
pub struct Badge {
    /// `None` while the session is not gated.
    pub trust: Option<Trust>,
    pub activity: Activity,
}

/// rustyline borrows the text while the badge may change, so every text is kept.
static TEXTS: LazyLock<Vec<(Badge, String)>> = LazyLock::new(|| {
    let with_level = |trust: Option<Trust>| {
        let level = trust.map_or("not gated".into(), |level| format!("trust {level}"));
        ACTIVITIES.map(|(activity, text)| (Badge { trust, activity }, format!("{level:10} [{text}] ❯ ")))
    };
    Trust::ALL.map(Some).into_iter().chain([None]).flat_map(with_level).collect()
});

impl Badge {
    pub fn text(self) -> &'static str {
        TEXTS.iter().find(|(badge, _)| *badge == self).map_or("", |(_, text)| text)
    }

    pub fn style(self) -> Style {
        match self.activity {
            Activity::Idle | Activity::Working => DIM,
            Activity::Offline => RED,
            _ => YELLOW.bold(),
        }
    }
}

#[cfg(test)]
mod tests {
    use unicode_width::UnicodeWidthStr;

    use super::*;

    #[test]
    fn badges_are_equally_wide() {
        for (_, text) in TEXTS.iter() {
            assert_eq!(text.width(), TEXTS[0].1.width(), "{text}");
        }
    }
}
