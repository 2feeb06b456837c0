//! An agent's settings file, edited so that all that is not ours stays as it was typed.
//!
//! Its `hooks` has a list for each event.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::hook_entry::{CommandHook, Features, HookCommand, HookEntry};
use crate::error::{Cannot, Error, Hint, Result};
use crate::sys::{identity, input, write};
use crate::text::show;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// Each item of an event's list is a group: `{"matcher": …, "hooks": […]}`.
    Grouped,
    GroupedWithComments,
    /// Each item is a hook with its own matcher, and the file has a `version`.
    Flat,
}

pub struct SettingsFile {
    /// This is past any symlink, so that a link into a repository of dotfiles stays one.
    path: PathBuf,
    dialect: Dialect,
    document: CstRootNode,
    settings: CstObject,
}

/// One of our hooks as it stands in a file.
struct Installed {
    event: String,
    command: HookCommand,
    hook: CstNode,
    /// The item of the event's list. In the flat dialect, that is the hook itself.
    item: CstNode,
}

fn refuse(path: &Path, why: impl Display) -> Error {
    Error::new(format!("left {} as it is: {why}", show(path)))
}

/// Gives a value from an agent's settings by its JSON pointer. A file that cannot be read has none.
pub fn value_in(path: &Path, pointer: &str) -> Option<Value> {
    let file = SettingsFile::read(path, Dialect::GroupedWithComments).ok()?;
    file.document.to_serde_value()?.pointer(pointer).cloned()
}

/// Names the setting at `pointer`, if it has the value that turns hooks off.
pub fn off_switch(path: &Path, pointer: &str, off: bool) -> Option<String> {
    let key = pointer[1..].replace('/', ".");
    (value_in(path, pointer)? == off)
        .then(|| format!("no hook runs while `{key}` is {off} in {}", show(path)))
}

impl SettingsFile {
    pub fn read(path: &Path, dialect: Dialect) -> Result<Self> {
        let path = identity::resolve(path);
        let bytes = input::decode(input::read_or_empty(&path, input::LARGE)?);
        let may_have_comments = dialect == Dialect::GroupedWithComments;
        let hint = if may_have_comments {
            Hint::CorrectSettings
        } else {
            Hint::MakePlainJson
        };
        let bad = |why: &dyn Display| refuse(&path, why).hint(hint.clone());
        if let Some(cause) = input::explain_nul(&bytes) {
            return Err(bad(&cause));
        }
        let text = str::from_utf8(&bytes).map_err(|_| bad(&"it is not UTF-8; save it as that"))?;
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        if !may_have_comments {
            serde_json::from_str::<IgnoredAny>(text).map_err(|why| bad(&why))?;
        }
        let document = CstRootNode::parse(text, &JSON_WITH_COMMENTS).map_err(|why| bad(&why))?;
        let has_sound_hooks = |settings: &CstObject| {
            settings
                .get("hooks")
                .is_none_or(|hooks| hooks.object_value().is_some())
        };
        let Some(settings) = document.object_value_or_create().filter(has_sound_hooks) else {
            return Err(bad(&"it, or its `hooks`, is not a JSON object"));
        };
        if has_a_key_twice(&settings)
            || settings
                .object_value("hooks")
                .is_some_and(|hooks| has_a_key_twice(&hooks))
        {
            return Err(bad(&"it has a key twice, and one would be lost"));
        }
        Ok(Self {
            path,
            dialect,
            document,
            settings,
        })
    }

    fn installed(&self) -> Vec<Installed> {
        let elements =
            |list: Option<CstArray>| list.map(|list| list.elements()).unwrap_or_default();
        let events = self
            .settings
            .object_value("hooks")
            .map(|hooks| hooks.properties());
        let mut found = Vec::new();
        for event in events.unwrap_or_default() {
            for item in elements(event.array_value()) {
                let hooks = match self.dialect {
                    Dialect::Flat => vec![item.clone()],
                    _ => elements(
                        item.as_object()
                            .and_then(|group| group.array_value("hooks")),
                    ),
                };
                for hook in hooks {
                    if let Some(command) = command_of(&hook) {
                        let event = event.decoded_name().unwrap_or_default();
                        found.push(Installed {
                            event,
                            command,
                            hook,
                            item: item.clone(),
                        });
                    }
                }
            }
        }
        found
    }

    /// Gives our hook with what all its entries ask for, or `None` if the file has none.
    pub fn command(&self) -> Option<HookCommand> {
        let installed = self.installed();
        // The first release asked for checkpoints by running the hook after a write tool too.
        let follows_writes = |ours: &Installed| {
            let matcher = ours.item.to_serde_value().unwrap_or_default()["matcher"].to_string();
            let is_of_writes = ["Write", "apply_patch", "write_file"]
                .iter()
                .any(|tool| matcher.contains(tool));
            is_of_writes && matches!(ours.event.as_str(), "PostToolUse" | "AfterTool")
        };
        let saves = |ours: &Installed| {
            let features = ours.command.features;
            features.checkpoints || (!features.rules && follows_writes(ours))
        };
        Some(HookCommand {
            program: installed.first()?.command.program.clone(),
            features: Features {
                rules: installed.iter().all(|ours| ours.command.features.rules),
                checkpoints: installed.iter().any(saves),
            },
        })
    }

    /// Whether it has no more than the frame that we give a new file.
    pub fn is_blank(&self) -> bool {
        let text: String = self.document.to_string().split_whitespace().collect();
        text == "{}" || text == r#"{"version":1,"hooks":{}}"#
    }

