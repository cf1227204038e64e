//! Events and sessions as JSON values, for a crate that is built for speed. If that called serde itself, it would get
//! a large copy of the generated code.

use serde_json::{Result, Value};

use crate::event::Content;
use crate::session::Session;

pub trait AsJson: Sized {
    fn to_json(&self) -> Result<Value>;
    fn from_json(value: Value) -> Result<Self>;
}

macro_rules! through_serde {
    ($($type:ty),*) => {$(
        impl AsJson for $type {
            #[inline(never)]
            fn to_json(&self) -> Result<Value> {
                serde_json::to_value(self)
            }

            #[inline(never)]
            fn from_json(value: Value) -> Result<Self> {
                serde_json::from_value(value)
            }
        }
    )*};
}

through_serde!(Content, Session);
