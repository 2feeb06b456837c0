//! Questions. The default answer to each changes nothing, and so does one that cannot be read.

use std::fs::File;
use std::io::{IsTerminal, stderr, stdin};

use console::Term;
use dialoguer::{Confirm, Select};

use super::output::Ui;
use super::screen::cut_to_width;
use crate::sys::child::with_hidden_cursor;

/// It is answered with yes or no.
pub struct Question(pub String);

#[derive(Debug, PartialEq)]
pub enum Answer {
    No,
    Yes,
}

impl Ui {
    pub fn has_person_to_ask(&self) -> bool {
        stdin().is_terminal() || stderr().is_terminal()
    }

    pub fn ask(&self, question: &Question) -> Answer {
        if confirm(&question.0) {
            Answer::Yes
        } else {
            Answer::No
        }
    }

    /// Lets a person choose one of `items`, each of which is cut to one line of the screen.
    pub fn pick<'a, T: std::fmt::Display>(&self, prompt: &str, items: &'a [T]) -> Option<&'a T> {
        const MOST_LINES: usize = 12;
        // The list puts a mark before each line.
        let width = self.width().saturating_sub(3);
        let lines = items
            .iter()
            .map(|item| cut_to_width(&item.to_string(), width));
        let list = Select::new()
            .with_prompt(prompt)
            .items(lines)
            .default(0)
            .max_length(MOST_LINES)
            .report(false);
        items.get(with_hidden_cursor(|| list.interact_on_opt(&terminal())).ok()??)
    }

    /// Offers steps to a person who is reading the report. The first choice is to do nothing, and gives `None`.
    pub fn menu<'a, T: std::fmt::Display>(&self, steps: &'a [T]) -> Option<&'a T> {
        if steps.is_empty() || !self.is_terminal() || !stdin().is_terminal() || self.is_quiet() {
            return None;
        }
        let menu = Select::new()
            .with_prompt("Next")
            .item("Leave it as it is")
            .items(steps)
            .default(0)
            .report(false);
        match with_hidden_cursor(|| menu.interact_on_opt(&terminal())) {
            Ok(Some(position @ 1..)) => steps.get(position - 1),
            _ => None,
        }
    }
}

fn confirm(text: &str) -> bool {
    let question = Confirm::new().with_prompt(text).default(false);
    matches!(
        with_hidden_cursor(|| question.interact_on_opt(&terminal())),
        Ok(Some(true))
    )
}

/// Gives the person's terminal, also when stderr goes to a file.
fn terminal() -> Term {
    let open = || File::options().read(true).write(true).open("/dev/tty");
    if !stderr().is_terminal()
        && let (Ok(read), Ok(write)) = (open(), open())
    {
        return Term::read_write_pair(read, write);
    }
    Term::stderr()
}
