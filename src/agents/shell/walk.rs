//! Follows a parsed command as a shell would run it, and notes each effect.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use brush_parser::ast::{
    AndOr, AndOrList, AssignmentName, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item,
    CompoundCommand, CompoundList, FunctionBody, IfClauseCommand, IoFileRedirectKind,
    IoFileRedirectTarget, IoRedirect, Pipeline, RedirectList, SeparatorOperator, SimpleCommand,
};
use brush_parser::{Parser, ParserOptions};

use super::effect::{Effect, Script};
use super::options::Arguments;
use super::programs;
use super::scope::{Scope, Word};
use super::words::{self, Expansion};
use crate::sys::paths;

/// The parser calls itself for each level of nesting, so [`read`] needs a thread with this much stack. Only what is
/// used of it takes memory.
pub const STACK_SIZE: usize = 256 << 20;
/// A text with more brackets and keywords than this could be nested too deeply for that stack.
const MOST_OPENINGS: usize = 4000;
/// Scripts within scripts, and functions that call each other, are followed so far.
const DEEPEST: usize = 12;
/// Loops are unrolled, so a short command can have many steps.
const MOST_STEPS: usize = 5000;
const MOST_MENTIONS: usize = 256;

/// Each of these runs the command that follows its own options. Those are the ones that take a value.
const WRAPPERS: [(&str, &[&str]); 13] = [
    ("builtin", &[]),
    ("command", &[]),
    ("doas", &["-u", "-C"]),
    ("env", &["-u", "--unset", "-C", "--chdir"]),
    ("exec", &["-a"]),
    ("ionice", &["-c", "-n"]),
    ("nice", &["-n"]),
    ("nohup", &[]),
    ("stdbuf", &["-i", "-o", "-e"]),
    (
        "sudo",
        &["-u", "--user", "-g", "--group", "-D", "--chdir", "-p", "-C"],
    ),
    ("time", &["-f", "-o"]),
    ("timeout", &["-k", "-s", "--signal"]),
    ("xargs", &["-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E"]),
];

/// Reads a command that starts in the real folder `start`. What cannot be parsed has an unknown effect.
pub fn read(command: &str, start: &Path) -> Script {
    let mut walker = Walker::default();
    walker.text(&Some(command.into()), &mut Scope::at(start));
    walker.script
}

#[derive(Default)]
struct Walker {
    script: Script,
    functions: HashMap<String, FunctionBody>,
    depth: usize,
    steps: usize,
    /// The folder in which the shell has stayed, if the last `cd` has failed.
    failed_cd: Option<PathBuf>,
    /// Nothing runs after a failure, as under `set -e`.
    heeds_errors: bool,
}

/// What a simple command has besides its effects.
#[derive(Default)]
struct Parts {
    words: Vec<Word>,
    assignments: Vec<(String, Word)>,
    /// The text of a here-document.
    input: Word,
}

fn parse(text: &str) -> Option<Vec<CompoundList>> {
    let openings = [
        "(", "{", "!", "if", "do", "case", "coproc", "while", "until",
    ];
    if openings
        .iter()
        .map(|opening| text.matches(opening).count())
        .sum::<usize>()
        > MOST_OPENINGS
    {
        return None;
    }
    let program = Parser::new(text.as_bytes(), &ParserOptions::default())
        .parse_program()
        .ok()?;
    Some(program.complete_commands)
}

impl Walker {
    fn note(&mut self, effect: Effect) {
        if effect != Effect::Unknown || self.script.effects.last() != Some(&effect) {
            self.script.effects.push(effect);
        }
    }

    /// Counts a step, and says whether it may be taken.
    fn may_go_on(&mut self) -> bool {
        self.steps += 1;
        let may_go_on = self.depth < DEEPEST && self.steps + self.script.effects.len() < MOST_STEPS;
        if !may_go_on {
            self.note(Effect::Unknown);
        }
        may_go_on
    }

    fn text(&mut self, text: &Word, scope: &mut Scope) {
        if !self.may_go_on() {
            return;
        }
        let Some(lists) = text.as_deref().and_then(parse) else {
            return self.note(Effect::Unknown);
        };
        self.depth += 1;
        lists.iter().for_each(|list| self.list(list, scope));
        self.depth -= 1;
    }

    fn list(&mut self, list: &CompoundList, scope: &mut Scope) {
        for item in &list.0 {
            match item.1 {
                SeparatorOperator::Sequence => self.chain(&item.0, scope),
                SeparatorOperator::Async => self.chain(&item.0, &mut scope.clone()),
            }
        }
    }

