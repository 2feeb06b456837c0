//! The lines of a patch, read one by one with a look ahead.

use bstr::{ByteSlice, Split};

pub struct Lines<'a> {
    rest: Split<'a, 'static>,
    current: Option<&'a [u8]>,
    next: Option<&'a [u8]>,
    taken: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let ending = if text.contains(&b'\n') { "\n" } else { "\r" };
        let rest = text
            .strip_suffix(ending.as_bytes())
            .unwrap_or(text)
            .split_str(ending);
        let mut lines = Self {
            rest,
            current: None,
            next: None,
            taken: 0,
        };
        lines.current = lines.read();
        lines.next = lines.read();
        lines
    }

    /// Drops the CR of a file that was saved on Windows.
    fn read(&mut self) -> Option<&'a [u8]> {
        Some(self.rest.next()?.trim_end_with(|c| c == '\r'))
    }

    pub fn current(&self) -> Option<&'a [u8]> {
        self.current
    }

    pub fn is_at(&self, prefix: &str) -> bool {
        self.current
            .is_some_and(|line| line.starts_with_str(prefix))
    }

    pub fn is_followed_by(&self, prefix: &str) -> bool {
        self.next.is_some_and(|line| line.starts_with_str(prefix))
    }

    pub fn is_at_last(&self) -> bool {
        self.next.is_none()
    }

    pub fn advance(&mut self) {
        self.taken += 1;
        self.current = self.next;
        self.next = self.read();
    }

    /// Takes the current line if it starts with `prefix`, and gives the rest of it.
    pub fn take(&mut self, prefix: &str) -> Option<&'a [u8]> {
        let rest = self.current?.strip_prefix(prefix.as_bytes())?;
        self.advance();
        Some(rest)
    }

    /// Gives the number of the current line, or of the last one at the end.
    pub fn number(&self) -> usize {
        self.taken + usize::from(self.current.is_some())
    }
}
