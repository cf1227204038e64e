//! Whether the agent asks in its own terminal too, where a stray key would be an answer.

use std::time::Duration;

use anyhow::Result;
use live_model::call::SCRIPT_TOOL;
use live_model::event::{Body, Event};
use live_store::{Gating, Page, Session, State, Store};

/// How long an agent is given to take its prompt off the screen once that is answered.
const CLOSE_DELAY: Duration = Duration::from_millis(400);
/// An agent that has recorded this many events since a question has moved on.
const RECENT_EVENTS: usize = 30;

/// Whether the agent shows a prompt for any of these requests.
pub fn is_among(session: &Session, open: &[Event]) -> bool {
    open.iter().any(|request| match &request.content.body {
        Body::PermissionRequest(asked) => session.gating == Gating::AgentRules && asked.tool != SCRIPT_TOOL,
        Body::Question { questions, .. } if questions.iter().any(|question| question.field.is_some()) => {
            !live_agents::named(&session.agent).is_some_and(|agent| agent.holds_forms_back())
        }
        _ => true,
    })
}

/// Whether all such prompts have closed. It sleeps briefly, and checks twice.
pub fn has_gone(store: &Store, session: &Session) -> Result<bool> {
    if is_showing(store, session)? {
        return Ok(false);
    }
    std::thread::sleep(CLOSE_DELAY);
    Ok(!is_showing(store, session)?)
}

fn is_showing(store: &Store, session: &Session) -> Result<bool> {
    if is_among(session, &store.open_requests_of(&session.id)?) {
        return Ok(true);
    }
    // An answer may still have to be typed into the agent's dialog. The call's result says that it was.
    let recent = store.events(&session.id, Page::Before { seq: i64::MAX, count: RECENT_EVENTS })?;
    let mut awaited = None;
    for event in &recent {
        match &event.content.body {
            Body::Question { call, .. } | Body::Plan { call, .. } => awaited = Some(call),
            Body::ToolResult { call, .. } if awaited == Some(call) => awaited = None,
            _ => {}
        }
    }
    Ok(awaited.is_some() && session.state != State::Idle)
}
