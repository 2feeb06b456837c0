//! The checkpoints around one tool call. None of this ever fails the call.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::ghost::Ghost;
use crate::agents::shell::{Effect, Script};
use crate::agents::{Features, HookCall, ToolCall};
use crate::error::{Error, ErrorKind, GitAt, Result, UndoCommand};
use crate::git::handover::Handover;
use crate::git::layout::home_of;
use crate::git::repo::Repo;
use crate::git::settings::Settings;
use crate::git::{config_files, registry};
use crate::machine::failed_checkpoints;
use crate::rescue::checkpoint::{self, Request};
use crate::rescue::lifetime::{Lifetime, Terms};
use crate::rescue::record::{Cause, Record, Sample};
use crate::rescue::snapshot::Skip;
use crate::sys::clock::Clock;
use crate::sys::{files, identity};
use crate::text::{brief, cite, show_bytes};
use crate::worktree::caches::Caches;
use crate::worktree::checkout::Checkout;
use crate::worktree::gitlink::{self, RootState};

/// An entry keeps so much of a command.
const LONGEST_COMMAND: usize = 200;
/// After this no further checkout is begun. An agent gives the hook a minute, and may then block the call.
const TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Checkpointed {
    pub skipped: Vec<(PathBuf, Skip)>,
    /// The checkpoints whose work the call has taken away.
    pub lost: Vec<Record>,
    /// Each with the folder that it is about.
    pub failures: Vec<(PathBuf, Error)>,
    /// Why the old checkpoints could not be packed or thinned. The new one is whole all the same.
    pub untidy: Vec<Error>,
    /// The files that HEAD does not have, by the root of each checkout that was saved.
    pub new_files: HashMap<PathBuf, Vec<PathBuf>>,
}

/// A bare `hook` saves linked worktrees after a tool has run. `script` is that of a shell command.
pub fn are_due(hook: &HookCall, script: Option<&Script>, features: Features) -> bool {
    let has_run = hook.moment.is_after_tool();
    match hook.call {
        _ if !features.checkpoints && (features.rules || !has_run) => false,
        ToolCall::Write(_) => has_run,
        ToolCall::Shell(_) => !script.is_some_and(Script::only_reads),
        ToolCall::Unknown(_) | ToolCall::ExitWorktree { removed: Some(_) } => true,
        _ => false,
    }
}

pub fn save(
    hook: &HookCall,
    script: Option<&Script>,
    ghosts: &[Ghost],
    features: Features,
    clock: Clock,
) -> Checkpointed {
    let _handover = Handover::start(clock.now());
    let start = Instant::now();
    let has_run = hook.moment.is_after_tool();
    let mut folders: Vec<&Path> = hook
        .call
        .places()
        .into_iter()
        .map(|(_, folder)| folder)
        .collect();
    if let ToolCall::ExitWorktree {
        removed: Some(folder),
    } = &hook.call
    {
        folders.push(folder);
    }
    // Git would take a ghost for a part of the checkout above it.
    let is_real = |folder: &Path| {
        !ghosts
            .iter()
            .any(|ghost| folder.starts_with(&ghost.expected.root))
    };
    let may_discard = has_run && script.is_some_and(Script::discards_changes);
    let mut saver = Saver {
        hook,
        may_discard,
        clock,
        done: Checkpointed::default(),
    };
    let mut checkouts = Vec::new();
    for folder in folders.into_iter().filter(|folder| is_real(folder)) {
        saver.attempt(folder, |_| {
            add_checkout(&mut checkouts, folder, features.checkpoints)
        });
    }
    for folder in script
        .map(|script| endangered(script, &checkouts))
        .unwrap_or_default()
    {
        if is_real(&folder) {
            saver.attempt(&folder, |_| add_checkout(&mut checkouts, &folder, true));
        }
    }
    for checkout in &checkouts {
        let Some(root) = &checkout.work_tree else {
            continue;
        };
        saver.attempt(root, |saver| {
            if start.elapsed() > TIME_LIMIT {
                return Err(Error::new(
                    "the other checkouts have taken all the time that a hook has",
                ));
            }
            saver.save(checkout)
        });
    }
    let may_remove = matches!(hook.call, ToolCall::ExitWorktree { .. })
        || script.is_some_and(Script::may_remove_a_folder);
    if has_run && may_remove {
        let mut repos = checkouts;
        repos.extend(
            ghosts
                .iter()
                .filter_map(|ghost| ghost.investigate().remains.repo),
        );
        repos.sort_by(|a, b| a.common_dir.cmp(&b.common_dir));
        repos.dedup_by(|a, b| a.common_dir == b.common_dir);
        for repo in &repos {
            saver.attempt(repo.home(), |saver| saver.mark_removed(repo));
        }
    }
    saver.done
}

