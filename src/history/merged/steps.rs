//! What each commit of the base has changed. It is read once, however many branches are held against that commit.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::git::ObjectId;
use crate::git::objects::{Difference, Objects};

/// A commit that changes more files is not kept in memory.
const MOST_FILES: usize = 100;

/// The way from a commit's first parent to the commit.
pub struct Step {
    pub parent: ObjectId,
    pub changes: Vec<Difference>,
}

/// Any number of threads may use one.
#[derive(Default)]
pub struct Steps(Mutex<HashMap<ObjectId, Option<Arc<Step>>>>);

impl Steps {
    /// Gives `None` if the commit may have changed anything: it is large, or has no parent here to compare it with.
    pub fn to(&self, objects: &Objects, commit: ObjectId) -> Option<Arc<Step>> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(step) = known().get(&commit) {
            return step.clone();
        }
        let step = read(objects, commit).map(Arc::new);
        known().insert(commit, step.clone());
        step
    }
}

fn read(objects: &Objects, commit: ObjectId) -> Option<Step> {
    let parent = *objects.parents(commit).ok()?.first()?;
    let changes = objects.diff_commits(parent, commit).ok()?;
    (changes.len() <= MOST_FILES).then_some(Step { parent, changes })
}
