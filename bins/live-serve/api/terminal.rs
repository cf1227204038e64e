//! The live screen of a session's terminal, and its keyboard.

use anyhow::{Result, ensure};
use live_os::http::refuse;
use live_terminal::Terminal;
use serde::Deserialize;

use crate::call::Call;
use crate::reply::Reply;

const MAX_KEYS_BYTES: usize = 64 * 1024;

pub fn screen(call: &mut Call) -> Result<Reply> {
    let screen = terminal(call)?.next_screen(call.query("after")?, call.wait()?).map_err(gone)?;
    call.recheck_access(&*call.store()?)?;
    Reply::json(screen)
}

pub fn keys(call: &mut Call) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Keys {
        text: String,
    }
    let Keys { text } = call.json_up_to(MAX_KEYS_BYTES)?;
    call.recheck_access(&*call.store()?)?;
    terminal(call)?.type_keys(&text).map_err(gone)?;
    Reply::done()
}

fn terminal(call: &Call) -> Result<Terminal> {
    let session = call.store()?.running_session(&call.session()?.id)?;
    let terminal = Terminal::of(&call.app.home, &session.id)?;
    ensure!(terminal.socket.exists(), refuse(404, "this session has no terminal"));
    Ok(terminal)
}

fn gone(error: anyhow::Error) -> anyhow::Error {
    refuse(409, format!("{error:#}"))
}
