//! The list of commands in `live --help`, which clap would print as one long run.

use std::fmt::Write;

/// Each heading, and the first command under it. The order is that of [`super::Command`].
const GROUPS: [(&str, &str); 5] = [
    ("Look at sessions", "ls"),
    ("Answer and steer", "pending"),
    ("Let people in", "open"),
    ("Carry on, and choose models", "resume"),
    ("Set up", "agents"),
];

pub fn grouped(live: clap::Command) -> clap::Command {
    let (header, literal) = (live.get_styles().get_header(), live.get_styles().get_literal());
    let heading = |title: &str| format!("\n{header}{title}:{header:#}\n");
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    // A subcommand gets its description only when it is built.
    let mut built = live.clone().disable_help_subcommand(true);
    built.build();
    for command in built.get_subcommands().filter(|command| !command.is_hide_set()) {
        let (name, about) = (command.get_name(), command.get_about().cloned().unwrap_or_default());
        template.extend(GROUPS.iter().filter(|(_, first)| *first == name).map(|(title, _)| heading(title)));
        let _ = writeln!(template, "  {literal}{name:11}{literal:#}  {about}");
    }
    template += &format!("{}{{positionals}}\n{}{{options}}{{after-help}}", heading("Arguments"), heading("Options"));
    live.help_template(template)
}
