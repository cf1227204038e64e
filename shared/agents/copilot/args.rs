//! Copilot's command line, read the way its parser (clap) reads it.

use super::Copilot;
use crate::Purpose;
use crate::command_line::{CommandLine, Grammar, Parser};
use crate::continuation::{Continuation, Wanted, is_uuid};
use live_model::text::is_listed;

pub const GRAMMAR: Grammar = Grammar {
    parser: Parser::Clap,
    short_names: &[
        ('C', "directory"),
        ('h', "help"),
        ('i', "interactive"),
        ('n', "name"),
        ('p', "prompt"),
        ('r', "resume"),
        ('s', "silent"),
        ('v', "version"),
        ('w', "worktree"),
    ],
    with_value: "interactive prompt model reasoning-effort context auto-tier agent resume name session-id connect \
        directory log-dir extension-sdk-path log-level stream output-format share add-dir attachment \
        disable-mcp-server enable-mcp-server add-github-mcp-toolset add-github-mcp-tool plugin-dir \
        additional-mcp-config mcp-github-auth max-autopilot-continues mode bash-env mouse environment-host \
        environment-compute-id dynamic-retrieval max-ai-credits usage-output-file worktree config-dir port host",
    with_values: "allow-tool deny-tool available-tools excluded-tools secret-env-vars allow-url deny-url",
};
const SUBCOMMANDS: &str = "app login help init config update version workflow sessions memories plugin mcp skill instruction lsp sandbox completion";
const PASS_THROUGH_FLAGS: &str = "help version acp server headless environment-host";

pub type Args = CommandLine<Copilot>;

impl Args {
    pub fn parse(words: &[String]) -> Self {
        GRAMMAR.parse_for(words)
    }

    pub fn continuation(&self) -> Option<Continuation> {
        let flag = self.flag("continue resume session-id").filter(|flag| self.is_alone(flag))?;
        let wanted = match (flag.name.as_str(), flag.value.as_deref()) {
            _ if self.has("directory worktree connect") => return None,
            ("continue", None) => Wanted::Newest,
            ("resume", None | Some("")) => Wanted::Picked,
            (_, Some(id)) if is_uuid(id) => Wanted::Id(id.into()),
            _ => return None,
        };
        Some(Continuation::new(wanted, flag.words.clone()))
    }

    pub fn purpose(&self) -> Purpose {
        let is_subcommand = self.leading_operands().next().is_some_and(|first| is_listed(SUBCOMMANDS, first));
        if is_subcommand || self.has(PASS_THROUGH_FLAGS) {
            Purpose::PassThrough
        } else if self.has("prompt") {
            Purpose::OneShot
        } else {
            Purpose::Interactive
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_purpose_and_the_conversation_follow_options_and_never_their_values() {
        const ID: &str = "0cb916db-26aa-40f2-86b5-1ba81b225fd2";
        for (line, purpose, wanted) in [
            ("-i help --allow-tool mcp write", Purpose::Interactive, None),
            ("-sp hi --continue", Purpose::OneShot, Some(Wanted::Newest)),
            ("--resume --yolo", Purpose::Interactive, Some(Wanted::Picked)),
            (&format!("-r {ID}"), Purpose::Interactive, Some(Wanted::Id(ID.into()))),
            ("--resume='my feature'", Purpose::Interactive, None),
            ("--log-level all mcp list", Purpose::PassThrough, None),
        ] {
            let args = Args::parse(&shlex::split(line).unwrap());
            assert_eq!((args.purpose(), args.continuation().map(|found| found.wanted)), (purpose, wanted), "{line}");
        }
    }
}
