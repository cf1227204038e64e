//! Asking the person who runs a command.

use anyhow::Result;

/// Asks a question whose default is no. `None` if stdin ends with no answer.
pub fn ask(question: &str) -> Result<Option<bool>> {
    let answer = line(&format!("{question} [y/N]"))?;
    Ok(answer.map(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes")))
}

/// Prompts on stderr and reads one line. `None` if stdin has ended.
pub fn line(prompt: &str) -> Result<Option<String>> {
    eprint!("{prompt} ");
    let mut answer = String::new();
    if std::io::stdin().read_line(&mut answer)? == 0 {
        eprintln!();
        return Ok(None);
    }
    Ok(Some(answer.trim().into()))
}
