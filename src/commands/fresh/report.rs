//! A verdict as plain lines, or for a terminal.

use super::finding::Finding;
use super::kind::{Code, FindingKind};
use super::problem::Problem;
use super::verdict::Verdict;
use crate::commands::verb::Report;
use crate::error::Hint;
use crate::git::abbreviate;
use crate::ui::{Tone, Ui};

/// So many rows of one finding are shown without `-v`.
const ROWS_SHOWN: usize = 8;

impl Report for Verdict {
    fn show(&self, ui: &Ui) {
        if ui.is_terminal() {
            show_to_a_person(self, ui);
            return;
        }
        if let Some(head) = self.head {
            ui.say(format!("head={}", head.0));
        }
        show_plain(self, &self.findings, ui);
        if self.exit == 0 {
            ui.say(ui.paint(Tone::Good, "OK"));
        }
    }

    fn exit_status(&self) -> u8 {
        self.exit
    }
}

/// Shows some of a verdict's findings, with no line before or after them.
pub fn show_findings(verdict: &Verdict, findings: &[Finding], ui: &Ui) {
    if !ui.is_terminal() {
        show_plain(verdict, findings, ui);
        return;
    }
    for finding in heaviest_first(findings, ui) {
        show_with_mark(finding, ui);
    }
}

/// Gives one line for each finding, to show while the rest of the check goes on.
pub fn preview(verdict: &Verdict) -> Vec<String> {
    let findings = verdict
        .findings
        .iter()
        .map(|finding| format!("  • {}", finding.message()));
    let good_news = verdict.good_news.iter().map(|news| format!("  ✓ {news}"));
    good_news.chain(findings).collect()
}

/// Whether only the start of some list is shown.
pub fn is_abridged(verdict: &Verdict, ui: &Ui) -> bool {
    verdict
        .findings
        .iter()
        .any(|finding| abridged_rows(finding, ui).1 > 0)
}

/// Gives the rows to show, and the number of those that are left out.
fn abridged_rows(finding: &Finding, ui: &Ui) -> (Vec<String>, usize) {
    let mut rows = finding.problem.rows();
    let shown = if ui.is_verbose() {
        usize::MAX
    } else {
        ROWS_SHOWN
    };
    (rows.by_ref().take(shown).collect(), rows.count())
}

fn show_plain(verdict: &Verdict, findings: &[Finding], ui: &Ui) {
    let head = verdict
        .head
        .map(|head| head.0.to_string())
        .unwrap_or_default();
    let mut last_line = String::new();
    for finding in findings {
        if !finding.is_fault() {
            ui.warn(message_with_rows(finding, ui));
            ui.hints(&finding.hint);
            continue;
        }
        let line = finding.problem.fail_line(&head);
        if line != last_line {
            ui.line(format!("{} {line}", ui.paint(Tone::Bad, "FAIL:")));
        }
        last_line = line;
        if matches!(finding.kind(), FindingKind::Dirty | FindingKind::Missing) {
            // Job wrappers read stdout, where only these two faults list their paths.
            for row in finding.problem.rows() {
                ui.line(row);
            }
            ui.note(finding.message());
        } else if finding.code() != Code::CannotVerify {
            // A `cannot verify` line has the message in it already.
            ui.note(message_with_rows(finding, ui));
        }
        ui.hints(&finding.hint);
    }
}

fn message_with_rows(finding: &Finding, ui: &Ui) -> String {
    let (mut lines, left_out) = abridged_rows(finding, ui);
    lines.insert(0, finding.message());
    if left_out > 0 {
        lines.push(format!("and {left_out} more"));
    }
    lines.join("\n  ")
}

/// The heaviest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Alarming,
    Noteworthy,
    Calm,
    Nothing,
}

impl Weight {
    fn of(finding: &Finding) -> Self {
        if finding.problem.is_calm() {
            Self::Calm
        } else if finding.is_fault() {
            Self::Alarming
        } else {
            Self::Noteworthy
        }
    }

    fn mark(self, ui: &Ui) -> String {
        match self {
            Self::Alarming => ui.paint(Tone::Bad, "✗"),
            Self::Noteworthy => ui.paint(Tone::Warn, "!"),
            Self::Calm => ui.paint(Tone::Calm, "•"),
            Self::Nothing => ui.paint(Tone::Good, "✓"),
        }
    }
}

fn heaviest_first<'a>(findings: &'a [Finding], ui: &Ui) -> Vec<&'a Finding> {
    let mut shown: Vec<_> = findings
        .iter()
        .filter(|finding| finding.is_fault() || !ui.is_quiet())
        .collect();
    shown.sort_by_key(|finding| Weight::of(finding));
    shown
}

fn show_to_a_person(verdict: &Verdict, ui: &Ui) {
    let mut summary: Vec<_> = verdict.good_news.iter().map(ToString::to_string).collect();
    let mut listed = Vec::new();
    for finding in heaviest_first(&verdict.findings, ui) {
        match as_remark(finding) {
            Some(remark) if !ui.is_verbose() => summary.push(remark),
            _ => listed.push(finding),
        }
    }
    if let Some(head) = verdict.head {
        let weight = listed
            .first()
            .map_or(Weight::Nothing, |finding| Weight::of(finding));
        let branch = ui.paint(
            Tone::Strong,
            verdict.branch.as_deref().unwrap_or("detached HEAD"),
        );
        let commit = ui.paint(Tone::Dim, &abbreviate(head.0));
        summary.insert(0, format!("{} {branch} {commit}", weight.mark(ui)));
        ui.say(summary.join(" · "));
    }
    for finding in listed {
        show_with_mark(finding, ui);
    }
}

/// Gives the short form of a warning that fits on the one line of a healthy tree.
fn as_remark(finding: &Finding) -> Option<String> {
    match finding.kind() {
        _ if finding.is_fault() => None,
        FindingKind::NoUpstream
            if finding
                .hint
                .as_ref()
                .is_none_or(|hint| *hint == Hint::SetUpstream) =>
        {
            Some("no upstream to compare with".into())
        }
        FindingKind::Offline if matches!(finding.problem, Problem::ReusedAnswer { .. }) => {
            Some(finding.message())
        }
        FindingKind::Offline => Some("offline".into()),
        FindingKind::BaseMoved => Some(finding.message()),
        _ => None,
    }
}

fn show_with_mark(finding: &Finding, ui: &Ui) {
    ui.line(format!(
        "  {} {}",
        Weight::of(finding).mark(ui),
        finding.message()
    ));
    let (rows, left_out) = abridged_rows(finding, ui);
    for row in rows {
        ui.line(format!("      {row}"));
    }
    if left_out > 0 {
        ui.line(ui.paint(
            Tone::Dim,
            &format!("      and {left_out} more (-v lists all)"),
        ));
    }
    if let Some(hint) = &finding.hint {
        ui.say(ui.paint(Tone::Dim, &format!("    → {hint}")));
    }
}
