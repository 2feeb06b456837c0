//! A program's arguments, told apart into options and operands as most programs do it.

use super::scope::Word;

#[derive(Default)]
pub struct Arguments {
    /// Each option with its dashes, and its value if it has one. `-rf` is two of them.
    options: Vec<(String, Option<Word>)>,
    pub operands: Vec<Word>,
}

impl Arguments {
    /// `with_value` are the options that take the next word as their value.
    pub fn read(words: &[Word], with_value: &[&str]) -> Self {
        Self::read_until(words, with_value, false)
    }

    /// As [`Self::read`], for a program whose first operand starts another command.
    pub fn read_leading(words: &[Word], with_value: &[&str]) -> Self {
        Self::read_until(words, with_value, true)
    }

    fn read_until(words: &[Word], with_value: &[&str], stops_at_operand: bool) -> Self {
        let mut arguments = Self::default();
        let mut words = words.iter().cloned();
        while let Some(word) = words.next() {
            match word.as_deref() {
                Some("--") => break,
                Some(long) if long.starts_with("--") => {
                    let option = match long.split_once('=') {
                        Some((name, value)) => (name.into(), Some(Some(value.into()))),
                        None if with_value.contains(&long) => (long.into(), words.next()),
                        None => (long.into(), None),
                    };
                    arguments.options.push(option);
                }
                Some(short) if short.starts_with('-') && short != "-" => {
                    arguments.add_letters(&short[1..], with_value, &mut words);
                }
                _ => {
                    arguments.operands.push(word);
                    if stops_at_operand {
                        break;
                    }
                }
            }
        }
        arguments.operands.extend(words);
        arguments
    }

    fn add_letters(
        &mut self,
        letters: &str,
        with_value: &[&str],
        words: &mut impl Iterator<Item = Word>,
    ) {
        for (position, letter) in letters.char_indices() {
            let name = format!("-{letter}");
            if with_value.contains(&name.as_str()) {
                let attached = &letters[position + letter.len_utf8()..];
                let value = if attached.is_empty() {
                    words.next()
                } else {
                    Some(Some(attached.into()))
                };
                return self.options.push((name, value));
            }
            self.options.push((name, None));
        }
    }

    pub fn count(&self, names: &[&str]) -> usize {
        self.options
            .iter()
            .filter(|(name, _)| names.contains(&name.as_str()))
            .count()
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.count(names) > 0
    }

    pub fn values<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'a Word> {
        let named = self
            .options
            .iter()
            .filter(|(name, _)| names.contains(&name.as_str()));
        named.filter_map(|(_, value)| value.as_ref())
    }

    pub fn value(&self, names: &[&str]) -> Option<Word> {
        self.values(names).last().cloned()
    }

    /// Gives an operand if it is there and known.
    pub fn operand(&self, position: usize) -> Option<&str> {
        self.operands.get(position)?.as_deref()
    }
}
