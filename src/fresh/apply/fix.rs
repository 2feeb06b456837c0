//! `fix` and `catalog`: the remedies that discard nothing.

use serde_json::json;

use super::{check_again, stop, tell, unreachable, with_lock};
use crate::error::{Error, Result};
use crate::fresh::args::Network;
use crate::fresh::catalog;
use crate::fresh::survey::Checkout;
use crate::fresh::survey::remote::{self, Base, Tip, Upstream};
use crate::git::objects::{Difference, EntryKind, Objects};
use crate::git::refs::{self, Edit};
use crate::git::status::Status;
use crate::git::{ObjectId, abbreviate, operation};
use crate::rescue::snapshot;
use crate::sys::duration::Duration;
use crate::sys::paths::{self, show};
use crate::sys::{files, words};
use crate::ui::Ui;

pub fn run(checkout: &Checkout, network: &Network, ui: &Ui) -> Result<u8> {
    with_lock(checkout, "fix", Duration::Seconds(0), ui, |_| {
        let (repo, (head, commit)) = (&checkout.repo, checkout.head()?);
        let answer = remote::ask(checkout, head.branch.as_deref(), Base::NotWanted, network)?;
        if let Some(why) = answer.unreachable {
            return stop(checkout, unreachable(&why), ui);
        }
        let mut actions = Vec::new();
        if let Upstream::At(tip) = answer.upstream
            && tip.commit != commit
            && operation::unfinished(repo)?.is_none()
            && fast_forward(checkout, commit, &tip, ui.flags.dry_run)?
        {
            let verb = ui.tense("fast-forwarded", "would fast-forward");
            actions.push(format!(
                "{verb} {} from {} to {}",
                head.branch.unwrap_or_default(),
                abbreviate(commit),
                abbreviate(tip.commit)
            ));
        }
        if files::exists(&checkout.root.join(catalog::PATH)) && !catalog::is_tracked(repo)? {
            catalog::write(repo, ui.flags.dry_run)?;
            actions.push(format!(
                "{} the catalog",
                ui.tense("rebuilt", "would rebuild")
            ));
        }
        actions.iter().for_each(|action| tell(action, ui));
        check_again(checkout, None, network, json!({"actions": actions}), ui)
    })
}

/// Returns whether HEAD was only behind.
fn fast_forward(checkout: &Checkout, head: ObjectId, tip: &Tip, dry_run: bool) -> Result<bool> {
    let repo = &checkout.repo;
    let objects = Objects::open(repo)?;
    if !objects.has(tip.commit) {
        return if dry_run {
            Ok(true)
        } else {
            Err(not_fetched(tip))
        };
    }
    if !objects.is_ancestor(head, tip.commit)? {
        return Ok(false);
    }
    // Git's own refusal does not cover hidden edits, what a lossy filter calls clean, or a submodule that becomes a file.
    let status = Status::read(repo)?;
    let ours = snapshot::unreproducible(repo, &status)?;
    let incoming = if ours.is_empty() && status.submodules.is_empty() {
        Vec::new()
    } else {
        objects.diff_commits(head, tip.commit)?
    };
    let overwrites = |file: &&Difference| match file.new {
        Some(new) if new.kind == EntryKind::Commit => false,
        Some(_)
            if status
                .submodules
                .iter()
                .any(|(dir, _)| dir.starts_with(&file.path) || file.path.starts_with(dir)) =>
        {
            true
        }
        _ => ours.contains(&file.path) && files::exists(&checkout.root.join(&file.path)),
    };
    if let Some(file) = incoming.iter().find(overwrites) {
        return Err(Error::new(format!(
            "{} changes {}, and so would overwrite your version",
            tip.name,
            show(&file.path)
        ))
        .hint("nothing was changed; commit it, or move it out of the way"));
    }
    if !dry_run {
        let options = [
            "--quiet",
            "--ff-only",
            "--no-overwrite-ignore",
            "--no-autostash",
            "--no-squash",
        ];
        let merge = repo
            .git()
            .may_fetch()
            .env("GIT_REFLOG_ACTION", "git fresh fix")
            .arg("merge")
            .args(options);
        merge
            .arg(tip.commit.to_string())
            .run()
            .map_err(|error| error.hint("nothing was changed; move what is in the way"))?;
        // The branch now holds these commits, so no forced push can lose them.
        refs::update(
            repo,
            "git fresh fix",
            &Vec::from_iter(tip.tracking.clone().map(|name| Edit::Set(name, tip.commit))),
        )?;
    }
    Ok(true)
}

pub fn not_fetched(tip: &Tip) -> Error {
    Error::new(format!(
        "the new commits of {} could not be fetched",
        tip.name
    ))
    .hint("raise --timeout, or see why with `git fetch`")
}

pub fn catalog_only(checkout: &Checkout, ui: &Ui) -> Result<u8> {
    let (listed, head) = (
        catalog::write(&checkout.repo, ui.flags.dry_run)?,
        checkout.head()?.1,
    );
    ui.say(format!(
        "{} {}: {} at {}",
        ui.tense("wrote", "would write"),
        catalog::PATH,
        words::count(listed, "file"),
        abbreviate(head)
    ));
    ui.json(|| json!({"ok": true, "path": paths::text(&checkout.root.join(catalog::PATH)), "head": head.to_string(), "files": listed}));
    Ok(0)
}
