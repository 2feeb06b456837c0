//! Output that has to fit the screen: its width, and the pager for its length.

use std::io::{Write, stdout};
use std::path::Path;

use console::{Alignment, Term};

use super::output::Ui;
use crate::git::repo::Repo;
use crate::git::run::Git;
use crate::sys::child;

const USUAL_WIDTH: u16 = 80;

impl Ui {
    pub fn width(&self) -> usize {
        Term::stdout()
            .size_checked()
            .map_or(USUAL_WIDTH, |(_rows, columns)| columns)
            .into()
    }

    /// Prints a line of the report, which for a person is broken between words. Further lines start with `indent`.
    pub fn say_wrapped(&self, text: &str, indent: &str) {
        self.say(self.wrapped(text, indent));
    }

    /// Gives what [`Self::say_wrapped`] prints.
    pub fn wrapped(&self, text: &str, indent: &str) -> String {
        if !self.is_terminal() {
            return text.into();
        }
        let options = textwrap::Options::new(self.width())
            .subsequent_indent(indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::fill(text, options)
    }

    /// Prints a long report. A person reads it in the pager that git would use in `repo`.
    pub fn page(&self, text: &[u8], repo: Option<&Repo>) {
        if self.is_terminal() {
            let git = repo.map_or_else(|| Git::at(Path::new("/")), |repo| repo.common().git());
            let pager = git.args(["var", "GIT_PAGER"]).text().unwrap_or_default();
            if !pager.is_empty() && pager != "cat" && child::page(&pager, text).is_ok() {
                return;
            }
        }
        let _ = stdout().write_all(text);
    }
}

/// Cuts a line, which may be painted, where it would leave the screen.
pub fn cut_to_width(line: &str, width: usize) -> String {
    console::truncate_str(line, width, "…").into()
}

/// Cuts the middle out of a name, since those that agents make differ at their ends.
pub fn shorten_name(name: &str, width: usize) -> String {
    if console::measure_text_width(name) <= width {
        return name.into();
    }
    let backwards: String = name.chars().rev().collect();
    let end: String = console::truncate_str(&backwards, width / 2, "")
        .chars()
        .rev()
        .collect();
    cut_to_width(name, width - width / 2) + &end
}

/// As [`shorten_name`]. If that would make it look like one of `others`, the part in which they differ is kept instead.
pub fn shorten_among(name: &str, others: &[String], width: usize) -> String {
    let short = shorten_name(name, width);
    if short == name {
        return short;
    }
    let (start, end) = short.split_once('…').unwrap_or_default();
    let lookalikes = others
        .iter()
        .filter(|other| *other != name && other.starts_with(start) && other.ends_with(end));
    let in_common = |other: &String| {
        name.chars()
            .zip(other.chars())
            .take_while(|(a, b)| a == b)
            .count()
    };
    let Some(shared) = lookalikes.map(in_common).max() else {
        return short;
    };
    let start = cut_to_width(name, width / 3);
    let room = width - width_of(&start);
    let rest: String = name.chars().skip(shared.saturating_sub(room / 2)).collect();
    start + &cut_to_width(&rest, room)
}

pub fn width_of(text: &str) -> usize {
    console::measure_text_width(text)
}

/// Cuts a text, or fills it with blanks, to just this width.
pub fn pad_to_width(text: &str, width: usize) -> String {
    console::pad_str(&cut_to_width(text, width), width, Alignment::Left, None).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_that_differ_only_in_the_middle_stay_apart() {
        let names = [7, 20, 21].map(|number| {
            format!("refactor-payment-service-{number}-attempt-with-idempotency-keys")
        });
        let short = names.each_ref().map(|name| shorten_among(name, &names, 30));
        assert!(short.iter().all(|name| width_of(name) <= 30), "{short:?}");
        assert!(
            short[0].contains("-7-") && short[1].contains("-20-") && short[2].contains("-21-"),
            "{short:?}"
        );
    }
}
