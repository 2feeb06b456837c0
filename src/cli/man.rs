//! One man page for a command and all its verbs, from the clap definition.

use std::io;

use clap::Command;
use clap_mangen::Man;
use roff::{Roff, roman};

pub fn page(command: &Command) -> io::Result<String> {
    let source = format!("git-upkeep {}", env!("CARGO_PKG_VERSION"));
    let man = Man::new(command.clone())
        .source(source)
        .manual("Git Manual");
    let mut page =
        render(|out| man.render_title(out))? + &render(|out| man.render_name_section(out))?;

    let mut text = Roff::new();
    text.control("SH", ["SYNOPSIS"]);
    let usage = command.clone().render_usage().to_string();
    verbatim(
        &mut text,
        usage
            .trim_start_matches("Usage: ")
            .lines()
            .map(|line| line.strip_prefix("       ").unwrap_or(line)),
    );
    page += &text.to_roff();
    page += &render(|out| man.render_description_section(out))?;
    page += &render(|out| man.render_options_section(out))?;

    if command.has_subcommands() {
        page += ".SH VERBS\n";
    }
    for verb in command.get_subcommands() {
        let about = verb
            .get_long_about()
            .or(verb.get_about())
            .map(ToString::to_string)
            .unwrap_or_default();
        page += &Roff::new()
            .control("SS", [verb.get_name()])
            .text([roman(about)])
            .to_roff();
        // `check` takes the options that stand above.
        if verb.get_name() != "check" {
            let man = Man::new(verb.clone().disable_help_flag(true));
            page += &render(|out| man.render_options_section(out))?.replace(".SH OPTIONS\n", "");
        }
    }

    // The long help ends in sections of the form "Title:" and indented lines.
    let mut text = Roff::new();
    let sections = command
        .get_after_long_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    let mut lines = sections.lines().peekable();
    while let Some(title) = lines.next() {
        text.control("SH", [title.trim_end_matches(':').to_uppercase().as_str()]);
        let body =
            std::iter::from_fn(|| lines.next_if(|line| line.is_empty() || line.starts_with(' ')));
        verbatim(
            &mut text,
            body.map(|line| line.strip_prefix("  ").unwrap_or(line)),
        );
    }
    Ok(page + &text.to_roff())
}

fn verbatim<'a>(text: &mut Roff, lines: impl Iterator<Item = &'a str>) {
    text.control("nf", [])
        .text([roman(lines.collect::<Vec<_>>().join("\n").trim_end())])
        .control("fi", []);
}

/// One part, without the preamble that clap_mangen repeats before each.
fn render(part: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<String> {
    let mut out = Vec::new();
    part(&mut out)?;
    let text = String::from_utf8_lossy(&out);
    Ok(if text.contains("\n.TH ") {
        text.into()
    } else {
        text.replacen(&Roff::new().render(), "", 1)
    })
}
