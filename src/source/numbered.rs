//! Names with a number in them, such as `f%04d.png`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::sys::files::name_from_bytes;

/// A path with `%d` or `%04d` in its last part. Any other `%` is just a character.
pub struct NumberedName<'a> {
    path: &'a Path,
    before: &'a [u8],
    /// Numbers are padded with zeros to this many digits.
    width: usize,
    after: &'a [u8],
}

impl<'a> NumberedName<'a> {
    pub fn parse(path: &'a Path) -> Option<Self> {
        let name = path.file_name()?.as_encoded_bytes();
        (0..name.len()).find_map(|start| {
            let (width, after) = match &name[start..] {
                [b'%', b'd', after @ ..] => (0, after),
                [b'%', b'0', digit @ b'1'..=b'9', b'd', after @ ..] => (usize::from(digit - b'0'), after),
                _ => return None,
            };
            Some(Self { path, before: &name[..start], width, after })
        })
    }

    /// A file that really has such a name is that file, and no pattern.
    pub fn of_input(path: &'a Path) -> Option<Self> {
        Self::parse(path).filter(|_| !path.exists())
    }

    pub fn with_number(&self, number: usize) -> PathBuf {
        let name = [self.before, format!("{number:00$}", self.width).as_bytes(), self.after].concat();
        self.path.with_file_name(name_from_bytes(&name))
    }

    /// The files that there are, in the order of their numbers. `%d` stands for padded numbers too.
    pub fn files(&self) -> io::Result<Vec<(u64, PathBuf)>> {
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut files = Vec::new();
        for entry in fs::read_dir(folder)? {
            let name = entry?.file_name();
            files
                .extend(self.number_in(name.as_encoded_bytes()).map(|number| (number, self.path.with_file_name(name))));
        }
        files.sort();
        Ok(files)
    }

    fn number_in(&self, name: &[u8]) -> Option<u64> {
        let digits = str::from_utf8(name.strip_prefix(self.before)?.strip_suffix(self.after)?).ok()?;
        let number: u64 = digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
        (self.width == 0 || format!("{number:00$}", self.width) == digits).then_some(number)
    }
}
