//! The one error type, grouped by what the caller can do about it.

use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every [`Error::Gpu`] that more memory would have avoided has these words.
pub(crate) const GPU_MEMORY_FULL: &str = "the GPU's memory is full; close other GPU programs or lower --cache";

/// What went wrong. Each message is one line that names the cause and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request makes no sense as it stands: change the arguments.
    #[error("{0}")]
    Invalid(String),
    /// The file's content cannot be used: choose another file, or describe this one.
    #[error("{}: {cause}", path.display())]
    Input {
        /// The file at fault.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The operating system refused to read or write a file.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file that was being read or written.
        path: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
    /// CUDA or NVDEC is missing or failed: the CPU can do the same work.
    #[error("{0}")]
    Gpu(String),
    /// There is no window, or OpenGL failed.
    #[error("{0}")]
    Display(String),
    /// A bug in lumaplay, such as a panic on one of its threads: please report it.
    #[error("a bug in lumaplay: {0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn input(path: &Path, cause: impl ToString) -> Self {
        Self::Input { path: path.to_owned(), cause: cause.to_string() }
    }

    /// A copy, for an error that several callers must get. `io::Error` has no `Clone`.
    pub(crate) fn duplicate(&self) -> Self {
        match self {
            Self::Invalid(message) => Self::Invalid(message.clone()),
            Self::Input { path, cause } => Self::input(path, cause),
            Self::Io { path, source } => Self::io(path)(io::Error::new(source.kind(), source.to_string())),
            Self::Gpu(message) => Self::Gpu(message.clone()),
            Self::Display(message) => Self::Display(message.clone()),
            Self::Internal(message) => Self::Internal(message.clone()),
        }
    }

    pub(crate) fn is_gpu_memory_full(&self) -> bool {
        matches!(self, Self::Gpu(reason) if reason.contains(GPU_MEMORY_FULL))
    }

    /// Names the file that an otherwise nameless complaint is about.
    pub(crate) fn about(self, path: &Path) -> Self {
        if let Self::Invalid(cause) = self { Self::input(path, cause) } else { self }
    }

    /// For `map_err`: attaches the file's name to an I/O error.
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

/// Text from a file, made safe for a terminal: control characters are spelled out.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_are_spelled_out() {
        assert_eq!(printable("é\x1b[31m\n\u{9b}"), "é\\u{1b}[31m\\n\\u{9b}");
    }
}
