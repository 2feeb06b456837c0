//! An agent's settings file: edited so that all that is not ours stays, in its order.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::{Context, Error, Result};
use crate::guard::json::keys;
use crate::sys::paths::{self, show};
use crate::sys::{files, input};

pub struct SettingsFile {
    /// Past any symlink, so that a link into a dotfiles repository stays one.
    path: PathBuf,
    text: Vec<u8>,
    value: Value,
}

/// One group of the `hooks` object: its event, and `{"matcher": …, "hooks": […]}`.
pub type Group = (String, Value);

fn is_ours(hook: &Value) -> bool {
    let words = hook["command"]
        .as_str()
        .and_then(shlex::split)
        .unwrap_or_default();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["git", "wt-guard", "hook"] => true,
        [program, "hook"] => Path::new(program).ends_with("git-wt-guard"),
        _ => false,
    }
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self> {
        let path = paths::resolve(path);
        let text = input::decode(input::read_if_there(&path, input::LARGE)?.unwrap_or_default());
        let refuse = |why: &dyn std::fmt::Display| {
            Error::new(format!("left {} as it is: {why}", show(&path)))
                .hint("make it plain JSON, with no comments, and run this again")
        };
        let value: Value = match text.trim_ascii() {
            [] => json!({}),
            json => serde_json::from_slice(json).map_err(|why| refuse(&why))?,
        };
        if !value.is_object() || !(value["hooks"].is_object() || value.get("hooks").is_none()) {
            return Err(refuse(&"it, or its `hooks`, is not a JSON object"));
        }
        if keys(value.to_string().as_bytes()) != keys(&text) {
            return Err(refuse(&"it has a key twice, and one would be lost"));
        }
        Ok(Self { path, text, value })
    }

    /// Our hooks, each as a group of its own.
    pub fn ours(&self) -> Vec<Group> {
        let mut found = Vec::new();
        for (event, groups) in self.value["hooks"].as_object().into_iter().flatten() {
            for group in groups.as_array().into_iter().flatten() {
                let hooks = group["hooks"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter(|hook| is_ours(hook));
                found.extend(hooks.map(|hook| {
                    (
                        event.clone(),
                        json!({"matcher": group["matcher"], "hooks": [hook]}),
                    )
                }));
            }
        }
        found
    }

    /// Makes `wanted` our only hooks. Returns whether that is a change.
    pub fn set_ours(&mut self, wanted: &[Group]) -> Result<bool> {
        let present = self.ours();
        if present.len() == wanted.len() && wanted.iter().all(|group| present.contains(group)) {
            return Ok(false);
        }
        let mut events = self.value["hooks"].as_object().cloned().unwrap_or_default();
        // Only a list that we empty is dropped.
        let drop_ours = |list: &mut Value, keep: &dyn Fn(&mut Value) -> bool| {
            list.as_array_mut().is_none_or(|list| {
                list.is_empty() || {
                    list.retain_mut(|item| keep(item));
                    !list.is_empty()
                }
            })
        };
        let keep_group = |group: &mut Value| {
            group
                .get_mut("hooks")
                .is_none_or(|hooks| drop_ours(hooks, &|hook| !is_ours(hook)))
        };
        events.retain(|event, groups| {
            drop_ours(groups, &keep_group) || wanted.iter().any(|(wanted, _)| wanted == event)
        });
        for (event, group) in wanted {
            let not_a_list = || {
                Error::new(format!(
                    "left {} as it is: `hooks.{event}` is not a list",
                    show(&self.path)
                ))
                .hint("correct it")
            };
            events
                .entry(event)
                .or_insert(json!([]))
                .as_array_mut()
                .ok_or_else(not_a_list)?
                .push(group.clone());
        }
        match self.value.as_object_mut() {
            Some(top) if events.is_empty() => drop(top.shift_remove("hooks")),
            Some(top) => drop(top.insert("hooks".into(), events.into())),
            None => {}
        }
        Ok(true)
    }

    /// Keeps the file's indentation and line endings.
    pub fn write(&self) -> Result<()> {
        let indents = self
            .text
            .lines()
            .map(|line| &line[..line.len() - line.trim_ascii_start().len()]);
        let indent = indents
            .into_iter()
            .find(|indent| !indent.is_empty())
            .unwrap_or(b"  ");
        let mut out = Vec::new();
        let mut serializer = serde_json::Serializer::with_formatter(
            &mut out,
            serde_json::ser::PrettyFormatter::with_indent(indent),
        );
        self.value
            .serialize(&mut serializer)
            .at("write", &self.path)?;
        out.push(b'\n');
        files::write_atomic(
            &self.path,
            &if self.text.contains_str("\r\n") {
                out.replace("\n", "\r\n")
            } else {
                out
            },
        )
    }
}
