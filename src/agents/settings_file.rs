//! An agent's settings file, edited so that all that is not ours stays, in its order.
//!
//! Its `hooks` has a list of groups for each event. A group is `{"matcher": …, "hooks": […]}`.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

use super::agent::HookEntry;
use super::json::count_keys;
use crate::error::{Cannot, Error, Hint, Result};
use crate::sys::{identity, input, write};
use crate::text::show;

#[derive(Debug)]
pub struct SettingsFile {
    /// This is past any symlink, so that a link into a repository of dotfiles stays one.
    path: PathBuf,
    old_text: Vec<u8>,
    settings: Map<String, Value>,
}

/// One of our hooks as it stands in a file.
#[derive(PartialEq)]
struct Installed {
    event: String,
    matcher: Value,
    hook: Value,
}

#[derive(Serialize)]
struct Group<'a> {
    matcher: &'a Value,
    hooks: [&'a Value; 1],
}

fn is_ours(hook: &Value) -> bool {
    let words = hook["command"]
        .as_str()
        .and_then(shlex::split)
        .unwrap_or_default();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    match words.strip_suffix(&["--checkpoints"]).unwrap_or(&words)[..] {
        ["git", "wt-guard", "hook"] => true,
        [program, "hook"] => Path::new(program).ends_with("git-wt-guard"),
        _ => false,
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn refuse(path: &Path, why: impl Display) -> Error {
    Error::new(format!("left {} as it is: {why}", show(path)))
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self> {
        let path = identity::resolve(path);
        let text = input::decode(input::read_or_empty(&path, input::LARGE)?);
        let not_plain = |why: &str| refuse(&path, why).hint(Hint::MakePlainJson);
        if let Some(cause) = input::explain_nul(&text) {
            return Err(not_plain(cause));
        }
        let json = if text.trim_ascii().is_empty() {
            b"{}"
        } else {
            text.trim_ascii()
        };
        let value: Value =
            serde_json::from_slice(json).map_err(|why| not_plain(&why.to_string()))?;
        let has_a_key_twice = count_keys(value.to_string().as_bytes()) != count_keys(json);
        let settings = match value {
            Value::Object(settings) if settings.get("hooks").is_none_or(Value::is_object) => {
                settings
            }
            _ => return Err(not_plain("it, or its `hooks`, is not a JSON object")),
        };
        if has_a_key_twice {
            return Err(not_plain("it has a key twice, and one would be lost"));
        }
        Ok(Self {
            path,
            old_text: text,
            settings,
        })
    }

    fn events(&self) -> Map<String, Value> {
        self.settings
            .get("hooks")
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default()
    }

    fn installed(&self) -> Vec<Installed> {
        let mut found = Vec::new();
        for (event, groups) in self.events() {
            for group in items(&groups) {
                for hook in items(&group["hooks"]).filter(|hook| is_ours(hook)) {
                    found.push(Installed {
                        event: event.clone(),
                        matcher: group["matcher"].clone(),
                        hook: hook.clone(),
                    });
                }
            }
        }
        found
    }

    pub fn count_our_hooks(&self) -> usize {
        self.installed().len()
    }

    /// Makes `entries` our only hooks. Returns whether that is a change.
    pub fn set_our_hooks(&mut self, entries: &[HookEntry]) -> Result<bool> {
        let mut wanted = Vec::new();
        for entry in entries {
            let hook = serde_json::to_value(&entry.hook).cannot("encode a hook")?;
            wanted.push(Installed {
                event: entry.event.into(),
                matcher: entry.matcher.into(),
                hook,
            });
        }
        let present = self.installed();
        if present.len() == wanted.len() && wanted.iter().all(|hook| present.contains(hook)) {
            return Ok(false);
        }

        let mut events = self.events();
        events.retain(|event, groups| {
            let is_emptied = remove_from(groups, |group| {
                group
                    .get_mut("hooks")
                    .is_some_and(|hooks| remove_from(hooks, |hook| is_ours(hook)))
            });
            // An event that gets a new hook keeps its place in the file.
            !is_emptied || wanted.iter().any(|hook| hook.event == *event)
        });
        for Installed {
            event,
            matcher,
            hook,
        } in &wanted
        {
            let Value::Array(groups) = events.entry(event).or_insert(Value::Array(Vec::new()))
            else {
                return Err(refuse(&self.path, format!("`hooks.{event}` is not a list"))
                    .hint(Hint::CorrectSettings));
            };
            groups.push(
                serde_json::to_value(Group {
                    matcher,
                    hooks: [hook],
                })
                .cannot("encode a hook")?,
            );
        }
        if events.is_empty() {
            self.settings.shift_remove("hooks");
        } else {
            self.settings.insert("hooks".into(), events.into());
        }
        Ok(true)
    }

    /// Keeps the file's indentation and line endings.
    pub fn write(&self) -> Result<()> {
        let mut indents = self
            .old_text
            .lines()
            .map(|line| &line[..line.len() - line.trim_ascii_start().len()]);
        let indent = indents.find(|indent| !indent.is_empty()).unwrap_or(b"  ");
        let mut text = Vec::new();
        let mut serializer =
            Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(indent));
        self.settings
            .serialize(&mut serializer)
            .at("write", &self.path)?;
        text.push(b'\n');
        if self.old_text.contains_str("\r\n") {
            text = text.replace("\n", "\r\n");
        }
        write::replace(&self.path, &text)
    }
}

/// Returns whether the removal has emptied the list. One that was empty before is the user's, and has to stay.
fn remove_from(list: &mut Value, mut should_go: impl FnMut(&mut Value) -> bool) -> bool {
    let Some(items) = list.as_array_mut().filter(|items| !items.is_empty()) else {
        return false;
    };
    items.retain_mut(|item| !should_go(item));
    items.is_empty()
}
