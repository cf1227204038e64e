//! A form that an MCP server puts to the user (an *elicitation*), as questions.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::call::{self, Action, Call};
use crate::event::{Choice, NewEvent, Question};
use crate::field::{Field, SKIP, Type};
use crate::json::{items_of, text_of};
use crate::text;

const LINE_CHARS: usize = 300;

pub struct Form {
    server: String,
    message: String,
    questions: Vec<Question>,
}

impl Form {
    /// From the parameters of the server's request, in which agents spell the schema's key in two ways.
    pub fn read(server: &str, request: &Value) -> Self {
        let schema = request.get("requestedSchema").unwrap_or(&request["requested_schema"]);
        let required = items_of(&schema["required"]);
        let place = |name: &str| required.iter().position(|listed| listed == name);
        // The server's own order is lost in parsing, except that of the required fields.
        let mut properties = Vec::from_iter(schema["properties"].as_object().into_iter().flatten());
        properties.sort_by_key(|(name, _)| place(name).unwrap_or(usize::MAX));
        let mut questions =
            Vec::from_iter(properties.iter().map(|(name, property)| question(name, property, place(name).is_some())));
        if questions.is_empty() {
            questions.push(confirmation(request["url"].as_str()));
        }
        let message = text_of(&request["message"]).trim().to_owned();
        questions[0].header = server.into();
        questions[0].question = format!("{message}\n{}", questions[0].question).trim().into();
        Self { server: server.into(), message, questions }
    }

    pub fn questions(&self) -> Vec<Question> {
        self.questions.clone()
    }

    /// A call of its own. Under the id of the tool's call, an answer would count as an allow of that tool.
    pub fn call(&self, cwd: &Path, subagent: Option<String>) -> Call {
        Call {
            id: text::new_id(),
            tool: "Form".into(),
            input: json!({ "server": self.server, "message": self.message }),
            action: Action::Other { subject: format!("{}: {}", self.server, self.message) },
            cwd: cwd.into(),
            subagent,
        }
    }

    /// The reply to the server, and the result of the form's `call`.
    pub fn reply(&self, call: &Call, ending: Ending) -> (Value, NewEvent) {
        let sent = |ok, text: &str| call::result(&call.id, ok, text);
        let (reply, result) = match ending {
            Ending::Answered(answers) => match self.content(answers) {
                Ok(content) => (json!({ "action": "accept", "content": content }), sent(true, "")),
                Err(error) => (json!({ "action": "cancel" }), sent(false, &error.to_string())),
            },
            Ending::Declined => (json!({ "action": "decline" }), sent(false, "The form was declined")),
            Ending::Withdrawn => (json!({ "action": "cancel" }), call::unfinished(&call.id, "the form was closed")),
        };
        (reply, result.subagent(call.subagent.clone()))
    }

    fn content(&self, answers: &[String]) -> Result<Map<String, Value>> {
        let fields = self.questions.iter().filter_map(|question| question.field.as_ref());
        let mut content = Map::new();
        for (field, answer) in fields.zip(answers).filter(|(field, _)| !field.name.is_empty()) {
            content.extend(field.value(answer)?.map(|value| (field.name.clone(), value)));
        }
        Ok(content)
    }
}

#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Answered(&'a [String]),
    Declined,
    Withdrawn,
}

