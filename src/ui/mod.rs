//! All terminal access: output, colour, tables, questions and progress.
//!
//! A failed write is ignored, so that a closed pipe never stops us halfway through a change.

mod ask;
mod progress;
mod table;

use std::io::{IsTerminal, Write, stderr, stdout};

use owo_colors::{OwoColorize, Style};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::git::settings::Settings;

// The flags of all four commands.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Common options")]
pub struct Flags {
    /// Show what would change, and write nothing
    #[arg(short = 'n', long, global = true)]
    pub dry_run: bool,
    /// Do not ask before changing anything
    #[arg(short, long, global = true)]
    pub yes: bool,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// When to use colour; outranks NO_COLOR and color.ui
    #[arg(long, global = true, value_name = "WHEN")]
    pub color: Option<clap::ColorChoice>,
    /// Print only changes and failures
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Print more detail
    #[arg(short, long, global = true)]
    pub verbose: bool,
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
    pub flags: Flags,
    color: clap::ColorChoice,
    /// The report goes to stderr, because stdout belongs to a command that we run.
    aside: bool,
}

impl Ui {
    pub fn new(flags: Flags) -> Self {
        let no_color = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let color = flags.color.unwrap_or(if no_color {
            clap::ColorChoice::Never
        } else {
            clap::ColorChoice::Auto
        });
        Self {
            flags,
            color,
            aside: false,
        }
    }

    /// Lets `color.ui` decide, where neither the flag nor `NO_COLOR` has.
    pub fn configure(&mut self, settings: &Settings) -> Result<()> {
        if self.flags.color.is_none() && self.color == clap::ColorChoice::Auto {
            self.color = match settings
                .text("color.ui")
                .map(|value| value.to_lowercase())
                .as_deref()
            {
                None | Some("auto") => clap::ColorChoice::Auto,
                Some("always") => clap::ColorChoice::Always,
                Some(value) if value != "never" && settings.is_on("color.ui")? => {
                    clap::ColorChoice::Auto
                }
                Some(_) => clap::ColorChoice::Never,
            };
        }
        Ok(())
    }

    pub fn verbose(&self) -> Self {
        Self {
            flags: Flags {
                verbose: true,
                ..self.flags.clone()
            },
            ..self.clone()
        }
    }

    pub fn step_aside(&mut self) {
        self.aside = true;
    }

    /// Whether a person reads the report, and gets the compact form.
    pub fn is_terminal(&self) -> bool {
        !self.flags.json
            && if self.aside {
                stderr().is_terminal()
            } else {
                stdout().is_terminal()
            }
    }

    pub fn paint(&self, tone: Tone, text: &str) -> String {
        self.paint_for(self.is_terminal(), tone, text)
    }

    fn paint_for(&self, terminal: bool, tone: Tone, text: &str) -> String {
        let capable = || terminal && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        if self.color == clap::ColorChoice::Never
            || (self.color == clap::ColorChoice::Auto && !capable())
        {
            return text.into();
        }
        let style = match tone {
            Tone::Good => Style::new().green(),
            Tone::Calm => Style::new().cyan(),
            Tone::Warn => Style::new().yellow(),
            Tone::Bad => Style::new().red().bold(),
            Tone::Dim => Style::new().dimmed(),
            Tone::Strong => Style::new().bold(),
        };
        text.style(style).to_string()
    }

    fn write(&self, text: &str) {
        let _ = if self.aside {
            writeln!(stderr(), "{text}")
        } else {
            writeln!(stdout(), "{text}")
        };
    }

    /// A line of the report that even `-q` prints.
    pub fn line(&self, text: impl AsRef<str>) {
        if !self.flags.json {
            self.write(text.as_ref());
        }
    }

    /// A line of the report.
    pub fn say(&self, text: impl AsRef<str>) {
        if !self.flags.quiet {
            self.line(text);
        }
    }

    /// Prints the document under `--json`. Returns whether it did.
    pub fn json(&self, body: impl FnOnce() -> Value) -> bool {
        if self.flags.json
            && let (Value::Object(mut document), Value::Object(body)) =
                (json!({"schema": 1}), body())
        {
            document.extend(body);
            self.write(&format!("{:#}", Value::Object(document)));
        }
        self.flags.json
    }

    /// JSON in somebody else's protocol.
    pub fn reply(&self, document: &Value) {
        self.write(&document.to_string());
    }

    fn labelled(&self, tone: Tone, label: &str, text: &str) {
        let _ = writeln!(
            stderr(),
            "{} {text}",
            self.paint_for(stderr().is_terminal(), tone, label)
        );
    }

    pub fn note(&self, text: impl AsRef<str>) {
        if !self.flags.quiet {
            self.labelled(Tone::Calm, "note:", text.as_ref());
        }
    }

    /// A change that even `-q` tells of, where stdout is kept for something else.
    pub fn event(&self, text: impl AsRef<str>) {
        let _ = writeln!(stderr(), "{}", text.as_ref());
    }

    pub fn warn(&self, text: impl AsRef<str>) {
        if !self.flags.quiet {
            self.labelled(Tone::Warn, "warning:", text.as_ref());
        }
    }

    pub fn hint(&self, text: impl AsRef<str>) {
        if !self.flags.quiet {
            self.labelled(Tone::Calm, " hint:", text.as_ref());
        }
    }

    /// The one place where errors are printed.
    pub fn error(&self, error: &Error) {
        self.labelled(Tone::Bad, "error:", &error.message);
        for hint in &error.hints {
            self.labelled(Tone::Calm, " hint:", hint);
        }
    }

    /// Picks the wording for what was done, or for what a dry run would do.
    pub fn tense<'a>(&self, done: &'a str, would: &'a str) -> &'a str {
        if self.flags.dry_run { would } else { done }
    }
}

pub fn error_json(error: &Error) -> Value {
    json!({"message": error.message, "hints": error.hints})
}
