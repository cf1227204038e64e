//! One step of a model, in the words of each API.

use live_model::text;
use serde_json::{Value, json};

pub enum Step {
    Say(&'static str),
    Call { id: String, name: &'static str, input: Value },
}

/// The reply to a request for `path`. An array is a stream of events.
pub fn reply(path: &str, body: &Value, step: Step) -> Option<Value> {
    let streams = body["stream"] == true;
    Some(match path.rsplit(['/', ':']).next()? {
        "messages" => anthropic(step, &body["model"], streams),
        "responses" => responses(step),
        "completions" => chat(step, &body["model"], streams),
        "generateContent" => gemini(step),
        "streamGenerateContent" => json!([gemini(step)]),
        "count_tokens" | "countTokens" => json!({"input_tokens": 1, "totalTokens": 1}),
        _ => return None,
    })
}

fn anthropic(step: Step, model: &Value, streams: bool) -> Value {
    let (block, stop, emptied, delta) = match step {
        Step::Say(text) => (
            json!({"type": "text", "text": text}),
            "end_turn",
            ("text", json!("")),
            json!({"type": "text_delta", "text": text}),
        ),
        Step::Call { id, name, input } => {
            let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
            (
                json!({"type": "tool_use", "id": id, "name": name, "input": input}),
                "tool_use",
                ("input", json!({})),
                delta,
            )
        }
    };
    let (id, usage) = (format!("msg_{}", text::new_id()), json!({"input_tokens": 1, "output_tokens": 1}));
    let message = |content: Value, stop: Option<&str>| json!({"id": id, "type": "message", "role": "assistant", "model": model, "usage": usage, "content": content, "stop_reason": stop});
    if !streams {
        return message(json!([block]), Some(stop));
    }
    let mut empty = block;
    empty[emptied.0] = emptied.1;
    json!([
        {"type": "message_start", "message": message(json!([]), None)},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ])
}

fn responses(step: Step) -> Value {
    let item = match step {
        Step::Say(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Step::Call { id, name, input: Value::String(input) } => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        Step::Call { id, name, input } => {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()})
        }
    };
    let response = json!({"id": format!("resp_{}", text::new_id())});
    json!([
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ])
}

fn chat(step: Step, model: &Value, streams: bool) -> Value {
    let (message, stop) = match step {
        Step::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Step::Call { id, name, input } => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
    };
    let (id, usage) = (text::new_id(), json!({"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}));
    let with = |choice: Value| json!({"id": id, "created": 0, "model": model, "usage": usage, "choices": [choice]});
    if !streams {
        return with(json!({"index": 0, "message": message, "finish_reason": stop}));
    }
    json!([
        with(json!({"index": 0, "delta": message, "finish_reason": null})),
        with(json!({"index": 0, "delta": {}, "finish_reason": stop})),
        "[DONE]",
    ])
}

fn gemini(step: Step) -> Value {
    let part = match step {
        Step::Say(text) => json!({"text": text}),
        Step::Call { name, input, .. } => json!({"functionCall": {"name": name, "args": input}}),
    };
    json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})
}
