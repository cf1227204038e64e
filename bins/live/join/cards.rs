//! What `live join` shows besides the timeline.

use anstyle::Style;
use live_model::event::{Body, PermissionRequest};
use live_model::need::Need;
use live_model::rule::Scope;
use live_model::slash::SlashCommand;
use live_model::text;
use live_model::trust::Trust;
use live_store::{Role, Session, State};

use super::command::offer_letter;
use super::input::LEVEL_KEYS;
use super::open_requests::Shown;
use super::source::Update;
use crate::output;
use crate::render::{self, BOLD, CYAN, DIM, Deadline, GREEN, PLAIN, RED, YELLOW, paint};

/// Keeps a row within 80 columns.
const COMMAND_DESCRIPTION_CHARS: usize = 54;
const MARGIN: &str = "   ";
/// A taller card may have scrolled out of a terminal of 24 rows.
const ROWS_IN_SIGHT: usize = 20;

pub fn note(style: Style, text: &str) -> String {
    output::prefix_lines(MARGIN, MARGIN, &paint(style, text))
}

fn one_row(style: Style, text: &str) -> String {
    note(
        style,
        &render::cut(text, output::columns().map_or(usize::MAX, |columns| columns.saturating_sub(MARGIN.len()))),
    )
}

/// The session's level. A plain command is not gated, but the level holds for its `live-gate` calls.
pub fn level_in_force(session: &Session) -> Option<Trust> {
    (session.gated || session.asked + session.passed > 0 || session.state == State::Blocked).then_some(session.trust)
}

/// What the agent wrote, with a mark where the terminal's width breaks a line of it.
fn quoted(content: &str) -> String {
    output::prefix_lines(MARGIN, &format!("{MARGIN}↪ "), content)
}

/// `name` is the person's, if they can answer.
pub fn welcome(first: &Update, name: Option<&str>) -> String {
    let session = &first.session;
    let mut facts =
        vec![text::short_id(&session.id).into(), output::folder(session.project.as_ref().unwrap_or(&session.cwd))];
    facts.extend(level_in_force(session).map(|level| format!("trust {level}")));
    facts.push(name.map_or("watching".into(), |name| format!("joined as {name}")));
    let mut lines = format!("{} {}\n", paint(BOLD, &session.title), paint(DIM, &format!("· {}", facts.join(" · "))));
    if let Some(earlier @ 1..) = first.events.first().map(|event| event.seq.saturating_sub(1)) {
        lines += &note(DIM, &format!("… {earlier} earlier events"));
    }
    lines
}

pub fn others(names: &[String]) -> String {
    note(
        DIM,
        &if names.is_empty() {
            "nobody else is watching".into()
        } else {
            format!("also watching: {}", names.join(", "))
        },
    )
}

/// An open request, whole. `role` says what the person may do with it.
pub fn request(shown: &Shown, session: &Session, role: Role, several: bool) -> String {
    let (body, can_answer) = (&shown.request.content.body, role != Role::Viewer && !shown.masked);
    let number = if several { format!(" #{}", shown.number) } else { String::new() };
    let mut trailer = String::new();
    let (wanted, content, commands) = match body {
        Body::PermissionRequest(asked) => {
            if can_answer {
                trailer = offers(asked, session, role, &number);
            }
            let content =
                format!("{}\n{}", paint(PLAIN, &render::wish(session, &shown.request)), render::request(session, body));
            let commands = match asked.offers.is_empty() {
                true => format!("/allow{number} or /deny{number}"),
                false => format!("/allow{number}, /deny{number} or /always{number}"),
            };
            ("permission", content, commands)
        }
        Body::Plan { .. } => {
            ("a plan's approval", render::request(session, body), format!("/allow{number} or /deny{number} COMMENT"))
        }
        _ => ("an answer", question(shown), format!("/answer{number} with an option or your own words")),
    };
    let heading = paint(YELLOW.bold(), &format!("⌐ waiting for {wanted}"));
    let at = paint(DIM, &render::local_time(shown.request.at, "%H:%M:%S"));
    let left =
        Deadline::of(body).map(|deadline| paint(DIM, &format!(" · {} left", deadline.left()))).unwrap_or_default();
    let how = match (can_answer, shown.masked) {
        (true, _) => format!(" — {commands} answers it from here"),
        (false, true) => " — part of this is masked, so only the owner can answer".into(),
        (false, false) => String::new(),
    };
    trailer += &note(YELLOW, &format!("⏸ the agent is waiting{how}"));
    let mut content = quoted(&content);
    let rows = content.lines().count();
    if rows + trailer.lines().count() > ROWS_IN_SIGHT {
        let how = if role == Role::Viewer { String::new() } else { format!(" (/show{number} pages them)") };
        content += &one_row(YELLOW.bold(), &format!("↑ {rows} lines in all{how}: {}", render::headline(session, body)));
        if let Body::PermissionRequest(asked) = body {
            content.extend(render::warnings(session, asked).iter().map(|warning| quoted(warning)));
        }
    }
    format!("\n {heading} {at} {}{left}\n{content}{trailer}\n", paint(BOLD, &format!("#{}", shown.number)))
}

