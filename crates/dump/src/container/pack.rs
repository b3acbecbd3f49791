//! Compresses output in independent pieces, so that every core can compress one.

use std::io::{self, Write};
use std::path::Path;

use super::Container;

/// On dumps, gzip's default of 6 takes longer and saves only a few percent more.
const GZIP_LEVEL: u32 = 4;

impl Container {
    /// The container that a file's extension asks for. The error is a compression that is recognised but not written.
    pub fn for_name(path: &Path) -> Result<Self, String> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        match &*extension {
            "bz2" => Ok(Self::Bzip2),
            "gz" => Ok(Self::Gzip),
            "zst" | "zstd" => Ok(Self::Zstd),
            "xz" | "zip" | "7z" | "lz4" | "br" => Err(extension),
            _ => Ok(Self::Plain),
        }
    }

    /// Compresses `text` in place into one whole stream, member or frame. Several of them end to end are a valid file.
    pub fn pack(self, text: &mut Vec<u8>) -> io::Result<()> {
        let packed = match self {
            Self::Plain => return Ok(()),
            Self::Bzip2 => {
                let mut encoder = ::bzip2::write::BzEncoder::new(Vec::new(), ::bzip2::Compression::best());
                encoder.write_all(text)?;
                encoder.finish()?
            }
            Self::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(GZIP_LEVEL));
                encoder.write_all(text)?;
                encoder.finish()?
            }
            Self::Zstd => {
                let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                compressor.include_checksum(true)?;
                compressor.compress(text)?
            }
        };
        // Copying keeps the large buffer, which the caller fills again.
        text.clear();
        text.extend_from_slice(&packed);
        Ok(())
    }
}
