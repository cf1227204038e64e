//! Masking what a machine replies to its hub. Every reply comes through here, so that no route can forget to.

use anyhow::{Result, ensure};
use http::header::CONTENT_TYPE;
use live_mask::Masker;
use live_model::event::{Body, Event, NewEvent};
use live_model::hub::Allow;
use live_model::refusal::Refusal;
use serde_json::{Value, json};

use crate::backend::Server;
use crate::context::Context;
use crate::reply::{self, Response};

/// Callers send these back, and a digest would be taken for a secret.
const ID_FIELDS: [&str; 8] = ["id", "request", "message", "by_id", "version", "plan", "undo", "path"];

pub fn mask(context: &Context<impl Server>, response: Response) -> Result<Response> {
    ensure!(
        response.headers().get(CONTENT_TYPE).is_some_and(|found| found == reply::JSON),
        Refusal::Forbidden("this cannot be masked, so it stays on its machine".into())
    );
    let mut body: Value = serde_json::from_slice(response.body())?;
    // Nothing in a picture can be masked, so it goes only to a hub that could fetch it through the terminal too.
    if body.get("media_type").is_some() {
        return context.caller()?.require(Allow::All).map(|()| response);
    }
    with_masker(context, |masker| {
        mask_strings(masker, &mut body);
        Ok(())
    })?;
    Ok(response.map(|_| body.to_string().into_bytes().into()))
}

fn mask_strings(masker: &Masker, value: &mut Value) {
    match value {
        Value::String(text) => *text = masker.text(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(masker, item)),
        Value::Object(fields) => {
            let others =
                fields.iter_mut().filter(|(name, field)| !(field.is_string() && ID_FIELDS.contains(&&***name)));
            others.for_each(|(_, field)| mask_strings(masker, field));
        }
        _ => {}
    }
}

/// A screen's lines are masked as the log's rows are, since a secret can span several.
pub fn mask_screen(context: &Context<impl Server>, mut screen: Value) -> Result<Value> {
    with_masker(context, |masker| {
        for line in screen["lines"].as_array_mut().into_iter().flatten() {
            line["kind"] = "output".into();
            let content = NewEvent::new(serde_json::from_value(line.take())?).content;
            let row = masker.event(&Event { session: String::new(), seq: 0, at: 0, content })?;
            if let Body::Output { text, spans } = row.content.body {
                *line = json!({ "text": text, "spans": spans });
            }
        }
        Ok(())
    })?;
    Ok(screen)
}

fn with_masker(context: &Context<impl Server>, work: impl FnOnce(&mut Masker) -> Result<()>) -> Result<()> {
    match &context.session {
        Some(session) => context.read(|log| work(&mut Masker::of(log.history(), &session.id)?)),
        None => work(&mut Masker::default()),
    }
}
