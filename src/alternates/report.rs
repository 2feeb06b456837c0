//! The audit and the repairs as plain lines, as a tree for a terminal, or as JSON.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Case;
use super::args::Args;
use super::plan::{Repair, State};
use super::release::Release;
use super::survey::Check;
use super::survey::chain::{Health, Link, owner_of};
use super::survey::roots::REFLOGS;
use crate::error::Error;
use crate::git::refs;
use crate::sys::paths::{self, quote, show_bytes};
use crate::sys::words::{count, size};
use crate::ui::{Tone, Ui};

pub struct View<'a> {
    pub args: &'a Args,
    pub release: Option<&'a Release>,
    /// Folders and repositories that the search could not read.
    pub unreadable: &'a [(PathBuf, Error)],
    pub blockers: &'a [(PathBuf, Error)],
    pub ui: &'a Ui,
}

fn name(path: &Path) -> String {
    paths::show(paths::short(path))
}

fn lender(store: &Path) -> String {
    name(&owner_of(store))
}

fn tone(state: State) -> Tone {
    [
        Tone::Dim,
        Tone::Good,
        Tone::Warn,
        Tone::Warn,
        Tone::Bad,
        Tone::Bad,
    ][state as usize]
}

/// What is wrong with an entry, to follow "borrows from".
fn trouble(link: &Link) -> String {
    let stray = match link.raw.as_slice() {
        [.., b'\r'] => Some("ends in a carriage return"),
        [0xef, 0xbb, 0xbf, ..] => Some("starts with a byte order mark"),
        [b' ' | b'\t', ..] | [.., b' ' | b'\t'] => Some("has a blank at one end"),
        _ => None,
    };
    match (stray, link.health) {
        (_, Health::TooDeep) => {
            format!(
                "{}, which is more than the 6 links away that git follows",
                lender(&link.resolved)
            )
        }
        (Some(stray), _) => format!("'{}', an entry that {stray}", show_bytes(&link.raw)),
        (None, Health::NoStore) => {
            format!("{}, which is not a folder of objects", name(&link.resolved))
        }
        _ => format!("{}, which is gone", lender(&link.resolved)),
    }
}

fn some_of(names: &[String], ui: &Ui) -> String {
    let shown = if ui.flags.verbose {
        names.len()
    } else {
        names.len().min(8)
    };
    let names: Vec<_> = names.iter().map(|name| refs::short(name)).collect();
    let more = if names.len() > shown {
        format!(" and {} more", names.len() - shown)
    } else {
        String::new()
    };
    names[..shown].join(", ") + &more
}

impl Case {
    fn why(&self) -> String {
        let (facts, check) = (&self.facts, self.facts.check.as_ref());
        let cut = facts
            .chain
            .links
            .iter()
            .find(|link| link.is_dead() || link.health == Health::TooDeep);
        let live = facts
            .chain
            .own()
            .filter(|link| link.health == Health::Live)
            .map(|link| lender(&link.resolved));
        let from = cut.map_or_else(|| live.collect::<Vec<_>>().join(" and "), trouble);
        let missing = check.map_or(0, |check| check.missing.len());
        match (
            self.state,
            &facts.temp_lender,
            check.and_then(|check| check.careless.as_ref()),
        ) {
            (State::Unknown, ..) => facts
                .failure
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default(),
            (State::SelfContained, ..) => "borrows nothing".into(),
            (State::AtRisk, Some(temp), _) => {
                format!("borrows from {}, which is in a temp folder", lender(temp))
            }
            (State::AtRisk, _, Some(careless)) => {
                format!(
                    "borrows objects that the refs of {} no longer reach",
                    lender(careless)
                )
            }
            (State::Stale, ..) => format!("names {from}, but needs nothing from there"),
            (State::Broken, ..) if from.is_empty() => {
                format!(
                    "borrows nothing, yet at least {} missing",
                    count(missing, "object")
                )
            }
            (State::Broken, ..) if missing == 0 => {
                format!(
                    "borrows from {from}, and its own borrower {} lacks objects",
                    facts
                        .needy_borrower
                        .as_deref()
                        .map(name)
                        .unwrap_or_default()
                )
            }
            (State::Broken, ..) => format!(
                "borrows from {from}; at least {} missing",
                count(missing, "object")
            ),
            _ => format!("borrows from {from}"),
        }
    }

    fn has_a_cure(&self, args: &Args) -> bool {
        self.repair.is_some() && (self.recovery.still_missing.is_empty() || args.fetch)
    }

