//! What a person sees before being asked: who borrows from whom.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::wording::{Wording, tone};
use crate::borrowing::chain::Health;
use crate::commands::alternates::cases::Cases;
use crate::health::borrowers::Case;
use crate::text::show;
use crate::ui::{Tone, Ui};

const ABOUT_GITS_ERROR: &str = "\
Where git says \"unable to normalize alternate object path\", nothing is corrupt: the clone reads its
objects from another repository, and that one is no longer where the clone expects it.";

pub fn show_overview(cases: &Cases, wording: &Wording, ui: &Ui) {
    if let Some(release) = &cases.release {
        let roots: Vec<_> = release.roots.iter().map(|root| show(root)).collect();
        ui.say(format!(
            "looked for borrowers of {} under {}",
            wording.name(&release.folder),
            roots.join(", ")
        ));
    }
    if !ui.is_terminal() || ui.is_quiet() {
        return;
    }
    let shown: Vec<_> = cases
        .list
        .iter()
        .filter(|case| wording.is_worth_showing(case, ui))
        .collect();
    Tree {
        wording,
        ui,
        by_lender: BTreeMap::new(),
    }
    .show(&shown);
    if shown
        .iter()
        .any(|case| case.audit.chain.stores(Health::Gone).next().is_some())
    {
        ui.say(format!("\n{}\n", ui.paint(Tone::Dim, ABOUT_GITS_ERROR)));
    }
}

struct Tree<'a> {
    wording: &'a Wording<'a>,
    ui: &'a Ui,
    /// The borrowers that are still to be shown, by the store of their first lender.
    by_lender: BTreeMap<&'a Path, Vec<&'a Case>>,
}

impl<'a> Tree<'a> {
    fn show(mut self, cases: &[&'a Case]) {
        let mut borrowing = HashSet::new();
        for case in cases {
            let store = case.borrower.store.as_path();
            match case
                .audit
                .chain
                .own_links()
                .find(|link| link.resolved != store)
            {
                Some(link) => {
                    self.by_lender.entry(&link.resolved).or_default().push(case);
                    borrowing.insert(store);
                }
                None => self.show_case(case, "", ""),
            }
        }
        while let Some(top) = self.next_top(&borrowing) {
            let mut line = self.ui.paint(Tone::Strong, &self.wording.lender(top));
            if !top.exists() {
                line += &self.ui.paint(Tone::Bad, " (gone)");
            }
            self.ui.say(line);
            self.show_borrowers_of(top, "");
        }
    }

    /// The lenders that borrow nothing come first. What is left then is a circle.
    fn next_top(&self, borrowing: &HashSet<&Path>) -> Option<&'a Path> {
        let mut lenders = self.by_lender.keys().copied();
        lenders
            .clone()
            .find(|store| !borrowing.contains(store))
            .or(lenders.next())
    }

    fn show_borrowers_of(&mut self, store: &Path, indent: &str) {
        let borrowers = self.by_lender.remove(store).unwrap_or_default();
        for (position, case) in borrowers.iter().enumerate() {
            let is_last = position + 1 == borrowers.len();
            let (twig, below) = if is_last {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            let below = format!("{indent}{below}");
            self.show_case(case, &format!("{indent}{twig}"), &below);
            self.show_borrowers_of(&case.borrower.store, &below);
        }
    }

    fn show_case(&self, case: &Case, twig: &str, below: &str) {
        let Self { wording, ui, .. } = self;
        let names: Vec<_> = case
            .borrower
            .repos
            .iter()
            .map(|repo| wording.name(repo.home()))
            .collect();
        let state = case.state();
        let mut line = format!(
            "{twig}{}  {}",
            names.join(", "),
            ui.paint(tone(state), &state.to_string())
        );
        if !state.is_healthy() {
            line += &format!(": {}", wording.why(case));
        }
        ui.say(line);
        for detail in wording.details(case, ui) {
            ui.say(format!("{below}  {}", ui.paint(Tone::Dim, &detail)));
        }
    }
}
