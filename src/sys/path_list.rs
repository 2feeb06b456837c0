//! A list of paths that takes no more memory than its text, since a caller may give us millions.

use std::path::Path;

use super::paths;

/// Each path is followed by a NUL, which no path holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PathList(Vec<u8>);

impl PathList {
    /// Adds a path. An empty one, and one that repeats the last, is left out.
    pub fn push(&mut self, path: &Path) {
        if !path.as_os_str().is_empty() && self.iter().next_back() != Some(path) {
            self.0.extend_from_slice(paths::bytes(path));
            self.0.push(0);
        }
    }

    /// Gives the paths in order, each once.
    pub fn sorted(&self) -> Self {
        let mut paths: Vec<_> = self.iter().collect();
        paths.sort_unstable();
        paths.into_iter().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Path> {
        let parts = self.0.split(|byte| *byte == 0);
        parts.filter(|part| !part.is_empty()).map(paths::from_bytes)
    }
}

impl<P: AsRef<Path>> FromIterator<P> for PathList {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        let mut list = Self::default();
        for path in paths {
            list.push(path.as_ref());
        }
        list
    }
}