    fn action(&self, view: &View) -> &'static str {
        match &self.outcome {
            Some(Ok(done)) if done.left.is_none() => "repaired",
            Some(_) => "failed",
            None if view.ui.flags.dry_run && self.has_a_cure(view.args) => "would-repair",
            None => "none",
        }
    }

    fn state_now(&self) -> State {
        self.outcome
            .as_ref()
            .and_then(|outcome| outcome.as_ref().ok())
            .map_or(self.state, |done| done.state)
    }

    /// The latest walk that found holes.
    fn holes(&self) -> Option<&Check> {
        let left = self
            .outcome
            .as_ref()
            .and_then(|outcome| outcome.as_ref().ok()?.left.as_ref());
        left.or(self.facts.check.as_ref())
            .filter(|check| !check.broken.is_empty() && self.state_now() == State::Broken)
    }

    /// Where the objects are, and what was done or would be.
    fn details(&self, view: &View) -> Vec<String> {
        let (ui, mut lines) = (view.ui, Vec::new());
        // A mirror is gone by the time anybody reads this.
        let place = |donor: &PathBuf| {
            if super::apply::is_mirror(donor) {
                "the remote".into()
            } else {
                lender(donor)
            }
        };
        lines.extend(
            self.recovery
                .donors
                .iter()
                .map(|donor| format!("found objects at {}", place(donor))),
        );
        match (&self.outcome, self.repair) {
            (Some(Ok(done)), _) => {
                lines.push(done.what.clone());
                lines.extend(
                    done.backup
                        .iter()
                        .filter(|_| ui.flags.verbose)
                        .map(|backup| format!("the old file is {}", name(backup))),
                );
            }
            (None, Some(repair)) if self.has_a_cure(view.args) => {
                let what = match repair {
                    Repair::DropDeadEntries => "remove the dead entry",
                    Repair::Recover if view.args.relink => "point the entry there",
                    Repair::Recover if !self.recovery.still_missing.is_empty() => "try the remotes",
                    _ => "make it self-contained",
                };
                lines.push(format!(
                    "would {what}{}",
                    if self.cost > 0 {
                        format!(", copying up to {}", size(self.cost))
                    } else {
                        String::new()
                    }
                ));
            }
            _ => {}
        }
        if let Some(check) = self
            .holes()
            .filter(|_| !self.recovery.still_missing.is_empty())
        {
            lines.push(format!("not whole: {}", some_of(&check.broken, ui)));
            lines.extend(
                (!check.whole_branches.is_empty())
                    .then(|| format!("whole: {}", some_of(&check.whole_branches, ui))),
            );
            if check.broken.iter().all(|name| name.starts_with(REFLOGS)) {
                lines.push("if those old entries can go: `git reflog expire --stale-fix --expire=never --expire-unreachable=never --all`".into());
            }
            let more = if view.args.fetch {
                ""
            } else {
                ", or --fetch from a remote that has them"
            };
            lines.push(format!(
                "no donor has all the objects; try --search DIR on a backup or another clone{more}"
            ));
        }
        lines
    }

    fn json(&self, path: &Path, view: &View) -> Value {
        let found_at = self
            .recovery
            .donors
            .first()
            .filter(|donor| !super::apply::is_mirror(donor));
        let entry = |link: &Link| {
            let found_at =
                found_at.filter(|_| link.is_dead() || !self.facts.chain.own().any(Link::is_dead));
            json!({"raw": paths::text(&paths::from_bytes(&link.raw)), "resolved": paths::text(&link.resolved), "live": !link.is_dead(), "found_at": found_at.map(|store| paths::text(store))})
        };
        let done = self
            .outcome
            .as_ref()
            .and_then(|outcome| outcome.as_ref().ok());
        json!({
            "path": paths::text(path),
            "state": self.state.name(),
            "action": self.action(view),
            "entries": self.facts.chain.own().map(entry).collect::<Vec<_>>(),
            "state_after": self.state_now().name(),
            "depth": self.facts.check.as_ref().map(|check| if check.deep { "deep" } else { "quick" }),
            "message": self.why(),
            "not_whole": self.holes().map_or(&[][..], |check| &check.broken),
            "whole_branches": self.holes().map(|check| &check.whole_branches),
            "backup": done.and_then(|done| done.backup.as_deref()).map(paths::text),
            "error": self.outcome.as_ref().and_then(|outcome| outcome.as_ref().err()).map(ToString::to_string),
        })
    }
}

