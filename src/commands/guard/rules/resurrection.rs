//! `resurrection`: a new file is one that the branch has deleted, by its path or by its content.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::finding::{Finding, Level, Rule};
use super::situation::Situation;
use crate::agents::FileChange;
use crate::agents::shell::Effect;
use crate::commands::guard::history_builder;
use crate::error::Result;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::status::{Depth, Status};
use crate::git::{ObjectId, StoredId, abbreviate, checkout, refs};
use crate::history::likeness;
use crate::history::resurrection::{Lookup, Resemblance, Resurrection};
use crate::sys::duration::Duration;
use crate::sys::meta::Meta;
use crate::sys::{files, input, paths};
use crate::text::{cite, day, quote};
use crate::worktree::checkout::Checkout;

/// After so long, a path alone is more likely a name that is used again.
const LONG_AGO: Duration = Duration::days(365);
/// Of a command that unpacks or generates more new files than this, only so many are looked at.
const MOST_FILES: usize = 200;
/// Some volumes keep the times of files in steps of two seconds.
const COARSEST_TIME: SignedDuration = SignedDuration::from_secs(2);

/// The new files of one checkout, and those that go in the same step. Their paths start at its top.
#[derive(Default)]
struct Files<'a> {
    new: Vec<(PathBuf, Vec<u8>)>,
    moved_away: HashSet<&'a Path>,
}

pub fn applies(situation: &Situation) -> bool {
    let creates = situation
        .files_to_write()
        .any(|(file, ..)| file.change != FileChange::Remove && !files::exists(&file.path));
    let has_run_a_command = situation.hook.moment.is_after_tool() && !situation.script.only_reads();
    creates || (situation.here.is_some() && (situation.is_start || has_run_a_command))
}

pub fn examine(situation: &Situation) -> Result<Vec<Finding>> {
    let mut by_checkout = BTreeMap::new();
    for (file, checkout, path) in situation.files_to_write() {
        let (_, files) = by_checkout
            .entry(&checkout.root)
            .or_insert((checkout, Files::default()));
        match &file.change {
            FileChange::Remove => drop(files.moved_away.insert(path)),
            FileChange::Put(text) if !files::exists(&file.path) => {
                files.new.push((path.into(), text.clone()))
            }
            FileChange::Put(_) => {}
        }
    }
    let mut findings = Vec::new();
    for (checkout, files) in by_checkout
        .values()
        .filter(|(_, files)| !files.new.is_empty())
    {
        let repo = checkout.open()?;
        if let Some(head) = refs::resolve(&repo, "HEAD")? {
            findings.extend(search(&repo, head, files, situation)?);
        }
    }
    if situation.hook.moment.is_after_tool() && !situation.script.only_reads() {
        for checkout in checkouts_of_command(situation) {
            findings.extend(made_by_command(&checkout, situation)?);
        }
    } else if let Some(here) = situation
        .here
        .as_ref()
        .filter(|here| situation.is_start && !by_checkout.contains_key(&here.root))
    {
        let repo = here.open()?;
        if let Some(head) = refs::resolve(&repo, "HEAD")? {
            open_lookup(&repo, head)?;
        }
    }
    Ok(findings)
}

/// What cannot be read in a moment is left to a process in the background.
fn open_lookup(repo: &Repo, head: ObjectId) -> Result<Lookup<'_>> {
    let lookup = Lookup::open(repo, head)?;
    if !lookup.is_whole {
        // Without that process, each call judges by the newest history.
        let _ = history_builder::start(repo, head);
    }
    Ok(lookup)
}

fn search(
    repo: &Repo,
    head: ObjectId,
    files: &Files,
    situation: &Situation,
) -> Result<Vec<Finding>> {
    let found = open_lookup(repo, head)?.find(&files.new, &files.moved_away)?;
    if found.is_empty() {
        return Ok(Vec::new());
    }
    // To untrack a file and then ignore it is an everyday step.
    let paths: Vec<_> = found.iter().map(|one| one.path.as_path()).collect();
    let ignored = checkout::ignored_among(repo, &paths)?;
    let objects = Objects::open(repo)?;
    let mut findings = Vec::new();
    for one in found.iter().filter(|one| !ignored.contains(&one.path)) {
        let subject = objects.subject(one.deleted_in)?;
        findings.push(judge(
            one,
            &subject,
            repo.root()?,
            !situation.is_before_a_tool(),
            situation.now,
        ));
    }
    Ok(findings)
}

fn written_by_command(situation: &Situation) -> impl Iterator<Item = &Path> {
    situation
        .script
        .effects
        .iter()
        .filter_map(|effect| match effect {
            Effect::Writes(path) => Some(path.as_path()),
            _ => None,
        })
}