    /// Follows commands that are joined by `&&` and `||`.
    fn chain(&mut self, chain: &AndOrList, scope: &mut Scope) {
        self.pipeline(&chain.first, scope);
        for next in &chain.additional {
            match next {
                AndOr::And(_) if self.failed_cd.is_some() => {}
                AndOr::And(pipeline) => self.pipeline(pipeline, scope),
                AndOr::Or(pipeline) => {
                    self.failed_cd = None;
                    self.perhaps(scope, |walker, scope| walker.pipeline(pipeline, scope));
                }
            }
        }
        // This is the accident in `cd gone; git reset --hard`.
        if let Some(folder) = self.failed_cd.take() {
            scope.go_to(Some(folder));
        }
    }

    /// Follows a part that may or may not run.
    fn perhaps(&mut self, scope: &mut Scope, part: impl FnOnce(&mut Self, &mut Scope)) {
        let mut if_it_runs = scope.clone();
        part(self, &mut if_it_runs);
        scope.keep_what_is_shared(&if_it_runs);
    }

    fn pipeline(&mut self, pipeline: &Pipeline, scope: &mut Scope) {
        if let [command] = &pipeline.seq[..] {
            self.command(command, scope);
            if pipeline.bang
                && let Some(folder) = self.failed_cd.take()
            {
                scope.go_to(Some(folder));
            }
            return;
        }
        for command in &pipeline.seq {
            self.command(command, &mut scope.clone());
        }
        self.failed_cd = None;
    }

    fn command(&mut self, command: &Command, scope: &mut Scope) {
        if !self.may_go_on() {
            return;
        }
        match command {
            Command::Simple(simple) => self.simple(simple, scope),
            Command::Compound(compound, redirects) => {
                self.compound(compound, redirects.as_ref(), scope)
            }
            Command::Function(function) => drop(
                self.functions
                    .insert(function.fname.value.clone(), function.body.clone()),
            ),
            Command::ExtendedTest(test, redirects) => {
                if redirects.is_some() || words::may_run_a_command(&test.to_string()) {
                    self.note(Effect::Unknown);
                }
            }
        }
    }

