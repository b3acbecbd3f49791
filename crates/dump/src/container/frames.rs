//! Serial decoding of formats that are a sequence of self-contained frames: gzip's members and zstd's frames.

use flate2::{Decompress, FlushDecompress, Status};
use zstd::stream::raw::Operation;

use super::error::Fault;
use super::source::Source;

const INPUT_BYTES: usize = 64 << 10;

/// Why [`Frames::fill`] returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FillStatus {
    Full,
    /// A frame ended, and its checksum was right.
    FrameEnd,
    InputEnd,
}

enum Codec {
    /// Each member needs a new decompressor, so this is `None` between members.
    Gzip(Option<Decompress>),
    Zstd(zstd::stream::raw::Decoder<'static>),
}

struct Step {
    read: usize,
    written: usize,
    frame_ended: bool,
}

impl Codec {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Result<Step, String> {
        match self {
            Self::Gzip(member) => {
                if member.is_none() && input.first() != Some(&0x1f) {
                    return Err("what follows a gzip member is not another member".into());
                }
                let inflate = member.get_or_insert_with(|| Decompress::new_gzip(15));
                let before = (inflate.total_in(), inflate.total_out());
                let status = inflate.decompress(input, output, FlushDecompress::None);
                let frame_ended = status.map_err(|error| error.to_string())? == Status::StreamEnd;
                let (read, written) = (inflate.total_in() - before.0, inflate.total_out() - before.1);
                if frame_ended {
                    *member = None;
                }
                Ok(Step { read: read as usize, written: written as usize, frame_ended })
            }
            Self::Zstd(decoder) => {
                let status = decoder.run_on_buffers(input, output).map_err(|error| format!("zstd: {error}"))?;
                Ok(Step { read: status.bytes_read, written: status.bytes_written, frame_ended: status.remaining == 0 })
            }
        }
    }
}

pub(super) struct Frames {
    source: Source,
    codec: Codec,
    input: Vec<u8>,
    used: usize,
    in_frame: bool,
}

impl Frames {
    pub fn gzip(source: Source) -> Self {
        Self::new(source, Codec::Gzip(None))
    }

    pub fn zstd(source: Source) -> Result<Self, Fault> {
        let decoder = zstd::stream::raw::Decoder::new().map_err(|error| Fault::unreadable(0, error))?;
        Ok(Self::new(source, Codec::Zstd(decoder)))
    }

    fn new(source: Source, codec: Codec) -> Self {
        Self { source, codec, input: Vec::new(), used: 0, in_frame: false }
    }

    /// The first byte of the input that has not been decoded.
    pub fn offset(&self) -> u64 {
        self.source.offset - (self.input.len() - self.used) as u64
    }

    /// Decodes into `text[*filled..]`. After a failure, `filled` still counts what was decoded.
    pub fn fill(&mut self, text: &mut [u8], filled: &mut usize) -> Result<FillStatus, Fault> {
        while *filled < text.len() {
            if self.used == self.input.len() {
                self.input.clear();
                self.used = 0;
                self.source.append(INPUT_BYTES, &mut self.input)?;
                if self.input.is_empty() && !self.in_frame {
                    return Ok(FillStatus::InputEnd);
                }
            }
            let step = self.codec.step(&self.input[self.used..], &mut text[*filled..]);
            let step = step.map_err(|what| self.failure(what))?;
            self.used += step.read;
            *filled += step.written;
            self.in_frame = !step.frame_ended;
            if step.frame_ended {
                return Ok(FillStatus::FrameEnd);
            }
            if step.read + step.written == 0 {
                return Err(Fault::Truncated { offset: self.offset() });
            }
        }
        Ok(FillStatus::Full)
    }

    #[cold]
    fn failure(&self, what: String) -> Fault {
        if what.contains("too much memory") {
            let advice = "its zstd window is over 128 MiB; pipe it in from `zstd -dc --long=31`, with `-` as the input";
            return Fault::Refused(advice.into());
        }
        Fault::corrupt(self.offset(), what)
    }
}
