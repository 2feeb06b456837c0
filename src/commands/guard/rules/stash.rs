//! `stash`: a command takes an entry of the stash that another worktree has made.

use std::path::Path;

use super::finding::{Finding, Rule};
use super::situation::Situation;
use crate::agents::HookCall;
use crate::agents::shell::{Effect, StashStep};
use crate::error::Result;
use crate::git::digest;
use crate::git::repo::Repo;
use crate::git::status::{Depth, Status};
use crate::text::cite;
use crate::worktree::checkout::Checkout;
use crate::worktree::stashes::{self, Maker, StashEntry};

pub fn applies(situation: &Situation) -> bool {
    situation
        .script
        .effects
        .iter()
        .any(|effect| matches!(effect, Effect::Stash { .. }))
}

pub fn examine(situation: &Situation) -> Result<Vec<Finding>> {
    let mut steps = Vec::new();
    for (position, effect) in situation.script.effects.iter().enumerate() {
        if let Effect::Stash { folder, step } = effect {
            steps.extend(Checkout::holding(folder).map(|checkout| (checkout, *step, position)));
        }
    }
    // A command that stashes in one worktree and pops in another moves work on purpose.
    let Some((checkout, ..)) = steps.first().cloned() else {
        return Ok(Vec::new());
    };
    steps.retain(|(other, ..)| other.dirs.common_dir == checkout.dirs.common_dir);
    let repo = checkout.open()?;
    let HookCall {
        session, subagent, ..
    } = &situation.hook;
    let actor = session
        .as_ref()
        .map(|session| digest(format!("{session} {subagent:?}").as_bytes()));
    if !situation.is_before_a_tool() {
        let pushes = steps.iter().filter(|(other, step, _)| {
            *other == checkout && matches!(step, StashStep::Push { .. })
        });
        if let Some(before) = &situation.before {
            stashes::note_new(
                &repo,
                actor.as_deref(),
                before.top_of_stash.map(|top| top.0),
                pushes.count(),
            )?;
        }
        return Ok(Vec::new());
    }
    let entries = stashes::list(&repo, actor.as_deref())?;
    let takes_any = steps
        .iter()
        .any(|(_, step, _)| !matches!(step, StashStep::Push { .. }));
    if !takes_any
        || !entries
            .iter()
            .any(|entry| matches!(entry.maker, Maker::Other(_)))
    {
        return Ok(Vec::new());
    }
    // This is the usual accident: `git stash` has nothing to save, and the `pop` after it takes what was there.
    if let (_, StashStep::Push { with_untracked }, position) = steps[0]
        && situation.script.effects[..position].iter().all(only_stages)
        && !has_changes(&repo, with_untracked || position > 0)?
    {
        steps.remove(0);
    }
    let steps: Vec<_> = steps.into_iter().map(|(_, step, _)| step).collect();
    Ok(judge(&steps, &entries))
}

fn only_stages(effect: &Effect) -> bool {
    matches!(effect, Effect::ChangesCheckout { verb, .. } if verb == "add")
}

fn has_changes(repo: &Repo, with_untracked: bool) -> Result<bool> {
    let status = Status::read_to(repo, Depth::Shallow)?;
    Ok(status
        .changes
        .iter()
        .any(|change| !change.is_hidden && (with_untracked || !change.is_untracked())))
}

/// Plays the steps on the stash. `entries` are newest first.
fn judge(steps: &[StashStep], entries: &[StashEntry]) -> Vec<Finding> {
    let mut stash: Vec<Option<&StashEntry>> = entries.iter().map(Some).collect();
    let mut taken = Vec::new();
    for step in steps {
        match *step {
            StashStep::Push { .. } => stash.insert(0, None),
            StashStep::Apply(position) => {
                taken.push(("apply", stash.get(position).copied().flatten()))
            }
            StashStep::Pop(position) if position < stash.len() => {
                taken.push(("pop", stash.remove(position)))
            }
            StashStep::Drop(position) if position < stash.len() => {
                taken.push(("drop", stash.remove(position)))
            }
            StashStep::Clear => taken.extend(stash.drain(..).map(|entry| ("drop", entry))),
            StashStep::Pop(_) | StashStep::Drop(_) => {}
        }
    }
    let own = entries
        .iter()
        .position(|entry| entry.maker == Maker::ThisWorktree);
    let finding = |(verb, entry): (&str, Option<&StashEntry>)| match entry? {
        entry @ StashEntry {
            maker: Maker::Other(root),
            ..
        } => Some(describe(verb, entry, root, own)),
        _ => None,
    };
    taken.into_iter().filter_map(finding).collect()
}

fn describe(verb: &str, entry: &StashEntry, maker: &Path, own: Option<usize>) -> Finding {
    let what = format!(
        "all worktrees share one stash, and this command would {verb} the entry {}, which the checkout {} has made",
        cite(&entry.message),
        cite(maker)
    );
    let way_out = match own {
        Some(position) => format!("Name the newest entry of this worktree, as in:\n    git stash {verb} 'stash@{{{position}}}'"),
        None => "This worktree has no entry, and `git stash` makes none when there is nothing to save. Leave that step out.".into(),
    };
    Finding::new(
        Rule::Stash,
        maker,
        &format!("{verb} {}", entry.commit),
        what,
        way_out,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::ObjectId;

    #[test]
    fn each_step_moves_the_positions_of_the_next() {
        let entry = |maker| StashEntry {
            commit: ObjectId::null(gix::hash::Kind::Sha1),
            message: String::new(),
            maker,
        };
        let entries = [
            entry(Maker::ThisWorktree),
            entry(Maker::Other("/w".into())),
            entry(Maker::Unknown),
        ];
        let (push, pop) = (
            StashStep::Push {
                with_untracked: false,
            },
            StashStep::Pop(0),
        );
        for (steps, findings) in [
            (&[pop][..], 0),
            (&[pop, pop], 1),
            (&[push, pop, pop], 0),
            (&[push, StashStep::Apply(2)], 1),
            (&[StashStep::Drop(2), StashStep::Drop(9)], 0),
            (&[StashStep::Clear], 1),
        ] {
            assert_eq!(judge(steps, &entries).len(), findings, "{steps:?}");
        }
    }
}
