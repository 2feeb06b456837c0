//! The hourly job that prunes and audits, and the three schedulers that can run it.

mod cron;
mod job;
mod launchd;
mod scheduler;
mod systemd;
mod tool;

pub use job::{Job, has_started_us};
pub use scheduler::{Schedule, Scheduler};