    /// Makes `entries` our only hooks. Returns whether that is a change.
    pub fn set_our_hooks(&self, entries: &[HookEntry]) -> Result<bool> {
        let mut wanted = Vec::new();
        for entry in entries {
            wanted.push((entry.event, self.item_for(entry)?));
        }
        let mut has_changed = false;
        let mut stale = Vec::new();
        for ours in self.installed() {
            let position = wanted.iter().position(|(event, _)| *event == ours.event);
            match (position, ours.item.as_object()) {
                (Some(position), Some(_)) if self.stands_as(&ours, &wanted[position].1) => {
                    drop(wanted.remove(position))
                }
                // An old entry is upgraded where it stands, since an agent may know a hook by its position.
                (Some(position), Some(_))
                    if self.is_alone(&ours)
                        && let Some(list) = ours.item.parent().and_then(|list| list.as_array())
                        && let Some(index) = ours.item.element_index() =>
                {
                    // `replace_with` would indent the new entry one level too little.
                    list.insert(index, to_input(&wanted.remove(position).1));
                    ours.item.remove();
                    has_changed = true;
                }
                _ => stale.push(ours),
            }
        }
        has_changed |= !wanted.is_empty() || !stale.is_empty();
        for (event, item) in wanted {
            self.append(event, &item)?;
        }
        for ours in stale {
            self.remove(ours);
        }
        Ok(has_changed)
    }

    fn item_for(&self, entry: &HookEntry) -> Result<Value> {
        #[derive(Serialize)]
        struct Item<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            matcher: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            hooks: Option<[&'a CommandHook; 1]>,
            #[serde(flatten)]
            hook: Option<&'a CommandHook>,
        }
        let item = match self.dialect {
            Dialect::Flat => Item {
                matcher: entry.matcher,
                hooks: None,
                hook: Some(&entry.hook),
            },
            _ => Item {
                matcher: entry.matcher,
                hooks: Some([&entry.hook]),
                hook: None,
            },
        };
        serde_json::to_value(item).cannot("encode a hook")
    }

    /// Whether a hook is the one that `wanted` has, for the same tools. The user's own may share its group.
    fn stands_as(&self, ours: &Installed, wanted: &Value) -> bool {
        let wanted_hook = if self.dialect == Dialect::Flat {
            wanted
        } else {
            &wanted["hooks"][0]
        };
        ours.hook.to_serde_value().as_ref() == Some(wanted_hook)
            && ours
                .item
                .to_serde_value()
                .is_some_and(|item| item["matcher"] == wanted["matcher"])
    }

    fn is_alone(&self, ours: &Installed) -> bool {
        let neighbours = ours.hook.parent().and_then(|list| list.as_array());
        self.dialect == Dialect::Flat || neighbours.is_some_and(|list| list.elements().len() == 1)
    }

    fn append(&self, event: &str, item: &Value) -> Result<()> {
        if self.dialect == Dialect::Flat && self.settings.get("version").is_none() {
            self.settings
                .insert(0, "version", CstInputValue::Number("1".into()));
        }
        let Some(list) = self
            .settings
            .object_value_or_set("hooks")
            .array_value_or_create(event)
        else {
            return Err(refuse(&self.path, format!("`hooks.{event}` is not a list"))
                .hint(Hint::CorrectSettings));
        };
        list.append(to_input(item));
        Ok(())
    }

    /// Takes a hook out, with whatever that leaves empty. What was empty before is the user's, and stays.
    fn remove(&self, ours: Installed) {
        if !self.is_alone(&ours) {
            return ours.hook.remove();
        }
        let is_about_tools = ours
            .item
            .as_object()
            .is_some_and(|item| item.get("matcher").is_some());
        ours.item.remove();
        let Some(events) = self.settings.object_value("hooks") else {
            return;
        };
        if let Some(event) = events.get(&ours.event)
            && event
                .array_value()
                .is_some_and(|list| holds_nothing(&list.children()))
        {
            // We add events at the end, so one that stands before the user's own was there already.
            let mut later =
                std::iter::successors(event.next_property(), CstObjectProp::next_property);
            if !is_about_tools && later.any(|other| !other.to_string().contains("wt-guard")) {
                event.set_value(CstInputValue::Array(Vec::new()));
            } else {
                event.remove();
            }
        }
        // A flat file is not valid without its `hooks`.
        if self.dialect != Dialect::Flat
            && holds_nothing(&events.children())
            && let Some(hooks) = self.settings.get("hooks")
        {
            hooks.remove();
        }
    }

    pub fn write(&self) -> Result<()> {
        write::replace(&self.path, self.document.to_string().as_bytes())
    }
}

const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Whether there is not even a comment between a pair of brackets.
fn holds_nothing(children: &[CstNode]) -> bool {
    children
        .iter()
        .all(|child| child.is_token() || child.is_whitespace() || child.is_newline())
}

fn has_a_key_twice(object: &CstObject) -> bool {
    let mut keys = HashSet::new();
    !object
        .properties()
        .iter()
        .all(|property| keys.insert(property.decoded_name()))
}

/// Gives `None` for a hook that is not ours.
fn command_of(hook: &CstNode) -> Option<HookCommand> {
    HookCommand::of_words(&shlex::split(hook.to_serde_value()?["command"].as_str()?)?)
}

fn to_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), to_input(value)))
                .collect(),
        ),
    }
}
