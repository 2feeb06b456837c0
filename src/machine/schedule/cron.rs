//! One line in the user's crontab. All other lines stay byte for byte.

use bstr::ByteSlice;

use super::job::Job;
use super::tool;
use crate::error::{Error, Hint, Result};
use crate::sys::write;
use crate::text::quote;

/// This ends our line. To the shell it is a comment.
const TAG: &str = " # git upkeep setup";
/// Cron refuses a longer command, or cuts it short.
const LONGEST_COMMAND: usize = 998;

pub fn line_for(job: &Job) -> Result<String> {
    let command = job
        .words()
        .into_iter()
        .map(quote_for_cron)
        .collect::<Vec<_>>()
        .join(" ")
        + TAG;
    if command.len() > LONGEST_COMMAND {
        return Err(
            Error::new("the job is too long for a line of a crontab").hint(Hint::NameOtherRoot)
        );
    }
    Ok(format!("{} * * * * {command}\n", job.minute))
}

/// Gives the one word that means this text, once cron and then a plain `sh` have read it.
fn quote_for_cron(word: &str) -> String {
    if quote(word) == word && !word.contains('%') {
        return word.into();
    }
    let mut quoted = String::from("'");
    for c in word.chars() {
        match c {
            '\'' => quoted += r"'\''",
            // Cron would take it for a newline.
            '%' => quoted += r"\%",
            // The makes of cron differ on two backslashes in a row, so the quotes close and open again after each.
            '\\' => quoted += r"\''",
            other => quoted.push(other),
        }
    }
    quoted + "'"
}

/// Any failure but "there is none" is an error, since to go on would replace the user's crontab.
fn read() -> Result<Vec<u8>> {
    let output = tool::output("crontab", &["-l".as_ref()])?;
    // Only its words tell that case. The second form is that of BusyBox.
    let says = |words: &str| output.stderr.contains_str(words);
    let has_none = output.status.code() == Some(1)
        && (says("no crontab") || (says("crontab: can't open") && says("No such file")));
    if output.status.success() || has_none {
        return Ok(output.stdout);
    }
    Err(tool::failure("crontab", &output))
}

fn is_ours(line: &[u8]) -> bool {
    line.trim_end().ends_with(TAG.as_bytes()) && !line.trim_start().starts_with(b"#")
}

pub fn our_lines() -> Result<Vec<u8>> {
    Ok(read()?
        .lines_with_terminator()
        .filter(|line| is_ours(line))
        .flatten()
        .copied()
        .collect())
}

/// Makes `line` our only one. An empty one takes ours out.
pub fn set(line: &str) -> Result<()> {
    let old = read()?;
    let mut new: Vec<u8> = old
        .lines_with_terminator()
        .filter(|line| !is_ours(line))
        .flatten()
        .copied()
        .collect();
    if !line.is_empty() && new.last().is_some_and(|last| *last != b'\n') {
        new.push(b'\n');
    }
    new.extend(line.as_bytes());
    if new == old {
        return Ok(());
    }
    let scratch = write::scratch_folder()?;
    let file = scratch.path().join("crontab");
    write::replace(&file, &new)?;
    tool::run("crontab", &[file])
}
