//! All that the rules are told of one event. To make it also brings the conversation's memory up to date.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::agents::shell::{Effect, Script};
use crate::agents::{HookCall, Moment, ToolCall, WrittenFile};
use crate::commands::guard::memory::{Actor, Home, Memory, Notes, Running, Topic, add_new};
use crate::git::{StoredId, refs};
use crate::sys::paths;
use crate::sys::stored::StoredPath;
use crate::worktree::checkout::Checkout;

const MOST_ADDED: usize = 8;

pub struct Situation {
    pub hook: HookCall,
    /// It has no effects unless the tool is a shell.
    pub script: Script,
    /// The checkout that the agent or its command stands in.
    pub here: Option<Checkout>,
    /// The checkouts in which the command runs git to change something.
    pub changed_by_git: Vec<Checkout>,
    /// The checkout of each file of a write tool, by the file's folder.
    checkouts: HashMap<PathBuf, Option<Checkout>>,
    pub home: Option<Home>,
    /// The worktrees that this conversation or subagent has added itself.
    pub added: Vec<StoredPath>,
    /// The conversation or subagent has just begun, or this is the first that we hear of it.
    pub is_start: bool,
    /// A shell command of this conversation may have moved a HEAD since we last looked.
    pub may_be_own_doing: bool,
    /// How things stood before the shell command that has just ended.
    pub before: Option<Running>,
    /// The files that HEAD does not have, by the root of each checkout in which a checkpoint has just looked.
    pub new_files: HashMap<PathBuf, Vec<PathBuf>>,
    pub memory: Memory,
    pub now: Timestamp,
}

impl Situation {
    pub fn new(
        hook: HookCall,
        script: Option<Script>,
        sound: &[Checkout],
        new_files: HashMap<PathBuf, Vec<PathBuf>>,
        memory: &mut Memory,
        now: Timestamp,
    ) -> Self {
        let at_cwd = hook
            .cwd
            .as_deref()
            .and_then(|cwd| Checkout::holding_near(cwd, sound));
        let here = match &hook.call {
            ToolCall::Shell(shell) if Some(&shell.start) != hook.cwd.as_ref() => {
                Checkout::holding_near(&shell.start, sound)
            }
            _ => at_cwd.clone(),
        };
        let mut checkouts = HashMap::new();
        if let ToolCall::Write(files) = &hook.call {
            for folder in files.iter().map(|file| paths::parent(&file.path)) {
                checkouts
                    .entry(folder.to_owned())
                    .or_insert_with(|| Checkout::holding_near(folder, at_cwd.as_slice()));
            }
        }
        let script = script.unwrap_or_default();
        let known = memory.notes.actor(&hook.subagent).cloned();
        let actor = follow_actor(
            &hook,
            &script,
            at_cwd.map(|checkout| checkout.top()),
            &memory.notes,
        );
        if known.as_ref() != Some(&actor) {
            memory.change(|notes| {
                notes
                    .actors
                    .retain(|other| other.subagent != actor.subagent);
                notes.actors.push(actor.clone());
            });
        }
        let may_be_own_doing = hook.moment.is_after_tool()
            || memory
                .notes
                .running
                .iter()
                .any(|running| !running.is_overtaken);
        let changed_by_git = changed_by_git(&script, here.as_slice());
        let before = follow_call(&hook, &script, here.as_ref(), memory, now);
        Self {
            is_start: known.is_none()
                || hook.moment == Moment::Start
                || matches!(hook.call, ToolCall::EnterWorktree(_)),
            home: actor.belongs_to().cloned(),
            added: actor.added,
            memory: memory.clone(),
            hook,
            script,
            here,
            changed_by_git,
            checkouts,
            may_be_own_doing,
            before,
            new_files,
            now,
        }
    }

    pub fn is_before_a_tool(&self) -> bool {
        self.hook.moment == Moment::BeforeTool
    }

    /// Gives the files that a write tool is about to change, each with its checkout and its path in that.
    pub fn files_to_write(&self) -> impl Iterator<Item = (&WrittenFile, &Checkout, &Path)> {
        let files = match &self.hook.call {
            ToolCall::Write(files) if self.is_before_a_tool() => files.as_slice(),
            _ => &[],
        };
        files.iter().filter_map(|file| {
            let checkout = self.checkouts.get(paths::parent(&file.path))?.as_ref()?;
            Some((file, checkout, file.path.strip_prefix(&checkout.root).ok()?))
        })
    }

    /// Gives the steps of the shell command that is about to run.
    pub fn coming_effects(&self) -> &[Effect] {
        if self.is_before_a_tool() {
            &self.script.effects
        } else {
            &[]
        }
    }

    /// Gives the folders that the command is about to remove or move, each with that verb.
    pub fn folders_that_go(&self) -> impl Iterator<Item = (&Path, &'static str)> {
        let going = self
            .coming_effects()
            .iter()
            .filter_map(|effect| match effect {
                Effect::Removes(path) => Some((path.as_path(), "remove")),
                Effect::Moves(path) => Some((path.as_path(), "move")),
                _ => None,
            });
        going.filter(|(path, _)| {
            (path.is_dir() && !path.is_symlink()) || (path.ends_with(".git") && path.exists())
        })
    }
}