/// The rules from narrowest to widest, and the level. A guest can make only the first rule, for the session.
fn offers(asked: &PermissionRequest, session: &Session, role: Role, number: &str) -> String {
    let (mut lines, is_owner) = (String::new(), role == Role::Owner);
    for (place, offer) in asked.offers.iter().enumerate().take(if is_owner { usize::MAX } else { 1 }) {
        let letter = if place == 0 { ' ' } else { offer_letter(place) };
        let (command, label) = (format!("/always{number} {letter}  "), render::rule_label(session, &offer.label));
        let line = match asked.suggested == Some(place) {
            true => paint(GREEN.bold(), &command) + &paint(GREEN, &format!("{label} (you keep allowing this)")),
            false => paint(CYAN, &command) + &paint(DIM, &label),
        };
        lines += &output::prefix_lines(MARGIN, &format!("{MARGIN}{}", " ".repeat(command.len())), &line);
    }
    let wider = if session.project.is_some() { "project or everywhere" } else { "everywhere" };
    if !lines.is_empty() {
        let more = if is_owner { format!(", unless you add {wider}") } else { String::new() };
        lines += &note(DIM, &format!("A rule holds for this session{more}."));
    }
    if let Some(level) = asked.level.filter(|_| is_owner) {
        let keys = LEVEL_KEYS.iter().filter(|(_, scope)| session.project.is_some() || *scope != Scope::Project);
        let keys = keys.map(|(key, scope)| format!("{} {}", paint(CYAN.bold(), &format!("F{key}")), scope.extent()));
        lines += &note(GREEN, &render::level_offer(level));
        lines += &output::prefix_lines(MARGIN, MARGIN, &keys.collect::<Vec<_>>().join("   "));
    }
    lines
}

/// One line for a request that was shown before.
pub fn listed(shown: &Shown, session: &Session) -> String {
    let (style, risk) = if shown.is_high_risk() { (RED, "High risk · ") } else { (YELLOW, "") };
    let line =
        format!("⏸ still waiting: #{} {risk}{}", shown.number, render::headline(session, &shown.request.content.body));
    one_row(style, &line)
}

pub fn near_time_out(shown: &Shown, deadline: Deadline, role: Role) -> String {
    let extends = deadline.can_extend && role != Role::Viewer;
    let more = if extends { format!("; /extend gives {}", Deadline::extension()) } else { String::new() };
    note(RED.bold(), &format!("#{} is denied in {} unless it is answered{more}", shown.number, deadline.left()))
}

pub fn need(need: Need, role: Role) -> String {
    let cause = match need {
        Need::TimedOut => "timed out: the turn has stopped".into(),
        need => format!("the agent needs a person: {}", need.label()),
    };
    let how = if need.can_retry() && role != Role::Viewer { " — /retry tells the agent to try again" } else { "" };
    note(YELLOW.bold(), &format!("⏹ {cause}{how}"))
}

pub fn level(session: &Session) -> String {
    let line = |level: Trust| match level == session.trust {
        true => note(CYAN, &format!("❯ {level:4}  passes {}", level.passes())),
        false => note(DIM, &format!("  {level:4}  passes {}", level.passes())),
    };
    Trust::ALL.map(line).concat()
}

pub fn next_question(shown: &Shown) -> String {
    let back =
        if shown.answers.is_empty() { String::new() } else { note(DIM, "/back returns to the previous question") };
    quoted(&question(shown)) + &back
}

fn question(shown: &Shown) -> String {
    let (done, all) = (shown.answers.len(), shown.questions());
    let Some(question) = all.get(done) else { return String::new() };
    let place = if all.len() > 1 { format!(" ({} of {})", done + 1, all.len()) } else { String::new() };
    paint(BOLD, &question.question) + &paint(DIM, &place) + &render::options(question)
}

pub fn tasks(session: &Session) -> String {
    render::progress::tasks(&session.tasks).map(|list| note(DIM, &format!("tasks: {list}"))).unwrap_or_default()
}

pub fn info(session: &Session) -> String {
    let named = [("Model", session.model.clone()), ("Mode", session.permission_mode.clone())];
    let facts =
        named.into_iter().filter_map(|(name, value)| Some((name, value?))).chain(render::progress::meter(session));
    let rows = facts.map(|(name, value)| note(DIM, &format!("{name:8} {value}"))).collect::<String>() + &tasks(session);
    if rows.is_empty() { note(DIM, "the agent has reported nothing yet") } else { rows }
}

pub fn commands(commands: &[SlashCommand]) -> String {
    let row = |SlashCommand { name, description }: &SlashCommand| {
        note(DIM, &format!("/{name:20} {}", text::one_line(description, COMMAND_DESCRIPTION_CHARS)))
    };
    if commands.is_empty() { note(DIM, "this agent takes no commands") } else { commands.iter().map(row).collect() }
}
