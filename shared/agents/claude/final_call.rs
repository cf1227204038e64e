//! Comparing a call that is about to run with the one that was shown. Claude gives the two in different forms.

use std::path::Path;

use serde_json::Value;

use live_model::call::Call;
use live_model::event::PermissionRequest;
use live_os::paths;

/// `tool.run` puts these beside the arguments, and moves any argument of the same name into `$shadowed`.
const ENVELOPE: [&str; 5] = ["tool", "tool_use_id", "agentId", "requestMeta", "consent"];
/// Hooks get these as absolute paths, and `tool.run` as the model wrote them.
const PATHS: [&str; 2] = ["file_path", "notebook_path"];
/// Only hooks get these, which repeat a `SendMessage`'s other arguments.
const MESSAGE_COPIES: [&str; 6] = ["type", "recipient", "content", "request_id", "approve", "recipient_kind"];

/// The tool's own arguments in the input of `tool.run`.
pub fn arguments(input: &Value) -> Value {
    let mut own = without(input.clone(), &ENVELOPE);
    if let Some(fields) = own.as_object_mut()
        && let Some(Value::Object(shadowed)) = fields.remove("$shadowed")
    {
        fields.extend(shadowed);
    }
    own
}

pub fn was_shown(call: &Call, asked: &PermissionRequest) -> bool {
    let comparable = |input: &Value| {
        let mut input = without(input.clone(), if asked.tool == "SendMessage" { &MESSAGE_COPIES } else { &[] });
        for name in PATHS.iter().filter(|_| !asked.tool.starts_with("mcp__")) {
            if let Some(Value::String(path)) = input.get_mut(name) {
                *path = paths::resolve(Path::new(&asked.cwd), path).to_string_lossy().into();
            }
        }
        input
    };
    call.tool == asked.tool && comparable(&asked.input) == comparable(&call.input)
}

fn without(mut input: Value, names: &[&str]) -> Value {
    input.as_object_mut().into_iter().for_each(|fields| fields.retain(|name, _| !names.contains(&name.as_str())));
    input
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn an_argument_named_like_the_envelope_is_kept() {
        let input = json!({"tool": "mcp__t__ping", "tool_use_id": "1", "n": 1, "$shadowed": {"tool": "x"}});
        assert_eq!(super::arguments(&input), json!({"n": 1, "tool": "x"}));
    }
}
