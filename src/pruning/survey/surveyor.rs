//! All that a survey of one repository goes by.

use std::path::Path;

use jiff::Timestamp;

use crate::git::repo::Repo;
use crate::history::merged::Prover;
use crate::pruning::policy::Policy;

pub struct Surveyor<'a> {
    pub repo: &'a Repo,
    pub policy: &'a Policy,
    pub prover: Prover<'a>,
    pub cwd: Option<&'a Path>,
    pub now: Timestamp,
    /// Whether it may start the clocks of missing folders.
    pub may_write: bool,
}