impl View<'_> {
    fn is_of_interest(&self, case: &Case) -> bool {
        match self.release {
            _ if self.ui.flags.verbose
                || case.state == State::Unknown
                || case.outcome.is_some() =>
            {
                true
            }
            Some(_) => case.repair.is_some(),
            None => case.state != State::SelfContained || !self.args.all,
        }
    }

    /// What a person sees before being asked: who borrows from whom.
    pub(super) fn before(&self, cases: &[Case]) {
        let ui = self.ui;
        if let Some(release) = self.release {
            let roots: Vec<_> = release.roots.iter().map(|root| paths::show(root)).collect();
            ui.say(format!(
                "looked for borrowers of {} under {}",
                name(&release.dir),
                roots.join(", ")
            ));
        }
        if !ui.is_terminal() || ui.flags.quiet {
            return;
        }
        let mut by_lender = BTreeMap::<&Path, Vec<&Case>>::new();
        for case in cases.iter().filter(|case| self.is_of_interest(case)) {
            match case
                .facts
                .chain
                .own()
                .find(|link| link.resolved != case.borrower.store)
            {
                Some(link) => by_lender.entry(&link.resolved).or_default().push(case),
                None => self.branch(case, "", ""),
            }
        }
        let borrowers: HashSet<&Path> = by_lender
            .values()
            .flatten()
            .map(|case| case.borrower.store.as_path())
            .collect();
        // Lenders that borrow nothing come first; what is left then is a cycle.
        while let Some(top) = by_lender
            .keys()
            .find(|store| !borrowers.contains(*store))
            .or(by_lender.keys().next())
            .copied()
        {
            let gone = if top.exists() {
                String::new()
            } else {
                ui.paint(Tone::Bad, " (gone)")
            };
            ui.say(format!("{}{gone}", ui.paint(Tone::Strong, &lender(top))));
            self.tree(top, "", &mut by_lender);
        }
        if cases.iter().any(|case| {
            self.is_of_interest(case)
                && case
                    .facts
                    .chain
                    .links
                    .iter()
                    .any(|link| link.health == Health::Gone)
        }) {
            let plainly = "Where git says \"unable to normalize alternate object path\", nothing is corrupt: the clone reads its\n\
                           objects from another repository, and that one is no longer where the clone expects it.";
            ui.say(format!("\n{}\n", ui.paint(Tone::Dim, plainly)));
        }
    }

    fn tree<'c>(
        &self,
        store: &Path,
        indent: &str,
        by_lender: &mut BTreeMap<&'c Path, Vec<&'c Case>>,
    ) {
        let children = by_lender.remove(store).unwrap_or_default();
        for (index, case) in children.iter().enumerate() {
            let (twig, below) = if index + 1 == children.len() {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            self.branch(
                case,
                &format!("{indent}{twig}"),
                &format!("{indent}{below}"),
            );
            self.tree(&case.borrower.store, &format!("{indent}{below}"), by_lender);
        }
    }

    fn branch(&self, case: &Case, twig: &str, below: &str) {
        let ui = self.ui;
        let names: Vec<_> = case
            .borrower
            .repos
            .iter()
            .map(|repo| name(&repo.path()))
            .collect();
        let why = if case.state.is_healthy() {
            String::new()
        } else {
            format!(": {}", case.why())
        };
        ui.say(format!(
            "{twig}{}  {}{why}",
            names.join(", "),
            ui.paint(tone(case.state), case.state.name())
        ));
        case.details(self)
            .iter()
            .for_each(|line| ui.say(format!("{below}  {}", ui.paint(Tone::Dim, line))));
    }

    /// Prints the outcome, and returns the exit status.
    pub(super) fn after(&self, cases: &[Case]) -> u8 {
        let ui = self.ui;
        let rows = || {
            cases.iter().flat_map(|case| {
                case.borrower
                    .repos
                    .iter()
                    .map(move |repo| (case, repo.path()))
            })
        };
        for (case, path) in rows().filter(|(case, _)| self.is_of_interest(case)) {
            let in_tree = ui.is_terminal() && !ui.flags.quiet && case.outcome.is_none();
            let is_hushed = ui.flags.quiet && case.state.is_healthy() && case.outcome.is_none();
            if !in_tree && !is_hushed {
                let heading = if ui.is_terminal() && case.outcome.is_some() {
                    case.action(self)
                } else {
                    case.state.name()
                };
                let why = if ui.is_terminal() && case.outcome.is_some() {
                    String::new()
                } else {
                    format!(": {}", case.why())
                };
                ui.line(format!(
                    "{} {}{why}",
                    ui.paint(tone(case.state_now().max(State::Borrowing)), heading),
                    name(&path)
                ));
                case.details(self)
                    .iter()
                    .for_each(|line| ui.line(format!("  {line}")));
            }
            case.facts
                .failure
                .iter()
                .flat_map(|error| &error.hints)
                .for_each(|hint| ui.hint(hint));
            if let Some(Err(error)) = &case.outcome {
                ui.error(&Error {
                    message: format!("cannot repair {}: {error}", name(&path)),
                    ..error.clone()
                });
            }
        }
        for (path, error) in self.unreadable {
            ui.line(format!(
                "{} {}: {error}",
                ui.paint(Tone::Bad, "unknown"),
                name(path)
            ));
            error.hints.iter().for_each(|hint| ui.hint(hint));
        }
        self.blockers.iter().for_each(|(_, error)| ui.error(error));

        let is_settled = |case: &Case| match self.release {
            Some(_) => {
                case.state != State::Unknown
                    && (case.repair.is_none() || case.state_now() == State::SelfContained)
            }
            None => case.state_now().is_healthy() && !matches!(case.outcome, Some(Err(_))),
        };
        let ok =
            cases.iter().all(is_settled) && self.unreadable.is_empty() && self.blockers.is_empty();
        let number = |test: &dyn Fn(&Case) -> bool| rows().filter(|(case, _)| test(case)).count();
        let in_state = |state| {
            number(&|case| case.state == state)
                + if state == State::Unknown {
                    self.unreadable.len()
                } else {
                    0
                }
        };
        let mut counts: Vec<_> = State::ALL
            .iter()
            .map(|state| (state.name(), in_state(*state)))
            .collect();
        counts.extend(
            ["repaired", "would-repair", "failed"]
                .map(|action| (action, number(&|case| case.action(self) == action))),
        );
        let (deep, walked) = (
            number(&|case| case.facts.check.as_ref().is_some_and(|check| check.deep)),
            number(&|case| case.facts.check.is_some()),
        );
        let depth = match (deep, walked - deep) {
            (0, 0) => String::new(),
            (0, _) => " (quick check; --deep walks all history)".into(),
            (_, 0) => " (deep check)".into(),
            (deep, quick) => format!(" (deep check of {deep}, quick check of {quick})"),
        };
        let total = rows().count() + self.unreadable.len();
        let parts: Vec<_> = counts
            .iter()
            .filter(|(_, n)| *n > 0)
            .map(|(what, n)| format!("{n} {}", what.replace("would-repair", "to repair")))
            .collect();
        ui.say(format!(
            "{}{}{}{depth}",
            count(total, "repository"),
            if total > 0 { ": " } else { "" },
            parts.join(", ")
        ));
        if let Some(release) = self.release {
            let dir = name(&release.dir);
            if ok {
                ui.say(format!("{dir} can be moved or deleted"))
            } else {
                ui.line(format!("do not move {dir} yet"))
            }
        } else if ui.flags.dry_run && cases.iter().any(|case| case.has_a_cure(self.args)) {
            let words = std::env::args_os()
                .skip(1)
                .filter(|word| word != "-n" && word != "--dry-run")
                .map(|word| format!(" {}", quote(word)));
            ui.hint(format!(
                "to repair, run without -n: `git alternates-fix{}`",
                words.collect::<String>()
            ));
        }

        ui.json(|| {
            let unknown = |(path, error): &(PathBuf, Error)| {
                json!({"path": paths::text(path), "state": "unknown", "action": "none", "entries": [], "state_after": "unknown", "message": error.message})
            };
            let repos: Vec<_> = rows().map(|(case, path)| case.json(&path, self)).chain(self.unreadable.iter().map(unknown)).collect();
            let summary: serde_json::Map<_, _> = [("repos", total)].iter().chain(&counts).map(|(key, n)| (key.replace('-', "_"), json!(n))).collect();
            let release = self.release.map(|release| {
                let blockers = self.blockers.iter().map(|(path, error)| json!({"path": paths::text(path), "message": error.message}));
                let roots: Vec<_> = release.roots.iter().map(|root| paths::text(root)).collect();
                json!({"dir": paths::text(&release.dir), "roots": roots, "blockers": blockers.collect::<Vec<_>>()})
            });
            json!({"ok": ok, "repos": repos, "summary": summary, "release": release})
        });
        u8::from(!ok)
    }
}
