//! The table that a person sees before being asked.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::commands::prune::facts::Facts;
use crate::commands::prune::plan::Ruling;
use crate::commands::prune::policy::Policy;
use crate::sys::paths;
use crate::text::{age, show, size};
use crate::ui::{Tone, Ui};

const HEADER: [&str; 5] = ["WORKTREE", "BRANCH", "IDLE", "SIZE", "VERDICT"];

pub fn show_table(repo: &Path, rulings: &[Ruling], policy: &Policy, now: Timestamp, ui: &Ui) {
    if !ui.is_terminal() || ui.is_quiet() || rulings.is_empty() {
        return;
    }
    let mut rows = Vec::new();
    for ruling in rulings {
        let mut row = describe(repo, &ruling.facts, now);
        // Each further reason gets a row of its own, which is otherwise empty.
        for verdict in verdicts(ruling, policy, now, ui) {
            row.push(verdict);
            rows.push(row);
            row = vec![String::new(); HEADER.len() - 1];
        }
    }
    let base = policy.base.name.as_deref().unwrap_or("none");
    ui.say(format!(
        "{} (base {base})",
        ui.paint(Tone::Strong, &show(repo))
    ));
    ui.table(&HEADER, rows);
}

fn describe(repo: &Path, facts: &Facts, now: Timestamp) -> Vec<String> {
    let branch = match (&facts.head.branch, facts.head.commit) {
        (Some(branch), _) => branch,
        (None, Some(_)) => "(detached)",
        (None, None) => "-",
    };
    let (idle, disk) = match &facts.contents {
        Some(contents) => (age(contents.last_used, now), size(contents.size)),
        None => ("-".into(), "-".into()),
    };
    vec![
        show(&as_seen_from(repo, &facts.root)),
        branch.into(),
        idle,
        disk,
    ]
}

fn as_seen_from(repo: &Path, root: &Path) -> PathBuf {
    if let Ok(inside) = root.strip_prefix(repo) {
        inside.into()
    } else if let Ok(beside) = root.strip_prefix(paths::parent(repo)) {
        Path::new("..").join(beside)
    } else {
        root.into()
    }
}

fn verdicts(ruling: &Ruling, policy: &Policy, now: Timestamp, ui: &Ui) -> Vec<String> {
    if ruling.goes {
        let verdict = if ruling.deletes_branch {
            "remove, with its branch"
        } else {
            "remove"
        };
        return vec![ui.paint(Tone::Good, verdict)];
    }
    let mut verdicts = Vec::new();
    for reason in &ruling.reasons {
        let mut verdict = format!(
            "{}: {}",
            ui.paint(Tone::Warn, reason.name()),
            reason.explain(policy, now)
        );
        if let Some(remedy) = reason.remedy() {
            verdict += &ui.paint(Tone::Dim, &format!(" ({remedy})"));
        }
        verdicts.push(verdict);
    }
    verdicts
}
