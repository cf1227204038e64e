//! Qwen's command line, read the way its parser (yargs) reads it.

use super::Qwen;
use crate::Purpose;
use crate::command_line::{CommandLine, Grammar, Parser};
use crate::continuation::{Continuation, Wanted, is_uuid};
use live_model::text::is_listed;

pub const GRAMMAR: Grammar = Grammar {
    short_names: &[
        ('c', "continue"),
        ('e', "extensions"),
        ('h', "help"),
        ('i', "promptinteractive"),
        ('l', "listextensions"),
        ('m', "model"),
        ('o', "outputformat"),
        ('p', "prompt"),
        ('r', "resume"),
        ('s', "sandbox"),
        ('v', "version"),
        ('y', "yolo"),
    ],
    with_value: "model prompt promptinteractive systemprompt appendsystemprompt outputstyle sandboximage approvalmode \
        channel mcpconfig proxy openailoggingdir openaiapikey openaibaseurl inputformat outputformat jsonfd jsonfile \
        jsonschema inputfile resume sessionid worktree maxsessionturns maxwalltime maxtoolcalls maxsubagentdepth \
        authtype telemetrytarget telemetryotlpendpoint telemetryotlpprotocol telemetryoutfile",
    with_values: "fallbackmodel allowedmcpservernames allowedtools extensions includedirectories adddir coretools \
        excludetools disabledslashcommands",
    parser: Parser::Yargs,
};
const SUBCOMMANDS: &str = "auth board channel extensions hooks mcp review sandbox serve sessions update";
const PASS_THROUGH_FLAGS: &str = "help version listextensions acp experimentalacp";

pub type Args = CommandLine<Qwen>;

impl Args {
    pub fn parse(words: &[String]) -> Self {
        GRAMMAR.parse_for(words)
    }

    pub fn continuation(&self) -> Option<Continuation> {
        let flag =
            self.flag("continue resume").filter(|flag| self.is_alone(flag) && !self.has("forksession worktree"))?;
        let wanted = match (flag.name.as_str(), flag.value.as_deref()) {
            ("continue", None) => Wanted::Newest,
            ("resume", None | Some("")) => Wanted::Picked,
            ("resume", Some(id)) if is_uuid(id) => Wanted::Id(id.into()),
            _ => return None,
        };
        Some(Continuation::new(wanted, flag.words.clone()))
    }

    pub fn purpose(&self) -> Purpose {
        let is_subcommand = self.leading_operands().next().is_some_and(|first| is_listed(SUBCOMMANDS, first));
        if is_subcommand || self.has(PASS_THROUGH_FLAGS) {
            Purpose::PassThrough
        } else if self.has("prompt") || (!self.operands.is_empty() && !self.has("promptinteractive")) {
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
    fn a_bare_prompt_is_answered_once_and_a_value_is_no_prompt() {
        for (line, purpose) in [
            ("", Purpose::Interactive),
            ("-m mcp --add-dir a b -i 'fix it'", Purpose::Interactive),
            ("fix it", Purpose::OneShot),
            ("-yp hi", Purpose::OneShot),
            ("-d mcp list", Purpose::PassThrough),
        ] {
            assert_eq!(Args::parse(&shlex::split(line).unwrap()).purpose(), purpose, "{line}");
        }
    }
}
