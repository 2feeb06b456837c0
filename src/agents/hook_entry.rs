//! Our hook as it stands in an agent's settings.

use std::ffi::OsStr;
use std::path::Path;

use serde::Serialize;

use crate::text::quote;

/// What an entry asks of the hook, beyond the ghost rule. The default is the bare `hook` of the first release.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Features {
    pub rules: bool,
    pub checkpoints: bool,
}

impl Features {
    /// Reads the words after `hook`. Gives `None` if there is any other than our flags.
    pub fn of_flags(flags: &[impl AsRef<OsStr>]) -> Option<Self> {
        let mut features = Self::default();
        for flag in flags {
            match flag.as_ref().to_str()? {
                "--rules" => features.rules = true,
                "--checkpoints" => features.checkpoints = true,
                _ => return None,
            }
        }
        Some(features)
    }
}

#[derive(Clone, Debug)]
pub struct HookCommand {
    /// The words before `hook`.
    pub program: Vec<String>,
    pub features: Features,
}

impl HookCommand {
    /// Gives `None` for a command that is not our hook.
    pub(super) fn of_words(words: &[String]) -> Option<Self> {
        let (program, rest) = words.split_at(words.iter().position(|word| word == "hook")?);
        let is_ours = match program {
            [git, verb] => git == "git" && verb == "wt-guard",
            [program] => Path::new(program).ends_with("git-wt-guard"),
            _ => false,
        };
        Some(Self {
            program: program.to_vec(),
            features: Features::of_flags(&rest[1..]).filter(|_| is_ours)?,
        })
    }

    pub(super) fn words(&self) -> Vec<&str> {
        let mut words: Vec<_> = self.program.iter().map(String::as_str).collect();
        words.push("hook");
        if self.features.rules {
            words.push("--rules");
        }
        if self.features.checkpoints {
            words.push("--checkpoints");
        }
        words
    }

    pub fn for_shell(&self) -> String {
        self.words()
            .into_iter()
            .map(quote)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// One hook in an agent's settings.
#[derive(Clone, Debug)]
pub struct HookEntry {
    pub event: &'static str,
    /// A pattern for the names of the tools, if the event is about one.
    pub matcher: Option<&'static str>,
    pub hook: CommandHook,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename = "command", rename_all = "camelCase")]
pub struct CommandHook {
    command: String,
    timeout: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    on_failure: Option<&'static str>,
}

impl HookEntry {
    /// `timeout` is in the agent's own unit.
    pub fn new(event: &'static str, command: &HookCommand, timeout: u32) -> Self {
        Self {
            event,
            matcher: None,
            hook: CommandHook {
                command: command.for_shell(),
                timeout,
                on_failure: None,
            },
        }
    }

    pub fn for_tools(mut self, matcher: &'static str) -> Self {
        self.matcher = Some(matcher);
        self
    }

    /// Has the agent block the tool if the hook cannot run at all.
    pub fn failing_closed(mut self) -> Self {
        self.hook.on_failure = Some("block");
        self
    }
}
