//! Checkpoints: the state of a worktree that lives on, saved around an agent's steps or by hand.

mod log;
mod removed;
mod save;
mod selection;
mod survey;
mod switch;
mod thinning;

pub use log::{Checkpoints, UnreadableRecord};
pub use removed::mark_removed_by;
pub use save::{Request, after_our_step, loss_since, save};
pub use switch::are_turned_off;
pub use thinning::{due, tidy};
