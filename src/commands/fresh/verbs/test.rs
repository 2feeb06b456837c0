//! `test`: runs a command in a clean clone, where no untracked or ignored file can make it pass.

use std::ffi::OsString;
use std::path::Path;

use serde::Serialize;

use super::{program, trial_clone};
use crate::commands::context::Context;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::verb::{Planned, Report, Verb};
use crate::error::{Error, Result};
use crate::git::run::forget_caller;
use crate::git::status::Status;
use crate::sys::{identity, write};
use crate::text::{ReportPath, count};
use crate::ui::Ui;

pub struct TestInClone<'a> {
    pub checkout: &'a Checkout,
    /// The clone is of HEAD, without the uncommitted changes.
    pub is_of_head: bool,
    pub words: &'a [OsString],
}

pub struct TestPlan {
    left_out: Vec<ReportPath>,
}

#[derive(Serialize)]
pub struct Tested {
    exit: u8,
    left_out: Vec<ReportPath>,
    /// Why the clone could not be deleted afterwards.
    #[serde(skip)]
    leftover: Option<Error>,
}

impl Verb for TestInClone<'_> {
    type Plan = TestPlan;
    type Report = Tested;

    fn plan(&mut self, _context: &Context) -> Result<Planned<Self>> {
        let status = Status::read(&self.checkout.repo)?;
        Ok(Planned::Go(TestPlan {
            left_out: status.untracked().map(ReportPath::from).collect(),
        }))
    }

    fn announce(&self, plan: &TestPlan, _context: &Context, ui: &Ui) {
        if !plan.left_out.is_empty() {
            ui.say(format!(
                "left out {}:",
                count(plan.left_out.len(), "untracked file")
            ));
        }
        for path in &plan.left_out {
            ui.say(format!("  {path}"));
        }
    }

    fn preview(&mut self, plan: TestPlan, _context: &Context) -> Result<Tested> {
        Ok(Tested {
            exit: 0,
            left_out: plan.left_out,
            leftover: None,
        })
    }

    fn apply(&mut self, plan: TestPlan, context: &Context) -> Result<Tested> {
        let scratch = write::scratch_folder()?;
        let name = self.checkout.root.file_name().unwrap_or("clone".as_ref());
        let exit = self.clone_and_run(&identity::resolve(scratch.path()).join(name), context);
        let leftover = write::remove(scratch.path()).err();
        Ok(Tested {
            exit: exit?,
            left_out: plan.left_out,
            leftover,
        })
    }
}

impl TestInClone<'_> {
    fn clone_and_run(&self, top: &Path, context: &Context) -> Result<u8> {
        let commit = if self.is_of_head {
            Some(self.checkout.head()?)
        } else {
            None
        };
        let spinner = context.activity.spinner("cloning");
        trial_clone::make(&self.checkout.repo, commit, top, context.now())?;
        drop(spinner);

        let folder = top.join(self.checkout.start_from_top());
        write::make_folders(&folder)?;
        let mut command = program::command(self.words, &folder)?;
        forget_caller(&mut command);
        program::run_to_end(&mut command)
    }
}

impl Report for Tested {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        if let Some(error) = &self.leftover {
            ui.warn(error);
        }
    }

    fn exit_status(&self) -> u8 {
        self.exit
    }
}
