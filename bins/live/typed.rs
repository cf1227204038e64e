//! Reading what a person types while a request waits.

use anyhow::{Result, ensure};
use live_model::event::Question;
use live_model::text;

const ANSWER_WORDS: &str = "y yes yeah yep ok okay sure go allow approve a always n no nope deny";

/// Whether a line is only a yes, a no or an option's number. Sent as a message, it would leave the
/// request open and read to the model as an answer.
pub fn is_bare_answer(line: &str) -> bool {
    let word = line.trim().trim_end_matches(['.', '!']).to_lowercase();
    let is_digit = |part: &str| matches!(part.as_bytes(), [b'1'..=b'9']);
    text::is_listed(ANSWER_WORDS, &word) || word.split(',').map(str::trim).all(is_digit)
}

/// Whether a question's options go by numbers. They do not if a label is a number, since `2` would have two meanings.
/// Nor do they in a form's field that is typed in.
pub fn is_numbered(question: &Question) -> bool {
    let is_typed = question.field.as_ref().is_some_and(|field| field.values.is_empty());
    !is_typed
        && !question.options.is_empty()
        && question.options.iter().all(|option| option.label.trim().parse::<f64>().is_err())
}

/// An answer to a question: the labels of options given by their numbers, or else the person's own words.
pub fn choose(question: &Question, text: &str) -> Result<String> {
    let is_optional = question.field.as_ref().is_some_and(|field| !field.required);
    let answer = if is_optional && text.trim().is_empty() { String::new() } else { read(question, text)? };
    question.check(&answer).map(|()| answer)
}

fn read(question: &Question, text: &str) -> Result<String> {
    ensure!(!text.trim().is_empty(), "an answer cannot be empty: give an option's number, or your own words");
    let count = question.options.len();
    // A larger number, such as a port, is the person's own answer.
    let number = |word: &str| word.parse::<usize>().ok().filter(|number| *number <= count.max(9));
    let numbers: Option<Vec<_>> = text.split([',', ' ']).filter(|word| !word.is_empty()).map(number).collect();
    let Some(numbers) = numbers.filter(|numbers| !numbers.is_empty() && is_numbered(question)) else {
        return Ok(text.into());
    };
    ensure!(question.multiple || numbers.len() == 1, "this question takes one option");
    let mut labels = Vec::new();
    for number in numbers {
        ensure!((1..=count).contains(&number), "there is no option {number}: give 1 to {count}, or answer in words");
        let label = question.options[number - 1].label.as_str();
        labels.extend((!labels.contains(&label)).then_some(label));
    }
    Ok(labels.join(", "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_number_picks_an_option_only_where_it_has_one_meaning() {
        for (labels, text, chosen) in [
            (&["red", "green"][..], "2", Some("green")),
            (&["red", "green"], "8080", Some("8080")),
            (&["red", "green"], "2 of each", Some("2 of each")),
            (&["red", "green"], "3", None),
            (&["red", "green"], "0", None),
            (&["red", "green"], "1,2", None),
            (&["2", "4", "8"], "2", Some("2")),
            (&[], "2", Some("2")),
        ] {
            let options: Vec<_> = labels.iter().map(|label| json!({ "label": label })).collect();
            let question = Question::read(&json!({ "options": options }));
            assert_eq!(choose(&question, text).ok().as_deref(), chosen, "{text} of {labels:?}");
        }
    }
}
