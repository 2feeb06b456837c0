//! Lines of output, and their colour.
//!
//! A failed write is ignored, so that a closed pipe never stops us halfway through a change.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr, stdout};

use clap::ColorChoice;
use owo_colors::OwoColorize;

use crate::error::{Error, Hint, Result};
use crate::git::settings::Settings;

/// How the user wants to be told.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub json: bool,
    pub quiet: bool,
    pub verbose: bool,
    pub color: Option<ColorChoice>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Good,
    Calm,
    Warn,
    Bad,
    Dim,
    Strong,
}

#[derive(Clone)]
pub struct Ui {
    style: Style,
    /// What `color.ui` says.
    configured_color: ColorChoice,
    /// The report goes to stderr when stdout belongs to a command that we run.
    reports_on_stderr: bool,
}

impl Ui {
    pub fn new(mut style: Style) -> Self {
        if style.color.is_none()
            && std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        {
            style.color = Some(ColorChoice::Never);
        }
        Self {
            style,
            configured_color: ColorChoice::Auto,
            reports_on_stderr: false,
        }
    }

    /// Lets `color.ui` decide, where neither the flag nor `NO_COLOR` has.
    pub fn configure(&mut self, settings: &Settings) -> Result<()> {
        if self.style.color.is_some() {
            return Ok(());
        }
        let value = settings.text("color.ui").map(|value| value.to_lowercase());
        self.configured_color = match value.as_deref() {
            None | Some("auto") => ColorChoice::Auto,
            Some("always") => ColorChoice::Always,
            Some("never") => ColorChoice::Never,
            Some(_) if settings.is_on("color.ui")? => ColorChoice::Auto,
            Some(_) => ColorChoice::Never,
        };
        Ok(())
    }

    pub fn report_on_stderr(&mut self) {
        self.reports_on_stderr = true;
    }

    pub fn with_more_detail(&self) -> Self {
        let mut ui = self.clone();
        ui.style.verbose = true;
        ui
    }

    pub fn is_json(&self) -> bool {
        self.style.json
    }

    pub fn is_quiet(&self) -> bool {
        self.style.quiet
    }

    pub fn is_verbose(&self) -> bool {
        self.style.verbose
    }

    /// Whether a person reads the report, and gets the compact form.
    pub fn is_terminal(&self) -> bool {
        if self.style.json {
            return false;
        }
        if self.reports_on_stderr {
            stderr().is_terminal()
        } else {
            stdout().is_terminal()
        }
    }

    pub fn paint(&self, tone: Tone, text: &str) -> String {
        self.paint_for(self.is_terminal(), tone, text)
    }

    /// Whether the report is painted.
    pub fn has_colour(&self) -> bool {
        !self.style.json && self.uses_color(self.is_terminal())
    }

    fn uses_color(&self, is_terminal: bool) -> bool {
        match self.style.color.unwrap_or(self.configured_color) {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                is_terminal && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
            }
        }
    }

    fn paint_for(&self, is_terminal: bool, tone: Tone, text: &str) -> String {
        if !self.uses_color(is_terminal) {
            return text.into();
        }
        let plain = owo_colors::Style::new();
        let style = match tone {
            Tone::Good => plain.green(),
            Tone::Calm => plain.cyan(),
            Tone::Warn => plain.yellow(),
            Tone::Bad => plain.red().bold(),
            Tone::Dim => plain.dimmed(),
            Tone::Strong => plain.bold(),
        };
        text.style(style).to_string()
    }

    /// Prints where the report goes, whatever the style. This is for JSON.
    pub fn document(&self, text: impl Display) {
        if self.reports_on_stderr {
            self.stderr_line(text);
        } else {
            let _ = stdout().write_all(format!("{text}\n").as_bytes());
        }
    }

    /// Prints a line of the report that even `-q` shows.
    pub fn line(&self, text: impl Display) {
        if !self.style.json {
            self.document(text);
        }
    }

    /// Prints a line of the report.
    pub fn say(&self, text: impl Display) {
        if !self.style.quiet {
            self.line(text);
        }
    }

    /// Prints a line on stderr that even `-q` shows.
    pub fn stderr_line(&self, text: impl Display) {
        let _ = stderr().write_all(format!("{text}\n").as_bytes());
    }

    fn labelled(&self, tone: Tone, label: &str, text: impl Display) {
        let label = self.paint_for(stderr().is_terminal(), tone, label);
        self.stderr_line(format_args!("{label} {text}"));
    }

    pub fn note(&self, text: impl Display) {
        if !self.style.quiet {
            self.labelled(Tone::Calm, "note:", text);
        }
    }

    pub fn warn(&self, text: impl Display) {
        if !self.style.quiet {
            self.warn_even_if_quiet(text);
        }
    }

    pub fn warn_even_if_quiet(&self, text: impl Display) {
        self.labelled(Tone::Warn, "warning:", text);
    }

    pub fn hints<'a>(&self, hints: impl IntoIterator<Item = &'a Hint>) {
        if !self.style.quiet {
            for hint in hints {
                self.labelled(Tone::Calm, " hint:", hint);
            }
        }
    }

    pub fn error(&self, error: &Error) {
        self.labelled(Tone::Bad, "error:", error);
        for hint in error.hints() {
            self.labelled(Tone::Calm, " hint:", hint);
        }
    }
}
