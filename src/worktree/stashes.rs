//! Which worktree has made each entry of the stash.
//!
//! All worktrees share one stash, and git notes only the branch. So the hook notes the entries that it sees being made.
//! Any other counts as made by the worktree that has its branch checked out.

use std::collections::HashMap;
use std::path::PathBuf;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::head::Head;
use crate::git::layout::home_of;
use crate::git::repo::Repo;
use crate::git::{ObjectId, StoredId, reflog, registry};
use crate::sys::stored::{self, StoredPath};
use crate::sys::{input, write};

#[derive(Clone, Debug)]
pub struct StashEntry {
    pub commit: ObjectId,
    pub message: String,
    pub maker: Maker,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Maker {
    ThisWorktree,
    Other(PathBuf),
    Unknown,
}

#[derive(Default, Serialize, Deserialize)]
struct Notes {
    entries: Vec<Note>,
}

#[derive(Serialize, Deserialize)]
struct Note {
    commit: StoredId,
    /// The name of the admin directory, which stays when the folder moves.
    key: StoredPath,
    worktree: StoredPath,
    /// It stands for the conversation or subagent that has made the entry.
    #[serde(default)]
    actor: Option<String>,
}

fn notes_file(repo: &Repo) -> PathBuf {
    repo.own_path("stashes.json")
}

fn parse(text: &[u8], repo: &Repo) -> Notes {
    let line = text.lines().next().unwrap_or_default();
    stored::from_line(line, &notes_file(repo)).unwrap_or_default()
}

/// Gives the stash as `worktree` sees it, newest first. What `actor` has made is its own in any worktree.
pub fn list(worktree: &Repo, actor: Option<&str>) -> Result<Vec<StashEntry>> {
    let log = reflog::read(worktree, "refs/stash")?;
    if log.is_empty() {
        return Ok(Vec::new());
    }
    let notes = parse(
        &input::read_in_turn(&notes_file(worktree)).unwrap_or_default(),
        worktree,
    );
    let elsewhere = branches_of_others(worktree)?;
    let own_branch = Head::from_files(&worktree.git_dir).branch;
    let mut entries = Vec::new();
    for step in log.into_iter().rev() {
        let message = step.message.to_string();
        let note = notes.entries.iter().find(|note| note.commit.0 == step.to);
        let maker = match (note, branch_in(&message)) {
            (Some(note), _) if *note.key == worktree.worktree_key() => Maker::ThisWorktree,
            (Some(note), _) if actor.is_some() && note.actor.as_deref() == actor => {
                Maker::ThisWorktree
            }
            (Some(note), _) => Maker::Other(note.worktree.to_path_buf()),
            (None, Some(branch)) if own_branch.as_deref() == Some(branch) => Maker::ThisWorktree,
            (None, Some(branch)) => elsewhere
                .get(branch)
                .cloned()
                .map_or(Maker::Unknown, Maker::Other),
            (None, None) => Maker::Unknown,
        };
        entries.push(StashEntry {
            commit: step.to,
            message,
            maker,
        });
    }
    Ok(entries)
}

/// Reads `WIP on main: …` and `On main: …`.
fn branch_in(message: &str) -> Option<&str> {
    let rest = message
        .strip_prefix("WIP on ")
        .or(message.strip_prefix("On "))?;
    Some(rest.split_once(':')?.0)
}

fn branches_of_others(worktree: &Repo) -> Result<HashMap<String, PathBuf>> {
    let mut checkouts = Vec::new();
    let home = home_of(&worktree.common_dir);
    if home != worktree.common_dir {
        checkouts.push((worktree.common_dir.clone(), home.to_owned()));
    }
    for listed in registry::list(&worktree.common_dir)? {
        checkouts.extend(listed.root.map(|root| (listed.admin, root)));
    }
    checkouts.retain(|(git_dir, _)| *git_dir != worktree.git_dir);
    Ok(checkouts
        .into_iter()
        .filter_map(|(git_dir, root)| Some((Head::from_files(&git_dir).branch?, root)))
        .collect())
}

/// Notes that `worktree` has made the entries that came after `old_top`, at most `most` of them.
pub fn note_new(
    worktree: &Repo,
    actor: Option<&str>,
    old_top: Option<ObjectId>,
    most: usize,
) -> Result<()> {
    let entries = list(worktree, None)?;
    let newer = entries
        .iter()
        .take_while(|entry| Some(entry.commit) != old_top);
    let own: Vec<_> = newer
        .filter(|entry| !matches!(entry.maker, Maker::Other(_)))
        .take(most)
        .collect();
    if own.is_empty() {
        return Ok(());
    }
    let root = worktree.root()?;
    write::update_in_turn(&notes_file(worktree), worktree.sharing()?, |text| {
        let mut notes = parse(text, worktree);
        // The stash is read again, since another worktree may have added to it and to the notes meanwhile.
        let present = reflog::read(worktree, "refs/stash")?;
        notes
            .entries
            .retain(|note| present.iter().any(|step| step.to == note.commit.0));
        for entry in own {
            notes.entries.push(Note {
                commit: StoredId(entry.commit),
                key: worktree.worktree_key().into(),
                worktree: root.into(),
                actor: actor.map(str::to_owned),
            });
        }
        stored::to_line(&notes)
    })
}
