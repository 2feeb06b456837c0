//! The table that a person sees before being asked.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;

use crate::pruning::facts::{Facts, FinishedBranch, MergeState, Presence};
use crate::pruning::plan::Ruling;
use crate::pruning::policy::Policy;
use crate::pruning::reason::Reason;
use crate::sys::paths;
use crate::text::{age, count, show, show_bytes, size};
use crate::ui::{Tone, Ui, cut_to_width, shorten_among, shorten_name, width_of};

/// The columns for the idle time and the size, with the gaps between all columns.
const FIXED_WIDTH: usize = 4 + 10 + 4 * 2;
/// This is enough for "remove: merged by ancestry".
const VERDICT_WIDTH: usize = 26;
/// With so much room, each reason is explained and has its flag.
const AMPLE_VERDICT_WIDTH: usize = 50;
const MOST_BRANCHES_NAMED: usize = 20;

pub fn show_table(
    repo: &Path,
    rulings: &[Ruling],
    branches: &[FinishedBranch],
    policy: &Policy,
    now: Timestamp,
    ui: &Ui,
) {
    if !ui.is_terminal() || ui.is_quiet() || (rulings.is_empty() && branches.is_empty()) {
        return;
    }
    let base = format!(" (base {})", policy.base.name().unwrap_or("none"));
    let title = shorten_name(
        &show(&paths::from_home(repo)),
        ui.width().saturating_sub(width_of(&base)),
    );
    ui.say(cut_to_width(
        &(ui.paint(Tone::Strong, &title) + &base),
        ui.width(),
    ));

    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for ruling in rulings {
        by_folder
            .entry(paths::parent(&ruling.facts.root))
            .or_default()
            .push(ruling);
    }
    let table = Table::fitting(rulings, policy, now, ui);
    for (folder, rulings) in by_folder {
        let place = show(&paths::as_seen_from(repo, folder)) + "/";
        let mut header = vec![
            shorten_name(&place, table.name_width),
            "BRANCH".into(),
            "IDLE".into(),
            "SIZE".into(),
            "VERDICT".into(),
        ];
        let mut rows: Vec<_> = rulings
            .into_iter()
            .map(|ruling| table.row(ruling))
            .collect();
        if rows.iter().all(|row| row[1].is_empty()) {
            rows.iter_mut()
                .chain([&mut header])
                .for_each(|row| drop(row.remove(1)));
        }
        ui.table(&Vec::from_iter(header.iter().map(String::as_str)), rows);
    }
    if !branches.is_empty() {
        let shown = if ui.is_verbose() {
            usize::MAX
        } else {
            MOST_BRANCHES_NAMED
        };
        let mut named: Vec<_> = branches
            .iter()
            .take(shown)
            .map(|branch| format!("{} ({})", show_bytes(branch.name.as_bytes()), branch.proof))
            .collect();
        named.extend(
            (branches.len() > shown).then(|| format!("and {} more", branches.len() - shown)),
        );
        ui.say_wrapped(
            &format!(
                "{} with no worktree: {}",
                count(branches.len(), "merged branch"),
                named.join(", ")
            ),
            "  ",
        );
    }
}

struct Table<'a> {
    names: Vec<String>,
    name_width: usize,
    branch_width: usize,
    explains_all: bool,
    policy: &'a Policy,
    now: Timestamp,
    ui: &'a Ui,
}

fn name_of(facts: &Facts) -> String {
    show_bytes(paths::name(&facts.root))
}

/// This is empty where the folder's name says it.
fn branch_of(facts: &Facts) -> String {
    let name = name_of(facts);
    match (&facts.head.branch, facts.head.commit) {
        (Some(branch), _) if branch.trim_start_matches("worktree-") != name => {
            show_bytes(branch.as_bytes())
        }
        (None, Some(_)) => "(detached)".into(),
        _ => String::new(),
    }
}

impl<'a> Table<'a> {
    fn fitting(rulings: &[Ruling], policy: &'a Policy, now: Timestamp, ui: &'a Ui) -> Self {
        let widest = |cell: fn(&Facts) -> String| {
            rulings
                .iter()
                .map(|ruling| width_of(&cell(&ruling.facts)))
                .max()
                .unwrap_or(0)
        };
        let (names, branches) = (widest(name_of), widest(branch_of));
        let room = ui
            .width()
            .saturating_sub(FIXED_WIDTH + VERDICT_WIDTH)
            .max(16);
        // The names come first, and leave the branches a third.
        let branch_width = branches.min((room / 3).max(room.saturating_sub(names)));
        Self {
            names: rulings
                .iter()
                .map(|ruling| name_of(&ruling.facts))
                .collect(),
            name_width: room - branch_width,
            branch_width,
            explains_all: ui.is_verbose()
                || ui.width() >= FIXED_WIDTH + names + branches + AMPLE_VERDICT_WIDTH,
            policy,
            now,
            ui,
        }
    }

    fn row(&self, ruling: &Ruling) -> Vec<String> {
        let facts = &ruling.facts;
        let (idle, disk) = match &facts.contents {
            Some(contents) => (age(contents.last_used, self.now), size(contents.size)),
            None => ("-".into(), "-".into()),
        };
        vec![
            shorten_among(&name_of(facts), &self.names, self.name_width),
            shorten_name(&branch_of(facts), self.branch_width),
            idle,
            disk,
            self.verdict(ruling),
        ]
    }

    fn verdict(&self, ruling: &Ruling) -> String {
        let facts = &ruling.facts;
        if ruling.goes {
            let why = match (&facts.presence, facts.merge) {
                (Presence::Unlisted { .. }, _) => "a leftover".into(),
                (Presence::Missing { .. }, _) => "its folder is gone".into(),
                (_, MergeState::InBase(proof)) => format!("merged {proof}"),
                (_, MergeState::OnAnotherRef) => "on another ref".into(),
                (_, MergeState::Unmerged) => "its commits stay".into(),
            };
            return format!("{}: {why}", self.ui.paint(Tone::Good, "remove"));
        }
        // The closing lines name the flags, so on a narrow screen a word is enough for the reasons that one lifts.
        let is_brief = |reason: &&Reason| {
            !self.explains_all
                && matches!(
                    reason,
                    Reason::Current
                        | Reason::Recent { .. }
                        | Reason::Dirty { .. }
                        | Reason::Ignored(_)
                        | Reason::Unmerged
                )
        };
        let (brief, explained): (Vec<_>, Vec<_>) = ruling.reasons.iter().partition(is_brief);
        let mut lines: Vec<_> = explained
            .into_iter()
            .map(|reason| self.explain(reason, facts))
            .collect();
        let mut words: Vec<_> = brief
            .iter()
            .map(|reason| self.ui.paint(Tone::Warn, reason.name()))
            .collect();
        words.extend(
            ruling
                .clears_caches
                .then(|| self.ui.paint(Tone::Good, "caches go")),
        );
        lines.extend((!words.is_empty()).then(|| words.join(", ")));
        lines.join("\n")
    }

    fn explain(&self, reason: &Reason, facts: &Facts) -> String {
        let why = match reason {
            Reason::Live(users) if !self.explains_all => users.briefly(),
            Reason::Unlisted if !self.explains_all => "not registered".into(),
            _ => reason.explain(facts.head.branch.as_deref(), self.policy, self.now),
        };
        let mut line = format!("{}: {why}", self.ui.paint(Tone::Warn, reason.name()));
        if let Some(remedy) = reason.remedy().filter(|_| self.explains_all) {
            line += &self.ui.paint(Tone::Dim, &format!(" ({remedy})"));
        }
        line
    }
}
