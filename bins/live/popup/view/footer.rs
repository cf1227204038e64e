//! The rows below the request: what is offered, confirmed or written, and the keys.

use anstyle::Style;
use live_model::event::{Body, PermissionRequest};
use live_model::rule::Scope;

use super::content::WARNING;
use super::keys;
use super::rows::Rows;
use super::status::Status;
use crate::popup::dialog::{Dialog, LEVEL_KEYS, Stage};
use crate::render::{self, BOLD, CYAN, DIM, Deadline, GREEN, PLAIN, YELLOW, cut, paint};

const CURSOR: Style = Style::new().invert();
/// Stands for the cursor where there are no colours.
const BAR: &str = "▏";
const MAX_FIELD_ROWS: usize = 4;

pub struct Footer {
    pub rows: Vec<String>,
    pub offers_level: bool,
}

/// In `room` rows. What is merely offered is left out first, and then its keys do not count.
pub fn footer(dialog: &Dialog, status: &Status, problem: Option<&str>, width: usize, room: usize) -> Footer {
    // Show the keys only while they are active. Keep their rows, so that the layout does not jump.
    let counting = status.ready || dialog.stage == Stage::Writing;
    let while_counting = |rows: Vec<String>| if counting { rows } else { vec![String::new(); rows.len()] };
    let mut keys = while_counting(keys::rows(&keys::active(dialog, status), width));
    if dialog.typing && !counting && !dialog.line.was_held_back() {
        let place = if status.holding { "is kept for" } else { "goes to" };
        keys[0] = paint(DIM, &cut(&format!("Your typing {place} the draft. Pause to answer."), width));
    }
    let mut rows = Rows::new(width);
    problem.iter().for_each(|problem| rows.prose(WARNING, problem));
    prompt(&mut rows, dialog, status, room.saturating_sub(keys.len()));
    let mut offers_level = false;
    if let (Stage::Choosing, Body::PermissionRequest(asked)) = (&dialog.stage, &dialog.request) {
        let mut offered = Rows::new(width);
        if let Some(level) = asked.level {
            offered.prose(GREEN, &render::level_offer(level));
            let scopes = LEVEL_KEYS.iter().filter(|(_, scope)| dialog.scopes().contains(scope));
            let listed: Vec<_> = scopes.map(|(key, scope)| (key.to_string(), scope.extent().into())).collect();
            offered.rows.extend(while_counting(keys::rows(&listed, width)));
        }
        if let Some(offer) = asked.suggested.and_then(|offer| asked.offers.get(offer)) {
            let label = render::rule_label(status.session, &offer.label);
            offered.prose(GREEN, &format!("You keep allowing this. Press a, then y, to always allow {label}."));
        }
        if rows.rows.len() + offered.rows.len() + keys.len() <= room {
            offers_level = asked.level.is_some();
            rows.rows.extend(offered.rows);
        }
    }
    rows.rows.extend(keys);
    // The start of a prompt says what is confirmed, so the last keys go first.
    rows.rows.truncate(room);
    Footer { rows: rows.rows, offers_level }
}

fn prompt(rows: &mut Rows, dialog: &Dialog, status: &Status, room: usize) {
    let deadline = Deadline::of(&status.request.content.body).filter(|deadline| deadline.is_near());
    match (&dialog.stage, &dialog.request) {
        (Stage::ConfirmingRisk, _) => rows.prose(WARNING, "This is High risk. Allow it?"),
        (Stage::ConfirmingRule { offer, scope }, Body::PermissionRequest(asked)) => {
            rules(rows, dialog, status, asked, (*offer, *scope), room);
        }
        (Stage::Writing, _) => {
            if dialog.timed_out {
                rows.prose(WARNING, "The call timed out, and was denied. Your text is still here.");
            }
            field(rows, dialog, room.saturating_sub(rows.rows.len()).clamp(1, MAX_FIELD_ROWS));
        }
        _ if dialog.line.was_held_back() => {
            rows.prose(YELLOW, "Not sent to the agent, and not an answer. Press one of the keys below.");
        }
        _ if let Some(deadline) = deadline => {
            let more = if deadline.can_extend { format!(" + gives {}.", Deadline::extension()) } else { String::new() };
            rows.prose(WARNING, &format!("Denied in {} unless you answer.{more}", deadline.left()));
        }
        _ => {}
    }
    if dialog.stage == Stage::Choosing && !dialog.field.text().is_empty() {
        rows.rows.push(paint(DIM, &cut(&format!("Kept: {}", dialog.field.text()), rows.width)));
    }
}

/// The offers from narrowest to widest, or only the chosen one where they do not all fit.
fn rules(
    rows: &mut Rows,
    dialog: &Dialog,
    status: &Status,
    asked: &PermissionRequest,
    (chosen, scope): (usize, Scope),
    room: usize,
) {
    let (style, risk) = if asked.high_risk { (WARNING, "This is High risk. ") } else { (BOLD, "") };
    let label = |offer: usize| render::rule_label(status.session, &asked.offers[offer].label);
    let mut list = Rows::new(rows.width);
    let place = |place: Scope| match place == scope {
        true => paint(CYAN.bold(), &format!("[{}]", place.extent())),
        false => paint(DIM, &format!(" {} ", place.extent())),
    };
    let places = dialog.scopes().into_iter().map(place).collect::<Vec<_>>().join(" ");
    list.painted(&format!("{} {places}", paint(style, &format!("{risk}Always allow"))), "");
    for offer in 0..asked.offers.len() {
        if offer == chosen {
            list.painted(&paint(CYAN, &format!("❯ {}", label(offer))), "  ");
        } else {
            list.rows.push(paint(PLAIN, &cut(&format!("  {}", label(offer)), list.width)));
        }
    }
    if rows.rows.len() + list.rows.len() <= room {
        rows.rows.extend(list.rows);
    } else {
        rows.prose(style, &format!("{risk}Always allow, {}: {}?", scope.extent(), label(chosen)));
    }
}

/// The rows of the text that are around its cursor.
fn field(rows: &mut Rows, dialog: &Dialog, room: usize) {
    let label = match dialog.request {
        Body::Question { .. } => "Your answer: ",
        Body::Plan { .. } => "What should change: ",
        _ => "Reason: ",
    };
    let fault = dialog.fault().map(|fault| format!("Your answer ({fault}): "));
    let label = fault.as_deref().unwrap_or(label);
    let [before, under, after] = dialog.field.around_cursor();
    let cursor = match under {
        _ if !super::has_colours() => paint(CURSOR, BAR) + &paint(PLAIN, under),
        "" | "\n" => paint(CURSOR, " ") + under,
        _ => paint(CURSOR, under),
    };
    let mut text = Rows::new(rows.width);
    text.painted(&[paint(CYAN, label), paint(PLAIN, before), cursor, paint(PLAIN, after)].concat(), "");
    let at_cursor = text.rows.iter().position(|row| row.contains(&CURSOR.to_string())).unwrap_or(0);
    rows.rows.extend(text.rows.into_iter().skip((at_cursor + 1).saturating_sub(room)).take(room));
}
