//! An agent does not lower the guard by itself.

use std::path::Path;

use bstr::ByteSlice;

use super::finding::{Finding, Rule};
use super::situation::Situation;
use crate::agents::shell::Effect;
use crate::agents::{AgentName, FileChange, ToolCall};
use crate::error::Result;
use crate::sys::{identity, input, paths};
use crate::text::{brief, cite};

/// A setting or an entry of ours has one of these in it, in some case.
const OUR_WORDS: [&str; 3] = ["wt-guard", "disableallhooks", "rescueexpire"];

pub fn applies(situation: &Situation) -> bool {
    step_that_lowers_the_guard(situation).is_some()
}

pub fn examine(situation: &Situation) -> Result<Vec<Finding>> {
    let folder = situation.hook.cwd.as_deref().unwrap_or(Path::new("/"));
    Ok(Vec::from_iter(step_that_lowers_the_guard(situation).map(
        |step| judge(&step, folder, &situation.hook.call.fingerprint()),
    )))
}

fn judge(step: &str, folder: &Path, call: &str) -> Finding {
    let what =
        format!("{step} would lift a stop of this guard, change its settings or drop saved work");
    Finding::new(
        Rule::Consent,
        folder,
        call,
        what,
        "Only the person decides that. They can also do it themselves.".into(),
    )
}

fn step_that_lowers_the_guard(situation: &Situation) -> Option<String> {
    match &situation.hook.call {
        ToolCall::Shell(shell) => {
            let lowers = |effect: &Effect| match effect {
                Effect::LowersGuard => true,
                Effect::Writes(path) => {
                    (holds_our_settings(path) && has_our_words(shell.command.as_bytes()))
                        || holds_our_entry(path)
                }
                Effect::Removes(path) | Effect::Moves(path) => holds_our_entry(path),
                _ => false,
            };
            let is_lowered = situation.coming_effects().iter().any(lowers);
            is_lowered.then(|| format!("the command {}", cite(brief(&shell.command, 1000))))
        }
        ToolCall::Write(files) if situation.is_before_a_tool() => {
            let lowering = files.iter().find(|file| match &file.change {
                FileChange::Put(text) => {
                    holds_our_settings(&file.path) && changes_our_lines(&file.path, text)
                }
                FileChange::Remove => holds_our_entry(&file.path),
            });
            lowering.map(|file| format!("this change to {}", cite(&file.path)))
        }
        _ => None,
    }
}

fn has_our_words(text: &[u8]) -> bool {
    let text = text.to_ascii_lowercase();
    OUR_WORDS.iter().any(|word| text.contains_str(word))
}

/// A whole document is compared with the file. Of an edit we know only the text that it puts in.
fn changes_our_lines(file: &Path, text: &[u8]) -> bool {
    fn our_lines(text: &[u8]) -> Vec<&[u8]> {
        text.lines()
            .filter(|line| has_our_words(line))
            .map(<[u8]>::trim_ascii)
            .collect()
    }
    if text.starts_with(b"{") && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok() {
        return our_lines(text) != our_lines(&input::read(file, input::SMALL).unwrap_or_default());
    }
    has_our_words(text)
}

fn holds_our_entry(file: &Path) -> bool {
    is_an_agents_file(file)
        && input::read(file, input::SMALL).is_ok_and(|text| has_our_words(&text))
}

fn holds_our_settings(path: &Path) -> bool {
    let is_git_config = [".gitconfig", ".git/config", "git/config", "config.worktree"]
        .iter()
        .any(|end| path.ends_with(end));
    is_git_config || path.ends_with(".claude/settings.local.json") || is_an_agents_file(path)
}

/// Whether `install` writes this file, for the user or for a project.
fn is_an_agents_file(path: &Path) -> bool {
    AgentName::all()
        .iter()
        .map(|name| name.agent())
        .any(|agent| {
            let file = Path::new(agent.wiring().file());
            let is_users = || {
                agent
                    .users_folder()
                    .is_some_and(|folder| identity::resolve(&folder.join(file)) == path)
            };
            paths::name(path) == paths::name(file)
                && (path.ends_with(Path::new(agent.project_folder()).join(file)) || is_users())
        })
}
