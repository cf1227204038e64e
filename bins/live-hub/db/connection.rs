//! What SQLite and PostgreSQL have in common: statements with `$1` parameters, over integers, text and bytes.

use std::borrow::Cow;

use anyhow::{Context, Result, bail};

pub trait Connection: Send {
    fn query(&mut self, sql: &str, params: &[Param]) -> Result<Vec<Vec<Value>>>;

    /// Runs statements that have no parameters.
    fn batch(&mut self, sql: &str) -> Result<()>;

    /// Unless the transaction is `durable`, a crash of the database may lose it after its commit.
    fn begin(&mut self, durable: bool) -> Result<()>;

    /// Keeps other hubs from migrating until this transaction ends.
    fn lock_schema(&mut self) -> Result<()>;

    /// Runs a migration, in which `SERIAL`, `TEXT` and `BLOB` stand for the database's own types.
    fn migrate(&mut self, sql: &str) -> Result<()>;

    /// Has the other hubs wake these topics once this transaction has committed.
    fn notify(&mut self, topics: &[&str]) -> Result<()>;

    /// Removes from the disk what has been deleted, as far as a client can.
    fn scrub(&mut self) -> Result<()>;

    fn is_broken(&self) -> bool;
}

/// A null has a type too, since PostgreSQL needs one for each parameter.
pub enum Param<'a> {
    Int(Option<i64>),
    Text(Option<Cow<'a, str>>),
    Bytes(&'a [u8]),
}

pub enum Value {
    Null,
    Int(i64),
    Text(String),
    Bytes(Vec<u8>),
}

pub trait ToParam {
    fn to_param(&self) -> Param<'_>;
}

macro_rules! to_param {
    ($($type:ty => |$it:ident| $param:expr;)*) => {$(
        impl ToParam for $type {
            fn to_param(&self) -> Param<'_> {
                let $it = self;
                $param
            }
        }
    )*};
}

to_param! {
    i64 => |number| Param::Int(Some(*number));
    Option<i64> => |number| Param::Int(*number);
    bool => |flag| Param::Int(Some((*flag).into()));
    &str => |it| text(Some(it));
    String => |it| text(Some(it));
    Option<&str> => |it| text(*it);
    Option<String> => |it| text(it.as_deref());
    &[u8] => |bytes| Param::Bytes(bytes);
}

/// PostgreSQL's text cannot hold a NUL.
fn text(text: Option<&str>) -> Param<'_> {
    Param::Text(text.map(|text| if text.contains('\0') { text.replace('\0', "\u{FFFD}").into() } else { text.into() }))
}

pub trait FromValue: Sized {
    fn from_value(value: Value) -> Result<Self>;
}

macro_rules! from_value {
    ($($type:ty: $pattern:pat => $result:expr;)*) => {$(
        impl FromValue for $type {
            fn from_value(value: Value) -> Result<Self> {
                let $pattern = value else { bail!("a column does not hold a {}", stringify!($type)) };
                Ok($result)
            }
        }
    )*};
}

from_value! {
    i64: Value::Int(number) => number;
    bool: Value::Int(number) => number != 0;
    String: Value::Text(text) => text;
    Vec<u8>: Value::Bytes(bytes) => bytes;
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Result<Self> {
        if let Value::Null = value { Ok(None) } else { T::from_value(value).map(Some) }
    }
}

pub struct Row(pub std::vec::IntoIter<Value>);

impl Row {
    /// The next column.
    pub fn take<T: FromValue>(&mut self) -> Result<T> {
        T::from_value(self.0.next().context("a row has too few columns")?)
    }

    pub fn take_json<T: serde::de::DeserializeOwned>(&mut self) -> Result<T> {
        Ok(serde_json::from_str(&self.take::<String>()?)?)
    }
}

pub trait FromRow: Sized {
    fn from_row(row: &mut Row) -> Result<Self>;
}

impl<T: FromValue> FromRow for T {
    fn from_row(row: &mut Row) -> Result<Self> {
        row.take()
    }
}

macro_rules! tuples {
    ($(($($name:ident),*))*) => {$(
        impl<$($name: FromValue),*> FromRow for ($($name,)*) {
            fn from_row(row: &mut Row) -> Result<Self> {
                Ok(($(row.take::<$name>()?,)*))
            }
        }
    )*};
}

tuples! { (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) }
