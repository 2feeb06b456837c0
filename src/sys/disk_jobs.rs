//! Threads for jobs that mostly wait for the disk, such as deleting a tree. One thread to a core leaves it idle.

use rayon::{Scope, ThreadPoolBuilder};

/// A job holds a folder open for each level of its tree, and macOS lets a process open only 256 files.
const ON_FEW_CORES: usize = 8;

/// Runs `work`, which spawns up to `count` jobs, and waits for those.
pub fn scope<'a>(count: usize, work: impl FnOnce(&Scope<'a>)) {
    let threads = rayon::current_num_threads().max(ON_FEW_CORES).min(count);
    match ThreadPoolBuilder::new().num_threads(threads).build() {
        Ok(pool) => pool.in_place_scope(work),
        // We may start no more threads, so the jobs share those that we have.
        Err(_) => rayon::in_place_scope(work),
    }
}
