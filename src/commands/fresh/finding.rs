//! A problem, with how much it weighs and what to do about it.

use serde::{Serialize, Serializer};

use super::kind::{Code, FindingKind};
use super::problem::Problem;
use crate::error::Hint;
use crate::text::for_json;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Fault,
    Warning,
}

#[derive(Debug)]
pub struct Finding {
    pub problem: Problem,
    pub severity: Severity,
    pub hint: Option<Hint>,
    /// It rests on what a remote that is now unreachable said last.
    pub is_as_last_fetched: bool,
}

impl Finding {
    pub fn warning(problem: Problem) -> Self {
        Self {
            problem,
            severity: Severity::Warning,
            hint: None,
            is_as_last_fetched: false,
        }
    }

    pub fn fault(problem: Problem) -> Self {
        Self {
            severity: Severity::Fault,
            ..Self::warning(problem)
        }
    }

    pub fn fault_if(is_fault: bool, problem: Problem) -> Self {
        if is_fault {
            Self::fault(problem)
        } else {
            Self::warning(problem)
        }
    }

    pub fn with_hint(self, hint: Hint) -> Self {
        Self {
            hint: Some(hint),
            ..self
        }
    }

    pub fn is_fault(&self) -> bool {
        self.severity == Severity::Fault
    }

    pub fn kind(&self) -> FindingKind {
        self.problem.kind()
    }

    pub fn code(&self) -> Code {
        self.kind().code()
    }

    pub fn message(&self) -> String {
        let prefix = if self.is_as_last_fetched {
            "as last fetched: "
        } else {
            ""
        };
        format!("{prefix}{}", self.problem)
    }
}

#[derive(Serialize)]
struct Fields<'a> {
    code: u8,
    kind: FindingKind,
    severity: Severity,
    message: String,
    #[serde(serialize_with = "serialize_paths")]
    paths: &'a Problem,
    hint: Option<&'a Hint>,
}

fn serialize_paths<S: Serializer>(problem: &Problem, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(problem.paths().map(for_json))
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = Fields {
            code: self.code() as u8,
            kind: self.kind(),
            severity: self.severity,
            message: self.message(),
            paths: &self.problem,
            hint: self.hint.as_ref(),
        };
        fields.serialize(serializer)
    }
}
