//! Telling which calls and files hold credentials. All of their text is masked, whatever it looks like.

use std::ops::Range;

use serde_json::Value;

use super::names::{self, Hint};
use live_model::credentials::names_credentials;
use live_model::text::is_listed;

/// The last words of the names of input fields that hold what a call writes or says, not what it opens.
const TEXT_FIELDS: &str = "content contents string text str description prompt plan question questions message \
    todos diff patch source justification instruction edits";
/// Commands that print a secret, each as words that it has in this order.
#[rustfmt::skip]
const PRINTERS: &[&str] = &[
    "gh auth token", "glab auth token", "git credential", "gcloud print-access-token", "gcloud print-identity-token",
    "gcloud secrets access", "aws get-secret-value", "aws --with-decryption", "aws get-login-password",
    "aws configure get", "aws export-credentials", "az get-access-token", "az keyvault secret", "kubectl get secret",
    "kubectl get secrets", "kubectl config --raw", "kubectl create token", "vault read", "vault kv get", "op read",
    "op item get", "bw get", "pass show", "gopass show", "secret-tool lookup", "security find-generic-password",
    "security find-internet-password", "sops -d", "sops --decrypt", "sops decrypt", "gpg -d", "gpg --decrypt",
    "ansible-vault view", "heroku config", "heroku config:get", "heroku auth:token", "doppler secrets",
    "terraform output -raw", "terraform output -json", "tofu output -raw", "tofu output -json",
];
/// Programs that print the files, or the parts of files, that their operands name.
const READERS: &str = "cat tac head tail less more bat nl base64 xxd od strings jq yq";
/// A file such as `token.rs` or `passwords.md` is about secrets, and holds none.
const SOURCE_EXTENSIONS: &str = "rs py js mjs ts jsx tsx go rb java kt swift c h cc cpp cs php sh md html css";
const MAX_PATH_BYTES: usize = 4096;

/// Whether a call's input names a place where credentials are kept, or runs a command that prints some.
pub fn are_read_by(input: &Value) -> bool {
    match input {
        Value::String(text) => text.split(['\n', ';', '|', '&']).any(reads),
        Value::Array(items) => {
            let words = Vec::from_iter(items.iter().filter_map(Value::as_str));
            items.iter().any(are_read_by) || reads(&words.join(" "))
        }
        Value::Object(fields) => fields.iter().any(|(name, field)| !is_text_field(name) && are_read_by(field)),
        _ => false,
    }
}

pub fn is_text_field(name: &str) -> bool {
    is_listed(TEXT_FIELDS, &names::last_word(name))
}

fn reads(command: &str) -> bool {
    let words = Vec::from_iter(
        command.split(|c: char| c.is_whitespace() || "\"'`<>()=,@:{}".contains(c)).filter(|word| !word.is_empty()),
    );
    let program = words.first().map_or("", |word| base_name(word));
    let has_in_order = |printer: &&str| {
        let mut rest = command.split_whitespace().map(|word| word.trim_matches(['"', '\'', '$', '(', ')']));
        // A program may come with its folder, and a resource with its name, as in `secret/db`.
        printer
            .split(' ')
            .all(|wanted| rest.any(|word| base_name(word) == wanted || word.split('/').next() == Some(wanted)))
    };
    let after =
        |programs: &'static str| words.iter().skip_while(move |word| !is_listed(programs, base_name(word))).skip(1);
    let prints_secret = match program {
        "echo" | "printf" => command.split('$').skip(1).any(|rest| {
            let name = rest.trim_start_matches('{').split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
            name.is_some_and(|name| name != "PWD" && names::hint(name) == Hint::Strong)
        }),
        "pass" | "gopass" => words.len() == 2 && words[1].contains('/'),
        _ => false,
    };
    // The input of a tool that reads a file is just the path.
    let is_secret_path = matches!(words[..], [path] if path.contains('/') && has_secret_name(path));
    prints_secret
        || is_secret_path
        || after("printenv").any(|name| names::hint(name) == Hint::Strong)
        || after(READERS).any(|operand| has_secret_name(operand))
        || words.iter().any(|word| is_file(word.trim_end_matches('*')))
        || PRINTERS.iter().any(has_in_order)
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Such as `db_password.txt`, `secrets.yaml`, or jq's `.db.password`.
fn has_secret_name(operand: &str) -> bool {
    let mut parts = base_name(operand).rsplit('.');
    !parts.clone().next().is_some_and(|extension| is_listed(SOURCE_EXTENSIONS, extension))
        && parts.any(|part| names::hint(part) == Hint::Strong)
}

/// Whether a project's file should be kept from guests altogether.
pub fn is_secret_file(path: &str) -> bool {
    is_file(path) || has_secret_name(path)
}

pub fn is_file(path: &str) -> bool {
    path.len() <= MAX_PATH_BYTES
        && !path.ends_with("process.env")
        && !path.ends_with("meta.env")
        && names_credentials(path)
}

/// Finds the lines of such files within other output: a search's matches, and their part of a diff or patch.
#[derive(Default)]
pub struct Quoted {
    in_file: bool,
}

impl Quoted {
    pub fn find(&mut self, line: &str) -> Option<Range<usize>> {
        let headers = ["+++ ", "--- ", "*** Add File: ", "*** Update File: "];
        if let Some(path) = headers.iter().find_map(|header| line.strip_prefix(header)) {
            let path = path.split('\t').next().unwrap_or(path);
            // A deleted file is named only by the first header.
            self.in_file = is_file(path) || self.in_file && path == "/dev/null" && line.starts_with('+');
            return None;
        }
        self.in_file &= line.is_empty() || line.starts_with(['+', '-', ' ', '@', '\\']);
        if self.in_file && line.starts_with(['+', '-', ' ']) {
            return Some(1..line.len());
        }
        if self.in_file {
            // Git repeats a line of the file after a hunk's numbers.
            return line.find(" @@ ").map(|at| at + " @@ ".len()..line.len());
        }
        let (path, text) = line.split_once(':')?;
        let is_path = !path.contains(' ') && (path.contains('/') || path.starts_with('.')) && !text.starts_with(' ');
        (is_path && is_file(path)).then(|| path.len() + 1..line.len())
    }
}
