//! What the command lines of all five commands share.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ColorChoice, Command, CommandFactory};

use crate::error::Arguments;
use crate::text::Tense;
use crate::ui::Style;

pub const INSTALL_MANUAL: &str = "install-manual";

// A doc comment here would become the description of each command.
#[derive(Args, Clone, Copy, Debug, Default)]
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
    pub color: Option<ColorChoice>,
    /// Print only changes and failures
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Print more detail
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

impl Flags {
    pub fn style(self) -> Style {
        Style {
            json: self.json,
            quiet: self.quiet,
            verbose: self.verbose,
            color: self.color,
        }
    }

    pub fn tense(self) -> Tense {
        if self.dry_run {
            Tense::Would
        } else {
            Tense::Did
        }
    }
}

/// Gives a command's own arguments, with those that all share.
pub fn command<A: CommandFactory>() -> Command {
    let install_manual = clap::Arg::new(INSTALL_MANUAL)
        .long(INSTALL_MANUAL)
        .value_name("PREFIX")
        .num_args(0..=1)
        .help("Install the man pages and shell completions of all five commands")
        .value_parser(clap::value_parser!(PathBuf))
        .value_hint(clap::ValueHint::DirPath);
    let command = Flags::augment_args(A::command()).arg(install_manual);
    let typed = command.get_name().replacen('-', " ", 1);
    command
        .version(env!("CARGO_PKG_VERSION"))
        .bin_name(typed)
        .disable_help_subcommand(true)
        .args_override_self(true)
        .max_term_width(100)
}

/// Gives the common flags that have no effect on a verb. They are accepted all the same.
fn flags_without_effect(command: &str, verb: &str) -> &'static [&'static str] {
    match (command, verb) {
        ("git-wt-guard", "hook") => &["dry_run", "yes", "json", "color", "quiet", "verbose"],
        ("git-upkeep", "status" | "log" | "show") | ("git-wt-guard", "check" | "log") => {
            &["dry_run", "yes"]
        }
        ("git-fresh", "check" | "fix" | "catalog" | "allow" | "test")
        | ("git-upkeep", "save")
        | ("git-wt-prune", "undo")
        | ("git-wt-guard", _) => &["yes"],
        _ => &[],
    }
}

/// As [`command`], where the help of each verb leaves out the common flags that have no effect on it. This takes longer,
/// since clap has to hand those flags down to every verb first.
pub fn command_for_help<A: CommandFactory>() -> Command {
    let mut command = command::<A>();
    command.build();
    let name = command.get_name().to_owned();
    command.mut_subcommands(|verb| {
        let hidden = flags_without_effect(&name, verb.get_name());
        verb.mut_args(|flag| {
            let is_hidden = flag.is_hide_set() || hidden.contains(&flag.get_id().as_str());
            flag.hide(is_hidden)
        })
    })
}

/// Takes `-n` out of a command line whose short flags have no values, also out of a bundle such as `-nv`.
pub fn without_dry_run(words: impl IntoIterator<Item = OsString>) -> Arguments {
    let mut words = words.into_iter();
    let mut kept = Vec::new();
    for word in words.by_ref() {
        match word.to_str() {
            Some("--") => {
                kept.push(word);
                break;
            }
            Some("--dry-run") => {}
            Some(bundle)
                if bundle.starts_with('-') && !bundle.starts_with("--") && bundle.contains('n') =>
            {
                let rest = bundle.replace('n', "");
                if rest != "-" {
                    kept.push(rest.into());
                }
            }
            _ => kept.push(word),
        }
    }
    Arguments(kept.into_iter().chain(words).map(Into::into).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_the_dry_run_goes_and_a_folder_of_that_name_stays() {
        let words = ["-n", "-nv", "--dry-run", "--relink", "one", "--", "-n"];
        let kept = without_dry_run(words.map(OsString::from));
        assert_eq!(kept.to_string(), " -v --relink one -- -n");
    }
}
