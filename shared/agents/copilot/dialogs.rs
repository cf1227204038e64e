//! Copilot's questions, forms and plans. Our extension reports each, and passes on an answer from `live`.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::link::Link;
use crate::headless::Verdict;
use crate::own_dialog::Request;
use live_capture::SessionLog;
use live_capture::copilot::{FORMAT, tools};
use live_model::call::{self, Call};
use live_model::event::{Choice, PermissionAnswer, Question};
use live_model::form::Form;
use live_model::json::{items_of, text_of};
use live_session::gate::{self, Ask};
use live_session::keeper::Context;

enum Kind {
    Form(Form),
    Question,
    Plan,
}

struct Dialog {
    kind: Kind,
    call: Call,
    request: Request,
}

/// By Copilot's id of the request.
#[derive(Default)]
pub struct Dialogs(HashMap<String, Dialog>);

impl Dialogs {
    /// Opens or closes a request, if the report is about a dialog.
    pub fn hear(&mut self, context: &Context, report: &Value) -> Result<()> {
        let (data, id) = (&report["data"], text_of(&report["data"]["requestId"]));
        match text_of(&report["type"]).split_once('.') {
            Some((kind, "requested")) => {
                self.0.insert(id.into(), open(context, kind, data, report["agentId"].as_str())?);
                Ok(())
            }
            Some((_, "completed")) => self.0.remove(id).map_or(Ok(()), |dialog| dialog.close(context, data)),
            _ => Ok(()),
        }
    }

    pub fn pass_answers_on(&mut self, context: &Context, link: &mut Link) -> Result<()> {
        for (id, dialog) in self.0.extract_if(|_, dialog| dialog.request.answer().is_some()) {
            let Some(answer) = dialog.request.answer() else { continue };
            let (order, field, reply) = dialog.reply(context, answer)?;
            link.order(order, json!({"requestId": id, field: reply}))?;
        }
        Ok(())
    }
}

fn open(context: &Context, kind: &str, data: &Value, subagent: Option<&str>) -> Result<Dialog> {
    let steps = FORMAT.steps(SessionLog::new(&context.store, &context.session));
    let subagent = subagent.map(str::to_owned);
    let of_tool =
        |tool| steps.call(text_of(data.get("toolCallId").unwrap_or(&data["requestId"])), tool, data, subagent.clone());
    let (call, ask, kind) = match kind {
        "elicitation" => {
            let server = data["elicitationSource"].as_str();
            let form = Form::read(server.unwrap_or("Copilot"), data);
            let is_tools = server.is_none() && data["toolCallId"].is_string();
            let call = if is_tools { of_tool(tools::QUESTION) } else { form.call(&steps.cwd, subagent.clone()) };
            (call, Ask::Questions(form.questions()), Kind::Form(form))
        }
        "user_input" => {
            let choice = |label| Choice { label: text_of(label).into(), description: String::new() };
            let question =
                Question { options: items_of(&data["choices"]).iter().map(choice).collect(), ..Question::read(data) };
            (of_tool(tools::QUESTION), Ask::Questions(vec![question]), Kind::Question)
        }
        _ => {
            let text = format!("{}\n\n{}", text_of(&data["summary"]), text_of(&data["planContent"]));
            (of_tool(tools::PLAN), Ask::Plan(text.trim().into()), Kind::Plan)
        }
    };
    Ok(Dialog { request: Request::open(context, call.clone(), ask)?, call, kind })
}

impl Dialog {
    /// Whether its call is ours, and so gets no result from the transcript.
    fn has_own_call(&self) -> bool {
        !tools::is_dialog(&self.call.tool)
    }

    /// The order that answers it, with the name and value of that order's field.
    fn reply(&self, context: &Context, answer: &PermissionAnswer) -> Result<(&'static str, &'static str, Value)> {
        let denial = (!answer.answer.allows()).then(|| gate::denial(answer));
        Ok(match (&self.kind, denial) {
            (Kind::Form(form), _) => {
                let (reply, result) = form.reply(&self.call, Verdict::of(Ok(answer.clone())).ending());
                context.record(Vec::from_iter(self.has_own_call().then(|| result.into())))?;
                ("elicitation", "result", reply)
            }
            (Kind::Question, denial) => {
                let text = denial.unwrap_or_else(|| answer.answers.concat());
                ("user_input", "response", json!({"answer": text, "wasFreeform": true}))
            }
            (Kind::Plan, None) => {
                ("exit_plan_mode", "response", json!({"approved": true, "selectedAction": "interactive"}))
            }
            (Kind::Plan, Some(denial)) => {
                ("exit_plan_mode", "response", json!({"approved": false, "feedback": denial}))
            }
        })
    }

    /// The person has answered it in the terminal.
    fn close(self, context: &Context, outcome: &Value) -> Result<()> {
        let shown = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let (accepted, answers) = match &self.kind {
            Kind::Form(form) => {
                let given = |asked: Question| outcome["content"].get(asked.field?.name).map(shown);
                (
                    outcome["action"] == "accept",
                    form.questions().into_iter().map(|asked| given(asked).unwrap_or_default()).collect(),
                )
            }
            Kind::Question => (outcome["answer"].is_string(), vec![text_of(&outcome["answer"]).into()]),
            Kind::Plan => (outcome["approved"] == true, Vec::new()),
        };
        let mut steps = FORMAT.steps(SessionLog::new(&context.store, &context.session));
        steps.answered(&self.call.id, accepted, if accepted { answers } else { Vec::new() });
        if self.has_own_call() {
            steps.add(call::result(&self.call.id, accepted, "").subagent(self.call.subagent.clone()));
        }
        context.record(steps.changes)
    }
}
