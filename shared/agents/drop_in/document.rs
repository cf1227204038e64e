//! A settings file that is edited in place, whatever its format.

use anyhow::Result;
use serde_json::Value;

/// Each method takes a text and returns it changed only where it must be. A path names keys and list indexes.
pub trait Format {
    fn parse(&self, text: &str) -> Result<Value>;
    /// Adds or replaces a key of an existing object.
    fn set(&self, text: &str, path: &[String], value: &Value) -> Result<String>;
    /// Appends to an existing list.
    fn push(&self, text: &str, path: &[String], value: &Value) -> Result<String>;
    /// Removes a key or a list's item. The comments around and inside it stay.
    fn remove(&self, text: &str, path: &[String]) -> Result<String>;
}

/// Places are JSON Pointers, such as `/hooks/Stop/0`.
pub struct Document {
    format: &'static dyn Format,
    text: String,
    value: Value,
    has_bom: bool,
    has_crlf: bool,
    /// The last line has no line break, which the TOML editor would add.
    is_unended: bool,
}

const BOM: &str = "\u{feff}";

impl Document {
    pub fn new(format: &'static dyn Format, text: &str) -> Result<Self> {
        let has_crlf = text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count();
        let (has_bom, text) = text.strip_prefix(BOM).map_or((false, text), |rest| (true, rest));
        let text = if has_crlf { text.replace("\r\n", "\n") } else { text.into() };
        let is_unended = !text.is_empty() && !text.ends_with('\n');
        Ok(Self { value: format.parse(&text)?, format, text, has_bom, has_crlf, is_unended })
    }

    pub fn text(&self) -> String {
        let text = self.text.strip_suffix('\n').filter(|_| self.is_unended).unwrap_or(&self.text);
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text.into() };
        if self.has_bom { format!("{BOM}{text}") } else { text }
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn get(&self, at: &str) -> Option<&Value> {
        self.value.pointer(at)
    }

    pub fn set(&mut self, at: &str, value: &Value) -> Result<()> {
        self.replace(self.format.set(&self.text, &path(at), value)?)
    }

    pub fn push(&mut self, at: &str, value: &Value) -> Result<()> {
        self.replace(self.format.push(&self.text, &path(at), value)?)
    }

    pub fn remove(&mut self, at: &str) -> Result<()> {
        self.replace(self.format.remove(&self.text, &path(at))?)
    }

    /// Parsing each result means that a broken file is never written.
    fn replace(&mut self, text: String) -> Result<()> {
        self.value = self.format.parse(&text)?;
        self.text = text;
        Ok(())
    }
}

/// The pointer to a member of what `at` points to.
pub fn child(at: &str, key: &str) -> String {
    format!("{at}/{}", key.replace('~', "~0").replace('/', "~1"))
}

pub fn parent(at: &str) -> &str {
    at.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// A pointer as people write it, such as `permissions.ask`.
pub fn name(at: &str) -> String {
    path(at).join(".")
}

fn path(at: &str) -> Vec<String> {
    at.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
}
