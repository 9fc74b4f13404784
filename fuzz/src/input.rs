//! A fuzzer's bytes as a pack, and what the host does with it.

use std::io::{Cursor, Write};

use molang_jit::pack::Stack;
use serde_json::{Map, Value as Json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Its bytes are a JSON object of files by their paths, a NUL, and the [`Calls`](crate::Calls).
#[derive(Clone)]
pub struct Input {
    pub files: Map<String, Json>,
    pub calls: Vec<u8>,
}

impl Input {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut parts = bytes.splitn(2, |&byte| byte == 0);
        Some(Self {
            files: serde_json::from_slice(parts.next()?).ok()?,
            calls: parts.next()?.to_vec(),
        })
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(&self.files).unwrap();
        bytes.push(0);
        bytes.extend(&self.calls);
        bytes
    }

    pub fn texts(&self) -> impl Iterator<Item = (&str, String)> {
        (self.files.iter()).map(|(path, json)| (path.as_str(), json.to_string()))
    }

    pub fn stack(&self) -> Stack {
        let mut stack = Stack::new();
        stack.add_files(self.texts());
        stack
    }

    /// The pack as an archive, with a texture. `inner` is an archive to put inside it.
    pub fn zipped(&self, inner: Option<Vec<u8>>) -> Vec<u8> {
        let files = self.texts().map(|(path, text)| (path, text.into_bytes()));
        let texture = ("textures/a.png", b"\x89PNG".to_vec());
        let inner = inner.map(|bytes| ("inner.mcpack", bytes));
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, bytes) in files.chain([texture]).chain(inner) {
            if zip.start_file(path, SimpleFileOptions::DEFAULT).is_ok() {
                zip.write_all(&bytes).unwrap();
            }
        }
        zip.finish().unwrap().into_inner()
    }
}
