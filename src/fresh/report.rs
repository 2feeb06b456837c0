//! A verdict as plain lines, for a terminal, or as JSON.

use clap::ValueEnum;
use serde_json::{Map, Value, json};

use super::args::Check;
use super::finding::{Finding, Kind, Verdict};
use crate::git::abbreviate;
use crate::sys::paths;
use crate::ui::{Tone, Ui};

/// How many paths of one finding a person is shown without `-v`.
const SHOWN: usize = 8;

/// Prints the verdict and returns its exit status.
pub fn verdict(verdict: &Verdict, ui: &Ui) -> u8 {
    verdict_with(verdict, json!({}), ui)
}

/// As [`verdict`], with more keys for the JSON.
pub fn verdict_with(verdict: &Verdict, more: Value, ui: &Ui) -> u8 {
    if !ui.json(|| document(verdict, more)) {
        findings(verdict, ui);
        if verdict.exit() == 0 && !ui.is_terminal() {
            ui.say(ui.paint(Tone::Good, "OK"));
        }
    }
    verdict.exit()
}

/// All but the closing `OK`.
pub fn findings(verdict: &Verdict, ui: &Ui) {
    if ui.is_terminal() {
        for_a_person(verdict, ui)
    } else {
        plain(verdict, ui)
    }
}

/// Whether a person is shown only the start of some list.
pub fn is_abridged(verdict: &Verdict, ui: &Ui) -> bool {
    !ui.flags.verbose
        && verdict
            .findings
            .iter()
            .any(|finding| finding.listed.len() > SHOWN)
}

fn document(verdict: &Verdict, more: Value) -> Value {
    let outcome = |check: &Check| {
        Some((
            check.to_possible_value()?.get_name().to_owned(),
            verdict.outcome(*check).into(),
        ))
    };
    let finding = |finding: &Finding| {
        json!({
            "code": finding.code(),
            "kind": finding.kind,
            "severity": if finding.is_fault() { "fault" } else { "warning" },
            "message": finding.message,
            "paths": finding.paths.iter().map(|path| paths::text(path)).collect::<Vec<_>>(),
            "hint": finding.hint,
        })
    };
    let mut document = json!({
        "ok": verdict.exit() == 0,
        "exit": verdict.exit(),
        "root": verdict.root.as_deref().map(paths::text),
        "head": verdict.head.map(|head| head.to_string()),
        "checks": Check::value_variants().iter().filter_map(outcome).collect::<Map<_, _>>(),
        "findings": verdict.findings.iter().map(finding).collect::<Vec<_>>(),
    });
    if let (Some(document), Value::Object(more)) = (document.as_object_mut(), more) {
        document.extend(more);
    }
    document
}

fn plain(verdict: &Verdict, ui: &Ui) {
    if let Some(head) = verdict.head {
        ui.say(format!("head={head}"));
    }
    let mut last = None;
    for finding in &verdict.findings {
        // Job wrappers read stdout, where only these two faults have ever listed their paths.
        let lists_on_stdout = matches!(finding.kind, Kind::Dirty | Kind::Missing);
        let aside = finding.listed.iter().filter(|_| !lists_on_stdout);
        let shown = if ui.flags.verbose { usize::MAX } else { SHOWN };
        let more = aside
            .clone()
            .count()
            .checked_sub(shown)
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more"));
        let text = aside
            .take(shown)
            .chain(&more)
            .fold(finding.message.clone(), |text, row| {
                format!("{text}\n  {row}")
            });
        if let Some(line) = &finding.fail {
            if last.replace(line) != Some(line) {
                ui.line(format!("{} {line}", ui.paint(Tone::Bad, "FAIL:")));
            }
            finding
                .listed
                .iter()
                .filter(|_| lists_on_stdout)
                .for_each(|row| ui.line(row));
            if !line.ends_with(&text) {
                ui.note(text);
            }
        } else {
            ui.warn(text);
        }
        finding.hint.iter().for_each(|hint| ui.hint(hint));
    }
}

fn for_a_person(verdict: &Verdict, ui: &Ui) {
    let weight = |finding: &Finding| match (finding.is_fault(), finding.kind.is_calm()) {
        (true, false) => (0, Tone::Bad, "✗"),
        (false, false) => (1, Tone::Warn, "!"),
        (_, true) => (2, Tone::Calm, "•"),
    };
    let mut findings: Vec<_> = verdict
        .findings
        .iter()
        .filter(|finding| finding.is_fault() || !ui.flags.quiet)
        .collect();
    findings.sort_by_key(|finding| weight(finding).0);
    let mut summary = verdict.well.clone();
    // Remarks about a healthy tree fit on its one line.
    findings.retain(|finding| {
        let remark = match finding.kind {
            _ if finding.is_fault() || ui.flags.verbose => return true,
            Kind::NoUpstream => "no upstream to compare with",
            Kind::Offline => "offline",
            Kind::BaseMoved => &finding.message,
            _ => return true,
        };
        summary.push(remark.into());
        false
    });

    if let Some(head) = verdict.head {
        let (_, tone, mark) = findings
            .first()
            .map_or((0, Tone::Good, "✓"), |worst| weight(worst));
        let name = ui.paint(
            Tone::Strong,
            verdict.branch.as_deref().unwrap_or("detached HEAD"),
        );
        summary.insert(
            0,
            format!(
                "{} {name} {}",
                ui.paint(tone, mark),
                ui.paint(Tone::Dim, &abbreviate(head))
            ),
        );
        ui.say(summary.join(" · "));
    }
    for finding in findings {
        let (_, tone, mark) = weight(finding);
        ui.line(format!("  {} {}", ui.paint(tone, mark), finding.message));
        let shown = if ui.flags.verbose { usize::MAX } else { SHOWN };
        finding
            .listed
            .iter()
            .take(shown)
            .for_each(|row| ui.line(format!("      {row}")));
        if finding.listed.len() > shown {
            ui.line(ui.paint(
                Tone::Dim,
                &format!(
                    "      and {} more (-v lists all)",
                    finding.listed.len() - shown
                ),
            ));
        }
        finding
            .hint
            .iter()
            .for_each(|hint| ui.say(ui.paint(Tone::Dim, &format!("    → {hint}"))));
    }
}