/// Adds the checkout that holds `folder`, if there is one. A submodule is saved with its superproject.
fn add_checkout(checkouts: &mut Vec<Repo>, folder: &Path, takes_main: bool) -> Result<()> {
    let containing = |folder: &Path| match Repo::containing(folder) {
        Err(error) if error.kind() == ErrorKind::NotARepository => Ok(None),
        found => found.map(Some),
    };
    let Some(mut found) = containing(folder)?.filter(|found| found.work_tree.is_some()) else {
        return Ok(());
    };
    while !found.is_linked()
        && let Some(above) = found.root()?.parent()
        && found.git_dir.iter().any(|part| part == "modules")
        && let Some(outer) = containing(above)?
            .filter(|outer| found.git_dir.starts_with(outer.git_dir.join("modules")))
    {
        found = outer;
    }
    let is_covered = match gitlink::test(found.root()?) {
        RootState::Linked(_) => true,
        RootState::Whole(_) => takes_main,
        RootState::Broken(_) => false,
    };
    if is_covered && !checkouts.iter().any(|known| known.git_dir == found.git_dir) {
        checkouts.push(found);
    }
    Ok(())
}

/// Gives a folder in each checkout in which a command may change something. `own` are those that it runs in.
fn endangered(script: &Script, own: &[Repo]) -> BTreeSet<PathBuf> {
    let worktrees_of = |repo: &Repo| {
        let listed = registry::list(&repo.common_dir).unwrap_or_default();
        listed.into_iter().filter_map(|listed| listed.root)
    };
    let mut touched = Vec::new();
    let mut emptied = Vec::new();
    for effect in &script.effects {
        match effect {
            Effect::Writes(path) | Effect::ChangesCheckout { folder: path, .. } => {
                touched.push(path.clone())
            }
            Effect::Removes(path) | Effect::Moves(path) | Effect::RemovesBelow(path) => {
                emptied.push(path.clone());
            }
            Effect::RemovesSomeWorktree(folder) => {
                touched.extend(Repo::containing(folder).iter().flat_map(worktrees_of))
            }
            _ => {}
        }
    }
    if script.effects.contains(&Effect::EndangersUnknown) {
        emptied.extend(
            script
                .mentioned
                .iter()
                .filter(|path| path.exists())
                .map(|path| identity::resolve(path)),
        );
    }
    if emptied.iter().any(|path| path.is_dir()) {
        let worktrees = own.iter().flat_map(worktrees_of);
        touched.extend(worktrees.filter(|root| emptied.iter().any(|path| root.starts_with(path))));
    }
    let nearest_folder = |path: &PathBuf| {
        path.ancestors()
            .find(|above| files::is_folder(above))
            .map(Path::to_owned)
    };
    touched
        .iter()
        .chain(&emptied)
        .filter_map(nearest_folder)
        .collect()
}

struct Saver<'a> {
    hook: &'a HookCall,
    may_discard: bool,
    clock: Clock,
    done: Checkpointed,
}