fn checkouts_of_command(situation: &Situation) -> Vec<Checkout> {
    let mut folders: BTreeSet<&Path> = written_by_command(situation).map(paths::parent).collect();
    folders.extend(
        situation
            .changed_by_git
            .iter()
            .map(|checkout| checkout.root.as_path()),
    );
    folders.extend(
        situation
            .hook
            .call
            .places()
            .into_iter()
            .map(|(_, folder)| folder),
    );
    let found = folders
        .into_iter()
        .filter_map(|folder| Checkout::holding_near(folder, situation.here.as_slice()));
    let by_root: BTreeMap<_, _> = found
        .map(|checkout| (checkout.root.clone(), checkout))
        .collect();
    by_root.into_values().collect()
}

/// No hook can see these coming, so they are looked for among the files that have changed since the command began.
fn made_by_command(checkout: &Checkout, situation: &Situation) -> Result<Vec<Finding>> {
    let repo = checkout.open()?;
    let mut candidates: BTreeSet<PathBuf> = match situation.new_files.get(&checkout.root) {
        Some(new_files) => new_files.iter().cloned().collect(),
        None => {
            let changes = Status::read_to(&repo, Depth::Readable)?.changes;
            changes
                .into_iter()
                .filter(|change| change.is_new())
                .map(|change| change.path)
                .collect()
        }
    };
    // A command that also commits has made its files part of the new HEAD.
    let mut old_head = situation
        .before
        .as_ref()
        .and_then(|before| before.head)
        .filter(|_| situation.here.as_ref() == Some(checkout));
    if let Some(StoredId(old)) = old_head
        && let Some(head) = refs::resolve(&repo, "HEAD")?
    {
        let objects = Objects::open(&repo)?;
        let may_move_head = situation
            .script
            .runs_git(&["checkout", "merge", "pull", "rebase", "reset", "switch"]);
        if !may_move_head || objects.parents(head)? == [old] {
            let committed = objects.diff_commits(old, head)?.into_iter();
            candidates.extend(
                committed
                    .filter(|file| file.is_addition())
                    .map(|file| file.path),
            );
        } else {
            old_head = None;
        }
    }
    let since = situation
        .before
        .as_ref()
        .and_then(|before| before.since.checked_sub(COARSEST_TIME).ok());
    let mut files = Files::default();
    for path in candidates {
        let file = checkout.root.join(&path);
        let is_fresh = files::stat(&file)?.is_some_and(|meta| {
            meta.is_file() && since.is_none_or(|since| meta.changed_at() >= since)
        });
        if is_fresh && files.new.len() < MOST_FILES {
            files.new.push((
                path,
                input::read(&file, likeness::LARGEST).unwrap_or_default(),
            ));
        }
    }
    if files.new.is_empty() {
        return Ok(Vec::new());
    }
    for effect in &situation.script.effects {
        if let Effect::Moves(path) | Effect::Removes(path) = effect {
            files
                .moved_away
                .extend(path.strip_prefix(&checkout.root).ok());
        }
    }
    match old_head
        .map(|head| head.0)
        .or(refs::resolve(&repo, "HEAD")?)
    {
        Some(head) => search(&repo, head, &files, situation),
        None => Ok(Vec::new()),
    }
}

fn judge(
    found: &Resurrection,
    subject: &str,
    root: &Path,
    has_happened: bool,
    now: Timestamp,
) -> Finding {
    let file = root.join(&found.path);
    let deed = if has_happened {
        "the command has brought back"
    } else {
        "this would bring back"
    };
    let how = match found.resemblance {
        Resemblance::Content { percent } if found.path != found.deleted => {
            format!(
                "{} as {}, a {percent}% copy",
                cite(&found.deleted),
                cite(&found.path)
            )
        }
        _ => cite(&found.deleted),
    };
    let fate = match &found.renamed_to {
        Some(new_name) => format!("renamed to {}", cite(new_name)),
        None => "deleted".into(),
    };
    let commit = abbreviate(found.deleted_in);
    let what = format!(
        "{deed} {how}. It was {fate} on {} in {commit} {}",
        day(found.deleted_at),
        cite(subject)
    );
    let way_out = format!(
        "Your picture of the tree may be out of date: see what took its place with `git show --stat {commit}`, and use \
         that. If it is meant to come back, the person can allow it for this branch:\n    git -C {} fresh allow --reason \
         'needed again' {}",
        quote(root),
        quote(paths::as_operand(&found.path))
    );
    let finding = Finding::new(Rule::Resurrection, &file, "", what, way_out);
    if found.resemblance == Resemblance::SamePath && LONG_AGO.has_passed(found.deleted_at, now) {
        return finding.at_most(Level::Warn);
    }
    finding
}
