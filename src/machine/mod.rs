//! What we keep on this machine apart from any repository: the agents' hooks, the schedule, and the logs about them.

pub mod action;
pub mod added;
pub mod failed_checkpoints;
pub mod hooks;
pub mod logs;
pub mod notifier;
pub mod programs;
pub mod runs;
pub mod schedule;
pub mod self_test;
