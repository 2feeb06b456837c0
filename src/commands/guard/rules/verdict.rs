//! From the findings of all rules to one answer.

use super::finding::{Finding, Level};
use crate::agents::Answer;
use crate::commands::guard::events::EventKind;
use crate::commands::guard::memory::Notes;

/// A model's context is not to be filled with more findings of one kind than this.
const MOST_SHOWN: usize = 5;

pub struct Verdict {
    pub warnings: Vec<Finding>,
    /// The weightiest comes first.
    pub stops: Vec<Finding>,
    can_ask: bool,
}

impl Verdict {
    /// A question that the person has not said yes to is put again. Else a second try would pass unasked.
    pub fn of(mut findings: Vec<Finding>, notes: &Notes, can_ask: bool) -> Self {
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
        let mut verdict = Self {
            warnings: Vec::new(),
            stops: Vec::new(),
            can_ask,
        };
        for finding in findings {
            let is_approved = notes.approved.contains(&finding.topic);
            let is_repeat = verdict
                .stops
                .iter()
                .chain(&verdict.warnings)
                .any(|other| other.topic == finding.topic);
            match finding.level {
                _ if is_repeat => {}
                Level::Deny => verdict.stops.push(finding),
                Level::Ask if !is_approved => verdict.stops.push(finding),
                Level::Warn if !is_approved && !notes.told.contains(&finding.topic) => {
                    verdict.warnings.push(finding)
                }
                Level::Ask | Level::Warn | Level::Off => {}
            }
        }
        verdict.warnings.truncate(MOST_SHOWN);
        verdict
    }

    pub fn stop(&self) -> Option<(EventKind, Answer)> {
        let is_question = self.stops.first()?.level == Level::Ask;
        let label = if is_question && self.can_ask {
            "git wt-guard asks"
        } else {
            "git wt-guard: DENIED"
        };
        let shown = self.stops.iter().take(MOST_SHOWN);
        let mut lines: Vec<_> = shown
            .map(|finding| format!("{label} {}", finding.explanation()))
            .collect();
        if self.stops.len() > MOST_SHOWN {
            lines.push(format!(
                "There are {} more like these.",
                self.stops.len() - MOST_SHOWN
            ));
        }
        if is_question && self.can_ask {
            return Some((EventKind::Asked, Answer::Ask(lines.join("\n"))));
        }
        lines.push("Do not reach the same end in another way. If it is needed, tell the person what you read here.".into());
        Some((EventKind::Denied, Answer::Deny(lines.join("\n"))))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::super::finding::Rule;
    use super::*;

    fn finding(level: Level) -> Finding {
        Finding::new(
            Rule::Live,
            Path::new("/w"),
            "",
            "it is in use".into(),
            "Wait.".into(),
        )
        .at_most(level)
    }

    fn kind(level: Level, notes: &Notes, can_ask: bool) -> Option<EventKind> {
        Some(Verdict::of(vec![finding(level)], notes, can_ask).stop()?.0)
    }

    #[test]
    fn a_question_is_a_denial_where_nobody_can_be_asked() {
        let notes = Notes::default();
        assert_eq!(kind(Level::Ask, &notes, true), Some(EventKind::Asked));
        assert_eq!(kind(Level::Ask, &notes, false), Some(EventKind::Denied));
        assert_eq!(kind(Level::Warn, &notes, true), None);
    }

    #[test]
    fn only_a_yes_ends_a_question_and_nothing_ends_a_denial() {
        let topic = finding(Level::Ask).topic;
        let told = Notes {
            told: vec![topic.clone()],
            ..Notes::default()
        };
        assert_eq!(kind(Level::Ask, &told, true), Some(EventKind::Asked));
        assert!(
            Verdict::of(vec![finding(Level::Warn)], &told, true)
                .warnings
                .is_empty()
        );
        let approved = Notes {
            approved: vec![topic],
            ..Notes::default()
        };
        assert_eq!(kind(Level::Ask, &approved, true), None);
        assert_eq!(kind(Level::Deny, &approved, true), Some(EventKind::Denied));
    }
}