fn changed_by_git(script: &Script, here: &[Checkout]) -> Vec<Checkout> {
    const MOST: usize = 16;
    let mut folders = BTreeSet::new();
    for effect in &script.effects {
        if let Effect::ChangesCheckout { folder, .. } = effect {
            folders.insert(folder);
        }
    }
    folders
        .into_iter()
        .take(MOST)
        .filter_map(|folder| Checkout::holding_near(folder, here))
        .collect()
}

/// Gives the actor of this event as it is from now on. `standing` is the checkout of its working directory.
fn follow_actor(
    hook: &HookCall,
    script: &Script,
    standing: Option<Checkout>,
    notes: &Notes,
) -> Actor {
    let as_home = |checkout: &Checkout| {
        let home = Home {
            root: checkout.root.clone().into(),
            common_dir: checkout.dirs.common_dir.clone().into(),
        };
        checkout.dirs.is_linked().then_some(home)
    };
    let last_root = standing
        .as_ref()
        .map(|checkout| checkout.root.clone().into());
    let mut home = standing.as_ref().and_then(as_home);
    let mut entered = None;
    match (notes.actor(&hook.subagent), notes.actor(&None)) {
        (Some(known), _) if hook.moment != Moment::Start => {
            (home, entered) = (known.home.clone(), known.entered.clone())
        }
        // One that began in the main checkout stays free, wherever it is taken up again.
        (Some(known), _) if known.home.is_none() => home = None,
        // A subagent that has no worktree of its own starts wherever its parent's shell happens to stand.
        (None, Some(parent)) if home.is_none() || parent.last_root == last_root => {
            home = parent.belongs_to().cloned()
        }
        _ => {}
    }
    match &hook.call {
        ToolCall::EnterWorktree(root) => {
            entered = Checkout::holding(root).as_ref().and_then(as_home)
        }
        // One that was started in a worktree is free too, once it has left that by the tool.
        ToolCall::ExitWorktree { .. }
            if hook.moment == Moment::AfterTool && entered.take().is_none() =>
        {
            home = None
        }
        _ => {}
    }
    let mut added = notes
        .actor(&hook.subagent)
        .map(|known| known.added.clone())
        .unwrap_or_default();
    for effect in &script.effects {
        if let Effect::AddsWorktree(root) = effect
            && hook.moment == Moment::BeforeTool
            && !root.join(".git").exists()
        {
            added.push(root.into());
        }
    }
    added.drain(..added.len().saturating_sub(MOST_ADDED));
    Actor {
        added,
        subagent: hook.subagent.clone(),
        home,
        entered,
        last_root,
    }
}

/// Before a shell command, notes how things stand. After any tool, gives that note, and takes the tool's having run
/// for a yes to what was asked about it.
fn follow_call(
    hook: &HookCall,
    script: &Script,
    here: Option<&Checkout>,
    memory: &mut Memory,
    now: Timestamp,
) -> Option<Running> {
    let is_awaited = !memory.notes.asked.is_empty() || !memory.notes.running.is_empty();
    if hook.moment == Moment::BeforeTool {
        // A call that was refused may come again and pass for another reason. That is no yes.
        let is_about_this_call = |(_, call): &(Topic, String)| *call == hook.call.fingerprint();
        if memory.notes.asked.iter().any(is_about_this_call) {
            memory.change(|notes| notes.asked.retain(|asked| !is_about_this_call(asked)));
        }
        let started = (!script.only_reads()).then(|| note_the_start(hook, script, here, now));
        let is_left_behind =
            |running: &Running| running.subagent == hook.subagent && !running.is_overtaken;
        let writes = matches!(hook.call, ToolCall::Write(_));
        if started.is_some() || (writes && memory.notes.running.iter().any(is_left_behind)) {
            memory.change(|notes| {
                notes
                    .running
                    .iter_mut()
                    .for_each(|running| running.is_overtaken |= is_left_behind(running));
                notes.running.retain(|other| {
                    started
                        .as_ref()
                        .is_none_or(|started| started.call != other.call)
                });
                notes.running.extend(started.clone());
            });
        }
    } else if hook.moment.is_after_tool() && is_awaited {
        let call = hook.call.fingerprint();
        return memory.change(|notes| {
            for (topic, _) in notes.asked.extract_if(.., |(_, asked)| *asked == call) {
                // Some agents report a refusal as a failure of the tool.
                if hook.moment == Moment::AfterTool {
                    add_new(&mut notes.approved, &topic);
                }
            }
            notes
                .running
                .extract_if(.., |running| running.call == call)
                .last()
        });
    }
    None
}

fn note_the_start(
    hook: &HookCall,
    script: &Script,
    here: Option<&Checkout>,
    now: Timestamp,
) -> Running {
    let resolve = |checkout: &Checkout, name| {
        refs::resolve(&checkout.open().ok()?, name)
            .ok()?
            .map(StoredId)
    };
    let stashing = script.effects.iter().find_map(|effect| match effect {
        Effect::Stash { folder, .. } => Checkout::holding(folder),
        _ => None,
    });
    Running {
        call: hook.call.fingerprint(),
        subagent: hook.subagent.clone(),
        is_overtaken: false,
        since: now,
        head: here
            .filter(|_| script.runs_git(&["commit"]))
            .and_then(|here| resolve(here, "HEAD")),
        top_of_stash: stashing.and_then(|checkout| resolve(&checkout, "refs/stash")),
    }
}
