//! `show`: what undoing an entry would change.

use std::path::PathBuf;

use serde::Serialize;

use super::here::Here;
use super::operands;
use crate::commands::context::Context;
use crate::commands::verb::Report;
use crate::error::Result;
use crate::git::head::Head;
use crate::git::refs;
use crate::git::repo::Repo;
use crate::rescue::restore::comparison::{self, Effect};
use crate::rescue::restore::{Note, gaps_of, is_among};
use crate::rescue::snapshot::Extent;
use crate::rescue::timeline::Timeline;
use crate::text::{ReportPath, local_time};
use crate::ui::{Tone, Ui};

#[derive(Serialize)]
pub struct Shown {
    id: String,
    worktree: ReportPath,
    files: Vec<FileRow>,
    notes: Vec<Note>,
    #[serde(serialize_with = "as_text")]
    patch: Vec<u8>,
    #[serde(skip)]
    title: String,
    #[serde(skip)]
    remarks: Vec<String>,
    #[serde(skip)]
    repo: Repo,
}

#[derive(Serialize)]
struct FileRow {
    path: ReportPath,
    effect: Effect,
}

fn as_text<S: serde::Serializer>(patch: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(patch))
}

pub fn show(id: &str, typed: &[PathBuf], has_colour: bool, context: &Context) -> Result<Shown> {
    let here = Here::of_caller(context)?;
    let timeline = Timeline::read(&here.repo)?;
    let placed = here.find(&timeline, id)?;
    let (record, root) = (placed.record(), &placed.place.root);
    let wanted = operands::paths_in(root, typed, context)?;
    let entry = timeline
        .checkpoint_for_missing_folder(&placed.entry)
        .unwrap_or(&placed.entry);
    let contents = entry.contents(&here.repo, root)?;
    let mut worktree = placed
        .place
        .worktree(&here.repo)
        .map(Repo::trusted)
        .transpose()?;
    if contents.top().extent == Extent::SomeGitFiles {
        worktree = Some(here.repo.common());
    }
    let changes = comparison::compare(&here.repo, worktree.as_ref(), &contents, &wanted)?;

    let mut remarks = Vec::new();
    remarks.extend(
        record
            .loss
            .as_ref()
            .map(|loss| format!("Lost to {}: {}", loss.step.in_words(), loss.what())),
    );
    match &worktree {
        None => remarks.push(format!(
            "{} is gone, and would be rebuilt {} with these changes.",
            context.cwd.show_briefly(root),
            record.head()
        )),
        Some(worktree) if wanted.is_empty() && contents.top().extent == Extent::Whole => {
            remarks.extend(move_of_head(worktree, &record.head())?)
        }
        Some(_) => {}
    }
    if changes.is_empty() {
        remarks.push("No file would change.".into());
    }
    let time = local_time(record.created, context.now(), &context.clock.zone());
    Ok(Shown {
        id: record.id.clone(),
        worktree: root.into(),
        files: changes
            .iter()
            .map(|change| FileRow {
                path: change.path.as_path().into(),
                effect: change.effect(),
            })
            .collect(),
        notes: gaps_of(&contents, |path| is_among(path, &wanted)),
        patch: comparison::to_patch(&here.repo, &contents, &changes, has_colour)?,
        title: format!("{} {}, {time}: {}", record.kind, record.id, record.cause),
        remarks,
        repo: here.repo.clone(),
    })
}

pub fn move_of_head(worktree: &Repo, then: &Head) -> Result<Option<String>> {
    let now = refs::head(worktree)?;
    Ok((now != *then).then(|| format!("HEAD is {now}, and would be {then}.")))
}

impl Report for Shown {
    fn show(&self, ui: &Ui) {
        let mut lines = vec![ui.paint(Tone::Warn, &self.title)];
        lines.extend(self.remarks.iter().cloned());
        lines.extend(self.notes.iter().map(ToString::to_string));
        let mut text = Vec::new();
        if !ui.is_quiet() {
            text.extend(
                (lines.join("\n") + if self.patch.is_empty() { "\n" } else { "\n\n" }).into_bytes(),
            );
        }
        text.extend(&self.patch);
        ui.page(&text, Some(&self.repo));
    }
}
