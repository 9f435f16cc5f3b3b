//! The container of every binary model file: named, aligned sections with block checksums.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8, 8, 4 | `POLYSEME`, the format's tag, its version |
//! | any | Sections, each starting at a multiple of 64 |
//! | any, 8 | The directory of sections, and its offset |
//! | 4 each | CRC-32 of each 4 KiB block of all the above |
//! | 8, 8 | The length of the checksummed bytes; `POLYSEME` again |
//!
//! Numbers are little-endian.

mod format;
mod mapping;
mod reader;
mod writer;

pub use format::FileFormat;
pub use mapping::{LazySection, Section};
pub use reader::{ModelFile, has_magic};
pub use writer::ModelFileWriter;
