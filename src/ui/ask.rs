//! Questions. The default answer to each changes nothing, and so does one that cannot be read.

use std::io::{IsTerminal, stderr, stdin};

use console::Term;
use dialoguer::{Confirm, MultiSelect, Select};

use super::Ui;
use crate::sys::child::with_hidden_cursor;

/// The person's terminal, also when stderr goes to a file.
fn terminal() -> Term {
    let tty = || {
        std::fs::File::options()
            .read(true)
            .write(true)
            .open("/dev/tty")
    };
    match (stderr().is_terminal(), tty(), tty()) {
        (false, Ok(read), Ok(write)) => Term::read_write_pair(read, write),
        _ => Term::stderr(),
    }
}

impl Ui {
    /// Whether there is a person to ask, who has not answered already with `-y`.
    pub fn will_ask(&self) -> bool {
        !self.flags.yes && !self.flags.dry_run && (stdin().is_terminal() || stderr().is_terminal())
    }

    /// Whether to go ahead: yes where we do not ask.
    pub fn confirm(&self, question: &str) -> bool {
        let ask = || {
            Confirm::new()
                .with_prompt(question)
                .default(false)
                .interact_on_opt(&terminal())
        };
        !self.will_ask() || matches!(with_hidden_cursor(ask), Ok(Some(true)))
    }

    /// Offers steps to a person who is reading the report. `None` is the first choice: do nothing.
    pub fn menu(&self, steps: &[&str]) -> Option<usize> {
        if steps.is_empty()
            || !(self.will_ask() && self.is_terminal() && stdin().is_terminal())
            || self.flags.quiet
        {
            return None;
        }
        let menu = Select::new()
            .with_prompt("Next")
            .item("Leave it as it is")
            .items(steps)
            .default(0)
            .report(false);
        with_hidden_cursor(|| menu.interact_on_opt(&terminal()))
            .ok()??
            .checked_sub(1)
    }

    /// Which of `items` to go on with: all of them where we do not ask.
    pub fn checklist(&self, prompt: &str, items: &[String]) -> Vec<usize> {
        if !self.will_ask() || items.len() < 2 {
            return (0..items.len()).collect();
        }
        let list = MultiSelect::new()
            .with_prompt(prompt)
            .items(items)
            .defaults(&vec![true; items.len()])
            .report(false);
        with_hidden_cursor(|| list.interact_on_opt(&terminal()))
            .ok()
            .flatten()
            .unwrap_or_default()
    }
}
