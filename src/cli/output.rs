//! How a run ends: with its report or its error, as text or as one JSON document.

use serde::Serialize;

use crate::commands::verb::Report;
use crate::error::{Cannot, Error, Result};
use crate::ui::Ui;

/// The version of every JSON document. Within it, keys are only ever added.
const SCHEMA: u8 = 1;

#[derive(Serialize)]
struct Document<T> {
    schema: u8,
    ok: bool,
    #[serde(flatten)]
    fields: T,
}

#[derive(Serialize)]
struct FailedRun<'a> {
    exit: u8,
    error: &'a Error,
}

/// Shows a report, and returns its exit status.
pub fn finish<R: Report>(report: &R, ui: &Ui) -> Result<u8> {
    let status = report.exit_status();
    if !ui.is_json() || R::COMPLAINS_BESIDE_JSON {
        report.show(ui);
    }
    print_json(status, report, ui)?;
    Ok(status)
}

/// Shows an error, and returns its exit status.
pub fn fail(error: &Error, ui: &Ui) -> u8 {
    ui.error(error);
    fail_in_json(error, ui)
}

/// As [`fail`], for an error that has been shown in other words.
pub fn fail_in_json(error: &Error, ui: &Ui) -> u8 {
    let exit = error.exit_status();
    // An error is only text, which can always be encoded.
    let _ = print_json(exit, FailedRun { exit, error }, ui);
    exit
}

fn print_json(status: u8, fields: impl Serialize, ui: &Ui) -> Result<()> {
    if ui.is_json() {
        let document = Document {
            schema: SCHEMA,
            ok: status == 0,
            fields,
        };
        ui.document(serde_json::to_string_pretty(&document).cannot("encode the report")?);
    }
    Ok(())
}
