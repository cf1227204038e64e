//! What `live join` shows besides the timeline.

use anstyle::Style;
use live_model::event::Body;
use live_model::text;
use live_store::Session;

use super::open_requests::Shown;
use super::source::Update;
use crate::output;
use crate::render::{self, BOLD, DIM, PLAIN, YELLOW, paint};

const MARGIN: &str = "   ";
/// A taller request may have scrolled out of a terminal of 24 rows.
const ROWS_IN_SIGHT: usize = 18;

pub const HELP: &str = "   TEXT             a message for the agent (start it with // to send one /)
   /allow           allow the call, or approve the plan
   /always          allow it, and make the rule shown with it
   /deny [REASON]   deny it, or send the plan back; the agent reads the reason
   /answer 2        answer with an option, several (1,3) or your own words
   /allow #2        with several open, give the request's number
   /interrupt       end the agent's turn (the owner only)
   /quit            leave, as Ctrl-D does; the session goes on
";

pub fn note(style: Style, text: &str) -> String {
    output::prefix_lines(MARGIN, MARGIN, &paint(style, text))
}

/// What the agent wrote, with a mark where the terminal's width breaks a line of it.
fn quoted(content: &str) -> String {
    output::prefix_lines(MARGIN, &format!("{MARGIN}↪ "), content)
}

/// `name` is the person's, if they can answer.
pub fn welcome(first: &Update, name: Option<&str>) -> String {
    let Session { id, title, .. } = &first.session;
    let how = name.map_or("watching".into(), |name| format!("joined as {name}"));
    let mut lines = format!("{} {}\n", paint(BOLD, title), paint(DIM, &format!("· {} · {how}", text::short_id(id))));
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

/// An open request, whole.
pub fn request(shown: &Shown, session: &Session, can_answer: bool, several: bool) -> String {
    let (body, can_answer) = (&shown.request.content.body, can_answer && !shown.masked);
    let number = if several { format!(" #{}", shown.number) } else { String::new() };
    let (wanted, content, commands) = match body {
        Body::PermissionRequest(asked) => {
            let title = paint(PLAIN, &render::wish(session, &shown.request));
            let mut content =
                format!("{title} {}\n{}", paint(DIM, &format!("in {}", asked.cwd)), render::request(session, body));
            if let Some(offer) = asked.offers.first().filter(|_| can_answer) {
                content += &paint(DIM, &format!("\n/always allows, for this session: {}", offer.label));
            }
            ("permission", content, format!("/allow{number}, /deny{number} or /always{number}"))
        }
        Body::Plan { .. } => {
            ("a plan's approval", render::request(session, body), format!("/allow{number} or /deny{number} COMMENT"))
        }
        _ => ("an answer", question(shown), format!("/answer{number} with an option or your own words")),
    };
    let heading = paint(YELLOW.bold(), &format!("⌐ waiting for {wanted}"));
    let at = paint(DIM, &render::local_time(shown.request.at, "%H:%M:%S"));
    let how = match (can_answer, shown.masked) {
        (true, _) => format!(" — {commands} answers it from here"),
        (false, true) => " — part of this is masked, so only the owner can answer".into(),
        (false, false) => String::new(),
    };
    let mut content = quoted(&content);
    let rows = content.lines().count();
    if rows > ROWS_IN_SIGHT {
        let start = text::one_line(&render::headline(session, body), 40);
        content += &note(YELLOW.bold(), &format!("↑ {rows} lines in all; read from the start: {start}"));
        if let Body::PermissionRequest(asked) = body {
            content.extend(render::warnings(session, asked).iter().map(|warning| quoted(warning)));
        }
    }
    let waiting = note(YELLOW, &format!("⏸ the agent is waiting{how}"));
    format!("\n {heading} {at} {}\n{content}{waiting}\n", paint(BOLD, &format!("#{}", shown.number)))
}

pub fn reminder(shown: &Shown, session: &Session) -> String {
    note(
        YELLOW,
        &format!("⏸ still waiting: #{} {}", shown.number, render::headline(session, &shown.request.content.body)),
    )
}

pub fn next_question(shown: &Shown) -> String {
    quoted(&question(shown))
}

fn question(shown: &Shown) -> String {
    let (done, all) = (shown.answers.len(), shown.questions());
    let Some(question) = all.get(done) else { return String::new() };
    let place = if all.len() > 1 { format!(" ({} of {})", done + 1, all.len()) } else { String::new() };
    paint(BOLD, &question.question) + &paint(DIM, &place) + &render::options(question)
}
