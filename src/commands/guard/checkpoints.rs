//! The checkpoints around one tool call. None of this ever fails the call.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::agents::{self, HookCall, Removals, ToolCall};
use crate::error::{Error, ErrorKind, GitAt, Result, UndoCommand};
use crate::git::handover::Handover;
use crate::git::layout::home_of;
use crate::git::repo::Repo;
use crate::git::settings::Settings;
use crate::git::{config_files, registry};
use crate::rescue::checkpoint::{self, Request};
use crate::rescue::lifetime::{Lifetime, Terms};
use crate::rescue::record::{Cause, Record, Sample};
use crate::rescue::snapshot::Skip;
use crate::sys::clock::Clock;
use crate::sys::identity;
use crate::text::{brief, show, show_bytes};
use crate::worktree::caches::Caches;
use crate::worktree::gitlink::{self, RootState};

/// An entry keeps so much of a command.
const LONGEST_COMMAND: usize = 200;
/// After this no further checkout is begun. An agent gives the hook a minute, and may then block the call.
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// Which checkpoints an entry in an agent's settings asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    /// A bare `hook` saves linked worktrees after a tool has run, and says nothing to the model.
    LinkedAfterwards,
    Full,
}

#[derive(Default)]
pub struct Checkpointed {
    pub skipped: Vec<(PathBuf, Skip)>,
    /// The checkpoints whose work the call has taken away.
    pub lost: Vec<Record>,
    /// Each with the folder that it is about.
    pub failures: Vec<(PathBuf, Error)>,
}

/// `vanished` are the repositories of those of the call's own worktrees that are no longer there.
pub fn save(
    hook: &HookCall,
    folders: &[&Path],
    vanished: &[Repo],
    coverage: Coverage,
    clock: Clock,
) -> Checkpointed {
    let _handover = Handover::start(clock.now());
    let start = Instant::now();
    let removals = match &hook.call {
        ToolCall::Shell { command, .. } if coverage == Coverage::Full => agents::removals(command),
        _ => None,
    };
    let may_discard = hook.has_run
        && removals
            .as_ref()
            .is_some_and(|removals| removals.discards_changes);
    let mut saver = Saver {
        hook,
        may_discard,
        clock,
        done: Checkpointed::default(),
    };
    let mut checkouts = Vec::new();
    for folder in folders {
        saver.attempt(folder, |_| add_checkout(&mut checkouts, folder, coverage));
    }
    if let Some(removals) = &removals {
        add_endangered(&mut checkouts, folders, removals);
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
    if removals.is_some() && hook.has_run {
        let mut repos: Vec<_> = checkouts.iter().chain(vanished).collect();
        repos.sort_by_key(|repo| &repo.common_dir);
        repos.dedup_by_key(|repo| &repo.common_dir);
        for repo in repos {
            saver.attempt(repo.home(), |saver| saver.mark_removed(repo));
        }
    }
    saver.done
}

/// Adds the checkout that holds `folder`, if there is one. A submodule is saved with its superproject.
fn add_checkout(checkouts: &mut Vec<Repo>, folder: &Path, coverage: Coverage) -> Result<()> {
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
        RootState::Whole(_) => coverage == Coverage::Full,
        RootState::Broken(_) => false,
    };
    if is_covered && !checkouts.iter().any(|known| known.git_dir == found.git_dir) {
        checkouts.push(found);
    }
    Ok(())
}

/// Adds the other checkouts that a command names. A word need not be a path at all, so no failure here counts.
fn add_endangered(checkouts: &mut Vec<Repo>, folders: &[&Path], removals: &Removals) {
    let registered = checkouts
        .iter()
        .flat_map(|checkout| registry::list(&checkout.common_dir).unwrap_or_default());
    let roots: Vec<PathBuf> = registered.filter_map(|listed| listed.root).collect();
    for word in &removals.paths {
        // `git worktree remove` also takes the end of a path.
        let mut named: Vec<_> = roots
            .iter()
            .filter(|root| root.ends_with(word))
            .cloned()
            .collect();
        for path in folders
            .iter()
            .map(|folder| folder.join(word))
            .filter(|path| path.exists())
        {
            let path = identity::resolve(&path);
            named.extend(
                roots
                    .iter()
                    .filter(|root| removals.reaches_below && root.starts_with(&path))
                    .cloned(),
            );
            named.extend(
                path.ancestors()
                    .find(|above| above.is_dir())
                    .map(Path::to_owned),
            );
        }
        for folder in named.iter().filter(|folder| folder.is_dir()) {
            let _ = add_checkout(checkouts, folder, Coverage::Full);
        }
    }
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
            self.done.failures.push((folder.into(), error));
        }
    }

    fn command(&self) -> String {
        match &self.hook.call {
            ToolCall::Shell { command, .. } => {
                show_bytes(brief(command, LONGEST_COMMAND).as_bytes())
            }
            _ => String::new(),
        }
    }

    /// Gives `None` if checkpoints are turned off. A bad lifetime must not stop them, and nothing is dropped by it.
    fn terms(&self, repo: &Repo) -> Result<Option<Terms>> {
        const KEY: &str = "wt-guard.checkpoints";
        let settings = settings_about("wt-guard", repo)?;
        if settings.bytes(KEY).is_some() && !settings.is_on(KEY)? {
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
            return Ok(());
        };
        let (root, agent) = (checkout.root()?, self.hook.agent.to_owned());
        let mut written = Vec::new();
        let cause = match &self.hook.call {
            ToolCall::Write(files) => {
                written.extend(
                    files
                        .iter()
                        .filter_map(|file| file.strip_prefix(root).ok())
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
            _ if self.hook.has_run => Cause::After {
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
        if saved.is_new {
            self.done.skipped.extend(saved.gaps);
        }
        self.done.lost.extend(saved.lost);
        saved.untidy.map_or(Ok(()), |error| {
            Err(error.wrap("the checkpoint is saved, but the old ones cannot be tidied"))
        })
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
        show(&record.worktree)
    ))
}
