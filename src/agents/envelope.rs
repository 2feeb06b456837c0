//! A payload as a set of keys. Their values stay text until an agent's file asks for one, since a file's content may
//! be huge, or hold half of a surrogate pair.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::json;
use crate::error::{Error, Hint, Result};
use crate::sys::input;

const DEEPEST: usize = 128;

/// The keys of one JSON object. A key whose value is null is not there.
#[derive(Default)]
pub struct Fields<'a>(BTreeMap<String, &'a RawValue>);

pub fn unreadable(why: impl Display) -> Error {
    let why = why.to_string().escape_debug().to_string();
    Error::new(format!("the payload is unreadable: {why:.200}")).hint(Hint::SendToolCall)
}

impl<'a> Fields<'a> {
    pub fn of_payload(text: &'a [u8]) -> Result<Self> {
        if json::depth(text) > DEEPEST {
            return Err(unreadable(format!("it is nested more than {DEEPEST} deep")));
        }
        Self::parse(text).map_err(|error| input::explain_nul(text).map_or(error, unreadable))
    }

    pub fn parse(text: &'a [u8]) -> Result<Self> {
        if !text.trim_ascii_start().starts_with(b"{") {
            return Err(unreadable("no JSON object is there"));
        }
        let mut fields: BTreeMap<String, &RawValue> =
            serde_json::from_slice(text).map_err(unreadable)?;
        fields.retain(|_, value| value.get() != "null");
        Ok(Self(fields))
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn has_other_keys_than(&self, known: &[&str]) -> bool {
        self.0.keys().any(|key| !known.contains(&key.as_str()))
    }

    /// Gives the JSON of the first of `keys` that is there.
    pub fn raw(&self, keys: &[&str]) -> Option<&'a str> {
        keys.iter()
            .find_map(|key| self.0.get(*key))
            .map(|value| value.get())
    }

    /// Gives the value of the first of `keys` that is there. One of the wrong type is an error.
    pub fn get<T: Deserialize<'a>>(&self, keys: &[&str]) -> Result<Option<T>> {
        self.raw(keys)
            .map(|value| serde_json::from_str(value).map_err(unreadable))
            .transpose()
    }

    /// Gives the first of `keys` that holds a string which is not empty.
    pub fn text(&self, keys: &[&str]) -> Result<Option<String>> {
        for key in keys {
            if let Some(text) = self.get::<String>(&[key])?.filter(|text| !text.is_empty()) {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.raw(&[key]) == Some("true")
    }

    /// Gives the objects in a list.
    pub fn objects(&self, key: &str) -> Result<Vec<Fields<'a>>> {
        let items: Vec<&RawValue> = self.get(&[key])?.unwrap_or_default();
        items
            .into_iter()
            .map(|item| Self::parse(item.get().as_bytes()))
            .collect()
    }
}