impl Saver<'_> {
    fn attempt(&mut self, folder: &Path, step: impl FnOnce(&mut Self) -> Result<()>) {
        let outcome = catch_unwind(AssertUnwindSafe(|| step(self)));
        if let Err(error) = outcome.unwrap_or_else(|_| Err(Error::new("the guard itself failed"))) {
            if let Some(checkout) = Checkout::holding(folder) {
                // The agent is told of the failure also if `git upkeep` cannot be.
                let _ = failed_checkpoints::note(&checkout.top().root, &error, self.clock.now());
            }
            self.done.failures.push((folder.into(), error));
        }
    }

    fn command(&self) -> String {
        match &self.hook.call {
            ToolCall::Shell(shell) => show_bytes(brief(&shell.command, LONGEST_COMMAND).as_bytes()),
            _ => self.hook.tool.clone(),
        }
    }

    /// Gives `None` if checkpoints are turned off. A bad lifetime must not stop them, and nothing is dropped by it.
    fn terms(&self, repo: &Repo) -> Result<Option<Terms>> {
        if checkpoint::are_turned_off(&settings_about("wt-guard", repo)?)? {
            return Ok(None);
        }
        let lifetime =
            Lifetime::read(&settings_about("rescueexpire", repo)?).unwrap_or(Lifetime::FOR_GOOD);
        Ok(Some(Terms {
            now: self.clock.now(),
            lifetime,
        }))
    }

    fn save(&mut self, checkout: &Repo) -> Result<()> {
        let Some(Terms { now, lifetime }) = self.terms(checkout)? else {
            failed_checkpoints::forget(checkout.root()?);
            return Ok(());
        };
        let (root, agent) = (checkout.root()?, self.hook.agent.to_owned());
        let mut written = Vec::new();
        let cause = match &self.hook.call {
            ToolCall::Write(files) => {
                written.extend(
                    files
                        .iter()
                        .filter_map(|file| file.path.strip_prefix(root).ok())
                        .map(Path::to_owned),
                );
                written.retain(|path| {
                    path.iter().all(|part| part != ".git") && !is_in_other_worktree(root, path)
                });
                Cause::Wrote {
                    agent,
                    files: Sample::of(&written),
                }
            }
            _ if self.hook.moment.is_after_tool() => Cause::After {
                agent,
                command: self.command(),
            },
            _ => Cause::Before {
                agent,
                command: self.command(),
            },
        };
        let caches =
            Caches::from_settings(&settings_about("wt-prune", checkout)?).unwrap_or_default();
        let saved = checkpoint::save(
            checkout,
            &Request {
                cause,
                written: &written,
                may_discard: self.may_discard,
                caches: &caches,
                lifetime,
                now,
            },
        )?;
        failed_checkpoints::forget(root);
        if saved.is_new {
            self.done.skipped.extend(saved.gaps);
        }
        self.done.lost.extend(saved.lost);
        self.done.new_files.insert(root.into(), saved.new_files);
        if let Some(error) = saved.untidy {
            let error = error.wrap("the checkpoint is saved, but the old ones cannot be tidied");
            // `git upkeep` shows it, since the store would otherwise grow unseen.
            failed_checkpoints::note(root, &error, now)?;
            self.done.untidy.push(error);
        }
        Ok(())
    }

    fn mark_removed(&mut self, repo: &Repo) -> Result<()> {
        if let Some(terms) = self.terms(repo)? {
            self.done
                .lost
                .extend(checkpoint::mark_removed_by(repo, &self.command(), terms)?);
        }
        Ok(())
    }
}

fn settings_about(word: &str, repo: &Repo) -> Result<Settings> {
    config_files::read_about(word, Some(&repo.dirs()))
}

/// One patch may write into the main checkout and into a worktree inside it.
fn is_in_other_worktree(root: &Path, path: &Path) -> bool {
    let mut between = path
        .ancestors()
        .skip(1)
        .filter(|above| !above.as_os_str().is_empty());
    between.any(|above| gitlink::test(&root.join(above)).is_linked())
}

/// Gives the line that tells an agent what its command has taken away.
pub fn describe_loss(record: &Record) -> Option<String> {
    let loss = record.loss.as_ref().filter(|loss| loss.step.is_command())?;
    let home = match &record.common_dir {
        Some(common_dir) if !record.worktree.join(".git").exists() => home_of(common_dir),
        _ => &record.worktree,
    };
    let command = UndoCommand {
        git: GitAt::Folder(home.into()),
        id: record.id.clone(),
    };
    Some(format!(
        "git wt-guard: that command took away {} in {}. If that was not meant, run: {command}",
        loss.what(),
        cite(&*record.worktree)
    ))
}
