//! A session's turns, diffs and files, and undo.

use anyhow::{Result, ensure};
use live_mask::{Masker, is_secret_file};
use live_model::changes::{ChangedFile, FileVersions, PathNote, UNDO_NOTE, UndoChoice};
use live_model::refusal::Refusal;
use live_model::text;
use serde_json::json;

use crate::backend::Backend;
use crate::context::Context;
use crate::reply::{self, Step};

const MAX_LISTED_FILES: usize = 5000;
const DEFAULT_CONTEXT: usize = 3;
const MAX_CONTEXT: usize = 10_000_000;
const CREDENTIALS: &str = "it may hold credentials";

pub fn turns(context: &Context<impl Backend>) -> Result<Step> {
    let mut turns = context.backend.turns(context.session()?)?;
    if !context.is_owner() {
        (turns.root, turns.undo) = (None, None);
    }
    mask_texts(context, turns.unavailable.iter_mut())?;
    reply::json(turns)
}

pub fn diff(context: &Context<impl Backend>) -> Result<Step> {
    let mut diff = context.backend.diff(context.session()?, context.query("turn")?)?;
    if !context.sees_secrets() {
        let hidden = diff.files.extract_if(.., |file| holds_credentials(file));
        diff.left_out.extend(hidden.map(|file| PathNote::new(file.path, CREDENTIALS)));
    }
    let (added, removed) = diff.files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    let more = diff.files.len().saturating_sub(MAX_LISTED_FILES);
    diff.files.truncate(MAX_LISTED_FILES);
    diff.left_out.truncate(MAX_LISTED_FILES);
    let paths = diff.files.iter_mut().flat_map(|file| file.from.iter_mut().chain([&mut file.path]));
    mask_texts(context, paths.chain(diff.left_out.iter_mut().map(|note| &mut note.path)))?;
    reply::json(json!({
        "files": diff.files, "added": added, "removed": removed, "more": more,
        "left_out": diff.left_out, "warnings": diff.warnings,
    }))
}

pub fn file_diff(context: &Context<impl Backend>) -> Result<Step> {
    let radius = match context.query::<String>("context")?.as_deref() {
        Some("all") => MAX_CONTEXT,
        _ => context.query("context")?.unwrap_or(DEFAULT_CONTEXT).min(MAX_CONTEXT),
    };
    let path = path(context)?;
    let FileVersions { file, mut old, mut new } =
        context.backend.file_versions(context.session()?, context.query("turn")?, &path)?;
    ensure!(
        context.sees_secrets() || !holds_credentials(&file),
        Refusal::Forbidden(format!("{path} is hidden: {CREDENTIALS}"))
    );
    // Whole texts are masked, since a hunk can begin in the middle of a key.
    let masked = mask_texts(context, [&mut old, &mut new])?;
    reply::json(json!({ "diff": text::hunks(&old, &new, radius), "lines": new.lines().count(), "masked": masked }))
}

pub fn file(context: &Context<impl Backend>) -> Result<Step> {
    let path = path(context)?;
    let file = context.backend.project_file(context.session()?, &path)?;
    ensure!(
        context.sees_secrets() || !is_secret_file(&path) && !is_secret_file(&file.path),
        Refusal::Forbidden(format!("{path} is hidden: {CREDENTIALS}"))
    );
    reply::json(file)
}

pub fn preview_undo(context: &Context<impl Backend>) -> Result<Step> {
    let choice =
        UndoChoice { turn: context.query("turn")?, path: context.query("path")?, undo: context.query("undo")? };
    let mut preview = serde_json::to_value(context.backend.preview_undo(context.session()?, &choice)?)?;
    preview["note"] = UNDO_NOTE.into();
    reply::json(preview)
}

pub fn undo(context: &Context<impl Backend>) -> Result<Step> {
    let (id, files) = context.backend.undo(context.session()?, &context.json()?)?;
    reply::json(json!({ "id": id, "files": files }))
}

fn path(context: &Context<impl Backend>) -> Result<String> {
    Ok(context.query("path")?.ok_or_else(|| Refusal::Invalid("the query needs a `path`".into()))?)
}

fn holds_credentials(file: &ChangedFile) -> bool {
    file.from.iter().chain([&file.path]).any(|path| is_secret_file(path))
}

/// Returns whether anything was hidden.
fn mask_texts<'a>(context: &Context<impl Backend>, texts: impl IntoIterator<Item = &'a mut String>) -> Result<bool> {
    if context.sees_secrets() {
        return Ok(false);
    }
    context.read(|log| {
        let (masker, mut has_masked) = (Masker::of(log.history(), &context.session()?.id)?, false);
        for text in texts {
            let masked = masker.text(text);
            has_masked |= masked != *text;
            *text = masked;
        }
        Ok(has_masked)
    })
}
