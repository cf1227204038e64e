//! Editing TOML. New tables go at the end of the file, and no comment of the user's is lost.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{ArrayOfTables, Decor, DocumentMut, Item, RawString, Table};

use super::document::Format;

/// Starts the instructions above printed hooks. They go when the pasted hooks do.
pub const PASTE_NOTE: &str = "# Add this to the end of";

pub struct Toml;

impl Format for Toml {
    fn parse(&self, text: &str) -> Result<Value> {
        ::toml::from_str(text).map_err(|error| {
            let before = text.as_bytes().iter().take(error.span().map_or(0, |span| span.start));
            anyhow!("{} on line {}", error.message().trim_end(), before.filter(|byte| **byte == b'\n').count() + 1)
        })
    }

    fn set(&self, text: &str, path: &[String], value: &Value) -> Result<String> {
        let (mut document, (key, parent)) = (text.parse::<DocumentMut>()?, path.split_last().context("no key")?);
        let parent = find(&mut document, parent)?;
        let new = if parent.is_table() { item(value)? } else { Item::Value(inline(value)?) };
        let table = parent.as_table_like_mut().context("not a table")?;
        match (table.get_mut(key), new) {
            (Some(Item::Value(old)), Item::Value(mut new)) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            (_, new) => drop(table.insert(key, new)),
        }
        Ok(with_new_tables_last(document))
    }

    fn push(&self, text: &str, path: &[String], value: &Value) -> Result<String> {
        let mut document = text.parse::<DocumentMut>()?;
        match find(&mut document, path)? {
            Item::ArrayOfTables(tables) => tables.push(flat_table(value)?),
            list => list.as_array_mut().context("not a list")?.push(inline(value)?),
        }
        Ok(with_new_tables_last(document))
    }

    fn remove(&self, text: &str, path: &[String]) -> Result<String> {
        let (mut document, (key, parent)) = (text.parse::<DocumentMut>()?, path.split_last().context("no key")?);
        // A dotted key's table has no position of its own.
        let position_at = |depth| find(&mut document, &parent[..depth]).ok()?.as_table()?.position();
        let position = (1..=parent.len()).rev().find_map(position_at).unwrap_or(0);
        let parent = find(&mut document, parent)?;
        // The comments above each removed line, by the position of their table.
        let mut comments = Vec::new();
        let mut removed = match parent {
            Item::ArrayOfTables(tables) => Item::Table(tables.remove(key.parse()?)),
            Item::Value(toml_edit::Value::Array(list)) => Item::Value(list.remove(key.parse()?)),
            parent => {
                let table = parent.as_table_like_mut().context("not a table")?;
                comments.extend(table.key(key).map(|key| (position, users_part(key.leaf_decor()))));
                table.remove(key).context("no such key")?
            }
        };
        each_table(&mut removed, |table| {
            let keys = table.iter().filter_map(|(key, _)| table.key(key)).map(|key| key.leaf_decor());
            let above: String = [table.decor()].into_iter().chain(keys).map(users_part).collect();
            comments.push((table.position().unwrap_or(position), above));
        });
        comments.sort_by_key(|(position, _)| *position);
        comments.into_iter().rev().for_each(|(position, comment)| put_after(&mut document, position, &comment));
        Ok(document.to_string())
    }
}

fn find<'a>(document: &'a mut DocumentMut, path: &[String]) -> Result<&'a mut Item> {
    path.iter().try_fold(document.as_item_mut(), |item, key| {
        let found = match key.parse::<usize>() {
            Ok(index) if !item.is_table_like() => item.get_mut(index),
            _ => item.get_mut(key),
        };
        found.context("no such key")
    })
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

/// The comments and blank lines above an item, without our instructions and the blank line that sets the item off.
fn users_part(decor: &Decor) -> String {
    let above = raw(decor.prefix());
    let mut is_ours = false;
    let lines = above.split_inclusive('\n').filter(|line| {
        is_ours = line.starts_with(PASTE_NOTE) || (is_ours && line.starts_with('#'));
        !is_ours && line.ends_with('\n')
    });
    let mut lines: Vec<_> = lines.collect();
    lines.pop_if(|last| last.trim().is_empty());
    lines.concat()
}

/// Puts `comment` before whatever follows the table at `position`.
fn put_after(document: &mut DocumentMut, position: isize, comment: &str) {
    let mut later = Vec::new();
    each_table(document.as_item_mut(), |table| later.extend(table.position().filter(|other| *other > position)));
    let Some(next) = later.into_iter().min() else {
        return document.set_trailing(format!("{comment}{}", raw(Some(document.trailing()))));
    };
    each_table(document.as_item_mut(), |table| {
        if table.position() == Some(next) {
            let above = format!("{comment}{}", raw(table.decor().prefix()));
            table.decor_mut().set_prefix(above);
        }
    });
}

/// New tables also go after the file's last comments, which belong to the table above them.
fn with_new_tables_last(mut document: DocumentMut) -> String {
    // The root has no header, so it must not count as new.
    document.set_position(Some(0));
    let mut last = 0;
    each_table(document.as_item_mut(), |table| last = last.max(table.position().unwrap_or(0)));
    let mut trailing = raw(Some(document.trailing())).to_owned();
    each_table(document.as_item_mut(), |table| {
        let has_header = !table.is_dotted() && (!table.is_implicit() || !table.get_values().is_empty());
        if table.position().is_none() && has_header {
            last += 1;
            table.set_position(Some(last));
            if !trailing.is_empty() {
                table.decor_mut().set_prefix(std::mem::take(&mut trailing) + "\n");
            }
        }
    });
    document.set_trailing(trailing);
    document.to_string()
}

fn each_table(item: &mut Item, each: impl FnMut(&mut Table)) {
    struct Visitor<F>(F);
    impl<F: FnMut(&mut Table)> VisitMut for Visitor<F> {
        fn visit_table_mut(&mut self, table: &mut Table) {
            (self.0)(table);
            visit_table_mut(self, table);
        }
    }
    Visitor(each).visit_item_mut(item);
}

fn item(value: &Value) -> Result<Item> {
    Ok(match value {
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, field)| Ok((key.as_str(), item(field)?)));
            let mut table = fields.collect::<Result<Table>>()?;
            table.set_implicit(true);
            Item::Table(table)
        }
        Value::Array(items) if items.first().is_some_and(Value::is_object) => {
            Item::ArrayOfTables(items.iter().map(flat_table).collect::<Result<ArrayOfTables>>()?)
        }
        other => Item::Value(inline(other)?),
    })
}

/// A table with no tables of its own below it.
fn flat_table(value: &Value) -> Result<Table> {
    Ok(inline(value)?.as_inline_table().context("not a table")?.clone().into_table())
}

fn inline(value: &Value) -> Result<toml_edit::Value> {
    if value.is_null() {
        bail!("TOML has no null");
    }
    Ok(::toml::Value::try_from(value)?.to_string().parse()?)
}
