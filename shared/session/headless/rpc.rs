//! JSON-RPC. Each side numbers its own requests, so a response is a message with no `method`.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::Peer;
use live_model::json::text_of;
use live_model::text;

const METHOD_NOT_FOUND: i64 = -32601;

impl Peer {
    /// Sends a request and gives its id. The response is received like any message.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}))?;
        Ok(self.last_id.into())
    }

    /// Sends a request and waits for its result. The agent's refusal is an [`RpcError`].
    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.request(method, params)?;
        RpcError::check(self.wait_for(method, |message| message["id"] == id && message.get("method").is_none())?)
    }

    pub fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}))
    }

    pub fn respond(&mut self, request: &Value, result: Value) -> Result<()> {
        self.send(&json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
    }

    /// Answers a request for a method that `live` does not have.
    pub fn refuse(&mut self, request: &Value) -> Result<()> {
        let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
        self.send(&json!({"jsonrpc": "2.0", "id": request["id"], "error": error}))
    }
}

#[derive(Debug)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
}

impl RpcError {
    /// A response's result, or its error.
    pub fn check(mut response: Value) -> Result<Value> {
        let error = &response["error"];
        if error.is_null() {
            return Ok(response["result"].take());
        }
        let data = &error["data"];
        let details = [&data["details"], &data["message"], data]
            .into_iter()
            .find_map(Value::as_str)
            .map(|text| format!(": {text}"));
        let message = text::one_line(&(text_of(&error["message"]).to_owned() + &details.unwrap_or_default()), 2000);
        bail!(Self { code: error["code"].as_i64().unwrap_or_default(), message })
    }
}

impl std::fmt::Display for RpcError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for RpcError {}
