//! `git fresh`: is this checkout the tree that the job believes it is?

mod args;
mod checkout;
mod facts;
mod finding;
mod inputs;
mod kind;
mod plan;
mod problem;
mod report;
mod survey;
mod verbs;
mod verdict;
mod wording;

pub use args::{Args, CheckArgs, ResetArgs, VerbArgs};
pub use checkout::{Checkout, Opened};
pub use inputs::{Inputs, Stdin};
pub use verbs::{
    Allow, Fix, NextStep, Reset, ResetReport, RunJob, TestInClone, Undo, WriteCatalog, check,
    next_steps,
};
pub use verdict::Verdict;