fn question(name: &str, property: &Value, required: bool) -> Question {
    let values = match text_of(&property["type"]) {
        "boolean" => vec![("Yes".into(), true.into()), ("No".into(), false.into())],
        // An answer joins its labels with commas.
        "array" => {
            options(&property["items"]).into_iter().map(|(label, value)| (label.replace(", ", "; "), value)).collect()
        }
        _ => options(property),
    };
    let (r#type, bounds) = match text_of(&property["type"]) {
        "array" => (Type::Choices, ["minItems", "maxItems"]),
        _ if !values.is_empty() => (Type::Choice, ["", ""]),
        "integer" => (Type::Integer, ["minimum", "maximum"]),
        "number" => (Type::Number, ["minimum", "maximum"]),
        _ => (Type::Text, ["minLength", "maxLength"]),
    };
    let [min, max] = bounds.map(|bound| property[bound].as_f64());
    let field = Field { name: name.into(), r#type, required, values, min, max };
    let is_plain = matches!(r#type, Type::Text | Type::Choice | Type::Choices) && min.or(max).is_none();
    let hints = [
        property["description"].as_str().map(str::to_owned),
        property["format"].as_str().map(str::to_owned),
        (!is_plain).then(|| field.takes()),
        property.get("default").filter(|value| !value.is_null()).map(|value| format!("suggested: {value}")),
        (!required).then(|| "optional".into()),
    ];
    let (title, hints) = (property["title"].as_str().unwrap_or(name), Vec::from_iter(hints.into_iter().flatten()));
    let line = if hints.is_empty() { title.into() } else { format!("{title} ({})", hints.join("; ")) };
    asking(text::one_line(&line, LINE_CHARS), field)
}

/// For a form with no fields, or one that is filled in on the server's own page.
fn confirmation(url: Option<&str>) -> Question {
    let values = vec![(if url.is_some() { "I will open it" } else { "Accept" }.into(), Value::Null)];
    let field = Field { r#type: Type::Choice, required: true, values, ..Field::default() };
    asking(url.map_or("Go on?".into(), |url| format!("Open {url}")), field)
}

fn asking(question: String, field: Field) -> Question {
    let labels = field.values.iter().map(|(label, _)| label.as_str()).chain((!field.required).then_some(SKIP));
    let options = labels.map(|label| Choice { label: label.into(), description: String::new() }).collect();
    Question { question, options, multiple: field.r#type == Type::Choices, field: Some(field), ..Question::default() }
}

/// The labels and values of an enumeration, in any of the schema's three spellings.
fn options(schema: &Value) -> Vec<(String, Value)> {
    let titled = [&schema["oneOf"], &schema["anyOf"]].into_iter().flat_map(items_of);
    let listed =
        items_of(&schema["enum"]).iter().enumerate().map(|(index, value)| (&schema["enumNames"][index], value));
    let mut options: Vec<(String, Value)> = Vec::new();
    for (title, value) in titled.map(|option| (&option["title"], &option["const"])).chain(listed) {
        let own = value.as_str().map_or_else(|| value.to_string(), Into::into);
        let title = title.as_str().unwrap_or(&own);
        let is_taken = options.iter().any(|(label, _)| label == title);
        let label = if is_taken { format!("{title} ({own})") } else { title.into() };
        options.push((text::one_line(&label, LINE_CHARS), value.clone()));
    }
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_takes_only_what_its_schema_allows() {
        let pets = json!({"anyOf": [{"const": "c", "title": "Cat, small"}, {"const": "d", "title": "Dog"}]});
        let pets = json!({"type": "array", "maxItems": 2, "items": pets});
        let seats = json!({"type": "integer", "minimum": 1, "maximum": 8});
        let twins = json!({"enum": ["a", "b"], "enumNames": ["Same", "Same"]});
        for (property, answer, value) in [
            (&seats, " 8", Ok(json!(8))),
            (&seats, "9", Err("f takes a whole number, from 1 to 8")),
            (&seats, "1.5", Err("f takes a whole number, from 1 to 8")),
            (&seats, SKIP, Err("f is required")),
            (&json!({"type": "number"}), "inf", Err("f takes a number")),
            (&json!({"type": "boolean"}), "no", Ok(json!(false))),
            (&json!({"type": "string", "maxLength": 2}), "abc", Err("f takes text, at most 2 characters")),
            (&twins, "Same (b)", Ok(json!("b"))),
            (&twins, "c", Err("f takes one of its options")),
            (&pets, "Cat; small, Dog", Ok(json!(["c", "d"]))),
        ] {
            let read = question("f", property, true).field.unwrap().value(answer);
            assert_eq!(read.map(Option::unwrap).map_err(|error| error.to_string()), value.map_err(String::from));
        }
    }

    #[test]
    fn a_form_with_no_fields_is_a_confirmation() {
        let form = Form::read("shop", &json!({"message": "Pay", "mode": "url", "url": "https://shop.test/pay"}));
        assert_eq!(form.questions[0].question, "Pay\nOpen https://shop.test/pay");
        let (reply, _) = form.reply(&form.call(Path::new("/"), None), Ending::Answered(&["I will open it".into()]));
        assert_eq!(reply, json!({"action": "accept", "content": {}}));
    }
}