    fn compound(
        &mut self,
        compound: &CompoundCommand,
        redirects: Option<&RedirectList>,
        scope: &mut Scope,
    ) {
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, scope);
        }
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, scope),
            CompoundCommand::Subshell(subshell) => self.list(&subshell.list, &mut scope.clone()),
            CompoundCommand::IfClause(clause) => self.condition(clause, scope),
            CompoundCommand::ForClause(clause) => {
                let values = match &clause.values {
                    Some(typed) => typed
                        .iter()
                        .flat_map(|word| self.expand(&word.value, scope))
                        .collect(),
                    None => vec![None],
                };
                for value in values {
                    scope.set(&clause.variable_name, value);
                    self.list(&clause.body.list, scope);
                }
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(&clause.0, scope);
                self.perhaps(scope, |walker, scope| walker.list(&clause.1.list, scope));
            }
            CompoundCommand::CaseClause(clause) => {
                self.expand(&clause.value.value, scope);
                for list in clause.cases.iter().filter_map(|case| case.cmd.as_ref()) {
                    self.perhaps(scope, |walker, scope| walker.list(list, scope));
                }
            }
            CompoundCommand::ArithmeticForClause(clause) => {
                self.note(Effect::Unknown);
                self.perhaps(scope, |walker, scope| walker.list(&clause.body.list, scope));
            }
            CompoundCommand::Arithmetic(_) | CompoundCommand::Coprocess(_) => {
                self.note(Effect::Unknown)
            }
        }
    }

    fn condition(&mut self, clause: &IfClauseCommand, scope: &mut Scope) {
        let mut branches = vec![(Some(&clause.condition), &clause.then)];
        branches.extend(
            clause
                .elses
                .iter()
                .flatten()
                .map(|other| (other.condition.as_ref(), &other.body)),
        );
        let before = scope.clone();
        for (test, body) in branches {
            let mut if_taken = before.clone();
            if let Some(test) = test {
                // `if cd DIR; then …` runs its body there or not at all.
                let heeded_errors = std::mem::replace(&mut self.heeds_errors, true);
                self.list(test, &mut if_taken);
                self.heeds_errors = heeded_errors;
            }
            self.list(body, &mut if_taken);
            scope.keep_what_is_shared(&if_taken);
        }
    }

    fn expand(&mut self, typed: &str, scope: &Scope) -> Vec<Word> {
        let words = self.take(words::expand(typed, scope), scope);
        let room = MOST_MENTIONS.saturating_sub(self.script.mentioned.len());
        let paths = words.iter().filter_map(|word| scope.absolute(word));
        self.script.mentioned.extend(paths.take(room));
        words
    }

    /// Follows the commands of an expansion, and gives its words.
    fn take(&mut self, expansion: Expansion, scope: &Scope) -> Vec<Word> {
        for command in &expansion.commands {
            self.text(command, &mut scope.clone());
        }
        expansion.words
    }

    /// Gives the text that the redirection feeds to the command.
    fn redirect(&mut self, redirect: &IoRedirect, scope: &Scope) -> Word {
        let target = match redirect {
            IoRedirect::HereDocument(_, here) if !here.requires_expansion => {
                return Some(here.doc.value.clone());
            }
            IoRedirect::HereDocument(_, here) => {
                return self
                    .take(words::expand_here_document(&here.doc.value, scope), scope)
                    .pop()?;
            }
            IoRedirect::HereString(_, word) => {
                return self
                    .take(words::expand_whole(&word.value, scope), scope)
                    .pop()?;
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::Fd(_)) => return None,
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, subshell)) => {
                self.list(&subshell.list, &mut scope.clone());
                return None;
            }
            IoRedirect::File(_, IoFileRedirectKind::Read, IoFileRedirectTarget::Filename(word)) => {
                self.expand(&word.value, scope);
                return None;
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::Duplicate(word))
                if word.value.chars().all(|c| c.is_ascii_digit() || c == '-') =>
            {
                return None;
            }
            IoRedirect::File(
                _,
                _,
                IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word),
            )
            | IoRedirect::OutputAndError(word, _) => word,
        };
        for file in self.expand(&target.value, scope) {
            programs::write_to(&file, scope)
                .into_iter()
                .for_each(|effect| self.note(effect));
        }
        None
    }

    fn simple(&mut self, simple: &SimpleCommand, scope: &mut Scope) {
        let mut parts = Parts::default();
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            self.add_item(item, true, &mut parts, scope);
        }
        if let Some(name) = &simple.word_or_name {
            parts.words = self.expand(&name.value, scope);
        }
        let declares = matches!(
            parts.words.first().and_then(Option::as_deref),
            Some("export" | "local" | "declare" | "readonly" | "typeset")
        );
        for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            self.add_item(item, declares, &mut parts, scope);
        }
        // An assignment before a command holds only for that command.
        let mut own_scope;
        let scope = if parts.words.is_empty() || declares || parts.assignments.is_empty() {
            scope
        } else {
            own_scope = scope.clone();
            &mut own_scope
        };
        for (name, value) in parts.assignments {
            scope.set(&name, value);
        }
        if !declares {
            self.run(&parts.words, &parts.input, scope);
        }
    }

    fn add_item(&mut self, item: &Item, may_assign: bool, parts: &mut Parts, scope: &Scope) {
        match item {
            Item::AssignmentWord(assignment, typed) if may_assign => {
                let (AssignmentName::VariableName(name)
                | AssignmentName::ArrayElementName(name, _)) = &assignment.name;
                let value = match &assignment.value {
                    AssignmentValue::Scalar(word) => self
                        .take(words::expand_whole(&word.value, scope), scope)
                        .pop(),
                    AssignmentValue::Array(_) => {
                        self.expand(&typed.value, scope);
                        None
                    }
                };
                parts
                    .assignments
                    .push((name.clone(), value.flatten().filter(|_| !assignment.append)));
            }
            Item::Word(word) | Item::AssignmentWord(_, word) => {
                parts.words.extend(self.expand(&word.value, scope))
            }
            Item::IoRedirect(redirect) => {
                parts.input = self.redirect(redirect, scope).or(parts.input.take())
            }
            Item::ProcessSubstitution(_, subshell) => {
                self.list(&subshell.list, &mut scope.clone());
                parts.words.push(None);
            }
        }
    }

    fn run(&mut self, words: &[Word], input: &Word, scope: &mut Scope) {
        let Some((name, arguments)) = words.split_first() else {
            return;
        };
        let Some(name) = name.as_deref() else {
            return self.note(Effect::Unknown);
        };
        if !self.may_go_on() {
            return self.note(Effect::Unknown);
        }
        if let Some(FunctionBody(body, redirects)) = self.functions.get(name).cloned() {
            let mut inside = scope.clone();
            inside.set_arguments(arguments);
            self.depth += 1;
            self.compound(&body, redirects.as_ref(), &mut inside);
            self.depth -= 1;
            return scope.keep_what_is_shared(&inside);
        }
        // A script of the project's may have the name of a common program.
        let program = match name.rsplit_once("bin/") {
            Some((_, program)) if name.starts_with('/') => program,
            _ => name,
        };
        match program {
            "cd" | "pushd" | "popd" => self.change_folder(program, arguments, scope),
            "read" | "unset" | "mapfile" | "readarray" | "getopts" => {
                arguments
                    .iter()
                    .flatten()
                    .for_each(|variable| scope.forget(variable));
            }
            "set" => self.heeds_errors |= Arguments::read(arguments, &[]).has(&["-e"]),
            "shift" => scope.set_arguments(&[]),
            "eval" => {
                let words: Option<Vec<_>> = arguments.iter().cloned().collect();
                self.text(&words.map(|words| words.join(" ")), scope);
            }
            "sh" | "bash" | "dash" | "ksh" | "zsh" => self.inner_shell(arguments, input, scope),
            _ => match WRAPPERS.iter().find(|(wrapper, _)| *wrapper == program) {
                Some((_, with_value)) => self.wrapped(
                    program,
                    Arguments::read_leading(arguments, with_value),
                    input,
                    scope,
                ),
                None => programs::effects(program, arguments, scope)
                    .into_iter()
                    .for_each(|effect| self.note(effect)),
            },
        }
    }

    fn change_folder(&mut self, program: &str, words: &[Word], scope: &mut Scope) {
        if program == "popd" {
            let folder = scope.folder_stack.pop().flatten();
            return scope.go_to(folder);
        }
        if program == "pushd" {
            scope.folder_stack.push(scope.cwd.clone());
        }
        let named = match Arguments::read(words, &[]).operands.first() {
            None => scope.get("HOME"),
            Some(Some(dash)) if dash == "-" => scope.get("OLDPWD"),
            Some(word) => word.clone(),
        };
        let folder = scope
            .absolute(&named)
            .map(|folder| paths::without_dots(&folder));
        // An earlier step may have made the folder.
        if self.script.only_reads()
            && !self.heeds_errors
            && folder.as_ref().is_some_and(|folder| !folder.is_dir())
        {
            self.failed_cd = scope.cwd.clone();
        }
        scope.go_to(folder);
    }

    fn inner_shell(&mut self, words: &[Word], input: &Word, scope: &Scope) {
        let arguments = Arguments::read_leading(words, &["-o", "-O"]);
        let mut inside = scope.clone();
        inside.set_arguments(arguments.operands.get(2..).unwrap_or_default());
        match arguments.operands.first() {
            Some(script) if arguments.has(&["-c"]) => self.text(script, &mut inside),
            Some(_) => self.note(Effect::Unknown),
            None => self.text(input, &mut inside),
        }
    }

    fn wrapped(&mut self, wrapper: &str, arguments: Arguments, input: &Word, scope: &mut Scope) {
        let mut words = arguments.operands.clone();
        let mut inside = scope.clone();
        match wrapper {
            "command" if arguments.has(&["-v", "-V"]) => return,
            "command" | "builtin" => return self.run(&words, input, scope),
            "time" if arguments.has(&["-o", "--output"]) => self.note(Effect::Unknown),
            "timeout" if !words.is_empty() => drop(words.remove(0)),
            "xargs" if !words.is_empty() => match arguments.value(&["-I"]).flatten() {
                Some(placeholder) => words
                    .iter_mut()
                    .for_each(|word| drop(word.take_if(|word| word.contains(&placeholder)))),
                None => words.push(None),
            },
            "env" | "sudo" => {
                let option = if wrapper == "env" { "-C" } else { "-D" };
                if let Some(folder) = arguments.value(&[option, "--chdir"]) {
                    inside.go_to(scope.real(&folder));
                }
                while let Some(Some((name, value))) =
                    words.first().map(|word| word.as_ref()?.split_once('='))
                {
                    inside.set(name, Some(value.into()));
                    words.remove(0);
                }
                if arguments.has(&["-S", "--split-string"]) {
                    self.note(Effect::Unknown);
                }
            }
            _ => {}
        }
        self.depth += 1;
        self.run(&words, input, &mut inside);
        self.depth -= 1;
    }
}
