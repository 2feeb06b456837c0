//! Findings as text: a line for each in a log, and a few of each kind for a person.

use crate::error::Hint;
use crate::health::finding::{Finding, Severity};
use crate::sys::paths;
use crate::sys::working_dir::WorkingDir;
use crate::text::{count, listed, show};
use crate::ui::{Tone, Ui};

/// So many of a kind are named without `-v`.
const MOST_NAMED: usize = 5;

/// A finding, with what is said of it: its own message, or what `mend` does about it.
pub struct Item<'a> {
    pub finding: &'a Finding,
    pub text: String,
}

pub fn show_findings<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    cwd: &WorkingDir,
    ui: &Ui,
) {
    let shown = findings
        .into_iter()
        .filter(|finding| finding.is_fault() || !ui.is_quiet());
    let item = |finding: &'a Finding| Item {
        finding,
        text: finding.message.clone(),
    };
    let items: Vec<_> = shown.map(item).collect();
    let label = |finding: &Finding| match finding.severity {
        Severity::Fault => ui.paint(Tone::Bad, "fault"),
        Severity::Warning => ui.paint(Tone::Warn, "warning"),
    };
    for line in lines_of(&items, label, |finding| finding.hint.as_ref(), cwd, ui) {
        ui.line(line);
    }
}

/// The items are sorted by their kind.
pub fn lines_of(
    items: &[Item],
    label: impl Fn(&Finding) -> String,
    hint: fn(&Finding) -> Option<&Hint>,
    cwd: &WorkingDir,
    ui: &Ui,
) -> Vec<String> {
    // A hint is never broken, since it is there to be pasted.
    let hint_line = |finding: &Finding| {
        hint(finding).map(|hint| format!("  {} {hint}", ui.paint(Tone::Calm, "hint:")))
    };
    let mut lines = Vec::new();
    if !ui.is_terminal() {
        for Item { finding, text } in items {
            lines.push(format!(
                "{} {} {}: {text}",
                label(finding),
                finding.kind,
                finding.path
            ));
            lines.extend(hint_line(finding));
        }
        return lines;
    }

    let group_of = |item: &Item| (item.finding.severity, item.finding.kind);
    for group in items.chunk_by(|a, b| group_of(a) == group_of(b)) {
        let first = group[0].finding;
        lines.push(format!(
            "{} {}",
            label(first),
            ui.paint(Tone::Strong, &first.kind.to_string())
        ));
        let named = if ui.is_verbose() {
            group
        } else {
            &group[..group.len().min(MOST_NAMED)]
        };
        for Item { finding, text } in named {
            let is_here = cwd.get() == Some(&finding.path);
            let seen_from = if is_here { &WorkingDir::NOWHERE } else { cwd };
            let line = format!(
                "  {}: {}",
                seen_from.show_briefly(&finding.path),
                with_short_paths(text, cwd)
            );
            lines.push(ui.wrapped(&line, "    "));
            // The closing line names `mend`, once for all that it can do.
            if finding.cure.is_none() {
                // The shell reads a `~` too, and a path that is in quotes keeps its start.
                lines.extend(
                    hint_line(finding)
                        .map(|line| with_short_paths(&format!("  {line}"), &WorkingDir::NOWHERE)),
                );
            }
        }
        if group.len() > named.len() {
            lines.push(ui.wrapped(
                &format!("  and {} more, which -v lists", group.len() - named.len()),
                "    ",
            ));
        }
    }
    lines
}

/// Has the paths in a text read from where the person stands, or from their home folder.
pub fn with_short_paths(text: &str, cwd: &WorkingDir) -> String {
    let mut text = format!(" {text}");
    for (folder, short) in [(cwd.get().map(Into::into), " "), (paths::home(), " ~/")] {
        if let Some(folder) = folder.filter(|folder| folder.parent().is_some()) {
            text = text.replace(&format!(" {}/", show(&folder)), short);
        }
    }
    text[1..].into()
}

/// Gives "2 faults and 1 warning", or `None` if there is neither.
pub fn count_findings(findings: &[Finding]) -> Option<String> {
    let faults = findings.iter().filter(|finding| finding.is_fault()).count();
    let numbers = [(faults, "fault"), (findings.len() - faults, "warning")].into_iter();
    let parts: Vec<_> = numbers
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun))
        .collect();
    (!parts.is_empty()).then(|| listed(&parts))
}
