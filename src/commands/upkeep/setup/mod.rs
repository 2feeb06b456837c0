//! `setup`: the hook for each agent, the manual and the schedule. It notes what it adds, and can take that out again.

mod report;
mod step;
mod verb;

pub use verb::Setup;
