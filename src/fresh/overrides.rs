//! `allow`: a ticket's permission to bring back a deleted path.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::args::AllowArgs;
use super::inputs::{in_worktree, ticket::Ticket};
use super::survey::Checkout;
use crate::error::{Error, Result};
use crate::git::repo::Repo;
use crate::sys::stored::{self, AnyPath};
use crate::sys::{input, paths, process};
use crate::ui::Ui;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Override {
    pub paths: Vec<AnyPath>,
    pub who: String,
    pub when: Timestamp,
    pub why: String,
    /// Where it was recorded. It holds in every worktree of the repository, since a ticket may go to any.
    pub worktree: AnyPath,
}

fn file(repo: &Repo, ticket: &Ticket) -> PathBuf {
    repo.ours("overrides")
        .join(format!("{}.jsonl", ticket.hash))
}

pub fn load(repo: &Repo, ticket: &Ticket) -> Result<Vec<Override>> {
    stored::load_log(&file(repo, ticket))
}

pub fn allow(checkout: &Checkout, args: &AllowArgs, ui: &Ui) -> Result<u8> {
    if args.reason.trim().is_empty() {
        return Err(Error::usage("--reason is empty").hint("say why the paths come back"));
    }
    let ticket = Ticket::new(input::read_argument(&args.ticket)?, &args.ticket)?;
    let allowed = args
        .paths
        .iter()
        .map(|path| in_worktree(checkout, &checkout.start, path).map(AnyPath));
    let record = Override {
        paths: allowed.collect::<Result<_>>()?,
        who: who(&checkout.repo),
        when: Timestamp::now(),
        why: args.reason.clone(),
        worktree: checkout.root.clone().into(),
    };
    if !ui.flags.dry_run {
        stored::append(&file(&checkout.repo, &ticket), &record)?;
    }
    for path in &record.paths {
        ui.say(format!(
            "{} {} for ticket {}",
            ui.tense("allowed", "would allow"),
            paths::show(path),
            &ticket.hash[..12]
        ));
    }
    let listed: Vec<_> = record.paths.iter().map(|path| paths::text(path)).collect();
    ui.json(|| json!({"ok": true, "ticket": ticket.hash, "paths": listed, "who": record.who, "when": record.when, "why": record.why}));
    Ok(0)
}

fn who(repo: &Repo) -> String {
    let identity = repo.git().args(["var", "GIT_COMMITTER_IDENT"]).text().ok();
    let person = identity.and_then(|line| Some(line[..=line.rfind('>')?].to_owned()));
    person.unwrap_or_else(|| format!("uid {}", process::our_user()))
}
